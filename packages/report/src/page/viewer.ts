import type { EpisodeView, GroupView, RunView } from "../contents.ts"
import type { Dom } from "./dom.ts"

interface Viewer {
  readonly element: HTMLElement
  readonly showTask: (task: number) => void
}

/** One group at a time, with its episodes side by side. The filters live in the address, so they outlast a reload. */
export const viewer = (
  { count, h }: Dom,
  runs: ReadonlyArray<RunView>,
  column: (episode: EpisodeView, number: number) => HTMLElement
): Viewer => {
  const chosen = new URLSearchParams(location.hash.slice(1))
  const element = h("div")
  const stepOf = ({ evaluation, step }: GroupView): string => evaluation ?? String(step)
  const allows = (filter: string, value: string): boolean => (chosen.get(filter) ?? value) === value

  const choose = (filter: string, value: string): void => {
    chosen.delete("at")
    if (value === "") chosen.delete(filter)
    else chosen.set(filter, value)
    history.replaceState(null, "", `#${chosen.toString()}`)
    render()
    element.querySelector<HTMLElement>(`[name="${filter}"]`)?.focus({ preventScroll: true })
  }

  const menu = (name: string, title: string, values: ReadonlyArray<string>, all = "all"): HTMLElement => {
    const select = Object.assign(h("select") as HTMLSelectElement, { name, onchange: () => choose(name, select.value) })
    const current = chosen.get(name) ?? ""
    const sorted = [...new Set([...values, current])].sort(new Intl.Collator("en", { numeric: true }).compare)
    for (const value of new Set(["", ...sorted]))
      select.append(new Option(value || all, value, false, value === current))
    return h("label", title, select)
  }

  const render = (): void => {
    const run = runs.find(({ name }) => name === chosen.get("run")) ?? runs[0]!
    const { groups } = run
    const matching = groups.filter(
      (group) =>
        allows("step", stepOf(group)) &&
        allows("task", String(group.task)) &&
        group.episodes.some(({ ending }) => allows("ending", ending))
    )
    const at = Math.max(0, Math.min(matching.length - 1, Number(chosen.get("at")) || 0))
    const group = matching[at]
    const move = (label: string, to: number): HTMLElement =>
      Object.assign(h("button", label), {
        disabled: matching[to] === undefined,
        onclick: () => choose("at", String(to))
      })
    const kept = groups.reduce((total, { episodes }) => total + episodes.length, 0)
    const sampled =
      `This is a sample: ${kept.toLocaleString("en")} of ${count(run.episodes, "episode")}, in whole groups, ` +
      "from the last step and at random from the rest. The curves and pass rates cover them all."

    const filters = h(
      "div.filters",
      runs.length > 1 &&
        menu(
          "run",
          "Run",
          runs.slice(1).map(({ name }) => name),
          runs[0]!.name
        ),
      menu("step", "Step", groups.map(stepOf)),
      menu(
        "task",
        "Task",
        groups.map(({ task }) => String(task))
      ),
      menu(
        "ending",
        "Ending",
        groups.flatMap(({ episodes }) => episodes.map(({ ending }) => ending))
      ),
      move("Previous", at - 1),
      move("Next", at + 1),
      h("span.muted.position", group ? `${at + 1} of ${count(matching.length, "group")}` : "No group matches")
    )
    const shown = group && [
      h("h3", `${group.evaluation ?? `Step ${group.step}`}, group ${group.group}, task ${group.task}`),
      group.tools.length > 0 && h("p.muted", `Tools: ${group.tools.join(", ")}`),
      h(
        "div.group",
        ...group.episodes.map((episode, number) => allows("ending", episode.ending) && column(episode, number))
      )
    ]
    element.replaceChildren(h("div", kept < run.episodes && h("p.notice", sampled), filters, ...(shown ?? [])))
  }

  render()
  return {
    element,
    showTask: (task) => {
      for (const filter of ["step", "ending"]) chosen.delete(filter)
      choose("task", String(task))
      element.scrollIntoView({ behavior: "smooth" })
    }
  }
}
