import type { EpisodeView } from "../contents.ts"
import type { Address } from "./address.ts"
import type { Dom } from "./dom.ts"
import type { Chosen } from "./list.ts"
import type { Item } from "./search.ts"

interface GroupViewer {
  readonly element: HTMLElement
  readonly show: (item: Item | undefined) => void
}

/** An episode beside the others of its group. */
export const groupViewer = (
  { button, figure, h, replace }: Dom,
  address: Address,
  chosen: () => Chosen,
  column: (episode: EpisodeView, title: string) => HTMLElement
): GroupViewer => {
  const element = h("div.viewer")
  let shown: string | undefined

  const show = (item: Item | undefined): void => {
    const { run, search } = chosen()
    const asTokens = address.get("view") === "tokens"
    const key = JSON.stringify([run.name, item?.id ?? address.get("episode"), asTokens])
    if (key === shown) return
    shown = key
    if (item === undefined)
      return replace(
        element,
        address.get("episode") && h("p.notice", `This page has no episode ${address.get("episode")}.`)
      )

    const { ending, errors, group, outcome, reward, task, view, when } = item
    const title = h("h3", `${typeof when === "number" ? "Step " : ""}${when}, group ${group}, task ${task}`)
    if (view === undefined) {
      const missing = `The text of episode ${item.episode} is only in the run's log. It ended as ${ending}, with outcome ${figure(outcome)} and reward ${figure(reward)}.`
      return replace(element, title, h("p.notice", missing), ...errors.map((error) => h("pre.bad", error)))
    }

    const { episodes, tools } = search.groupOf(item)!
    const toggle = button("view", "As the model saw it", () =>
      address.set({ view: asTokens ? "" : "tokens", episode: item.id })
    )
    toggle.ariaPressed = String(asTokens)
    const columns = episodes.map((episode) =>
      column(episode, `Episode ${episode.episode}${episode === view ? " (chosen)" : ""}`)
    )
    const [own, strip] = [columns[episodes.indexOf(view)]!, h("div.group", ...columns)]
    own.classList.add("chosen")
    const legend = `Sampled tokens are underlined, and darker the less likely they were. Below 10% they are bold. Point at one for its probability.`
    replace(
      element,
      h("div.filters", title, toggle),
      tools.length > 0 && h("p.muted", `Tools: ${tools.join(", ")}`),
      asTokens && h("p.muted", legend),
      asTokens &&
        !run.hasTokenizer &&
        h("p.notice", `The tokenizer of ${run.record.model} was not found, so these are ids.`),
      strip
    )
    requestAnimationFrame(() => (strip.scrollLeft = own.offsetLeft - strip.offsetLeft))
  }
  return { element, show }
}
