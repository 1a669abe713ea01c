import type { EpisodeView } from "../contents.ts"
import type { Address } from "./address.ts"
import type { Dom } from "./dom.ts"
import type { Chosen } from "./list.ts"
import type { Item } from "./search.ts"

/** A task's episodes in the evaluation that others are compared with, beside those in the last. Both had the same random numbers. */
export const heldOutPairs = (
  { button, figure, h, replace, section, signed, table }: Dom,
  address: Address,
  chosen: () => Chosen,
  column: (episode: EpisodeView, title: string) => HTMLElement
): HTMLElement => {
  const mostTasks = 2000
  const body = h("div")
  const element = section("pairs", "Before and after", body)
  const mean = (items: ReadonlyArray<Item>): number => {
    const outcomes = items.flatMap(({ outcome }) => outcome ?? [])
    return outcomes.reduce((sum, outcome) => sum + outcome, 0) / outcomes.length
  }
  const known = (value: number, write: (value: number) => string): string => (Number.isNaN(value) ? "–" : write(value))
  let shown: string | undefined

  address.watch(() => {
    const { run, search } = chosen()
    const key = JSON.stringify([run.name, address.get("pair"), address.get("view")])
    if (key === shown) return
    shown = key
    const evaluated = Map.groupBy(
      search.items.filter(({ when }) => typeof when === "string"),
      ({ when }) => String(when)
    )
    const names = [...evaluated.keys()]
    element.hidden = names.length < 2
    if (element.hidden) return
    const first =
      run.evaluations.find(({ against }) => against && evaluated.has(against.name))?.against!.name ?? names[0]!
    const last = names.findLast((name) => name !== first)!
    const [before, after] = [first, last].map((name) => Map.groupBy(evaluated.get(name)!, ({ group }) => group))
    const pairs = [...before!]
      .map(([group, earlier]) => ({ task: earlier[0]!.task, earlier, later: after!.get(group) ?? [] }))
      .map((pair) => ({ ...pair, change: mean(pair.later) - mean(pair.earlier) }))
      .sort((a, b) => Math.abs(b.change || 0) - Math.abs(a.change || 0) || a.task - b.task)
    const current = pairs.find(({ task }) => String(task) === address.get("pair")) ?? pairs[0]!
    const rows = pairs.slice(0, mostTasks).map(({ change, earlier, later, task }) => [
      Object.assign(
        button(`pair ${task}`, `task ${task}`, () => address.set({ pair: task })),
        { ariaCurrent: String(task === current.task) }
      ),
      known(mean(earlier), figure),
      known(mean(later), figure),
      known(change, signed)
    ])
    const side = (name: string, item: Item | undefined): HTMLElement =>
      item?.view
        ? column(item.view, `${name}, episode ${item.episode}`)
        : h(
            "p.card.muted",
            item
              ? `${name}: outcome ${figure(item.outcome)}. Its text is only in the run's log.`
              : `${name}: not played yet.`
          )
    const episodes = current.earlier.toSorted((a, b) => a.episode - b.episode)
    replace(
      body,
      h("p.muted", "Mean outcomes, with the largest changes first."),
      table(["Task", first, last, "Change"], rows),
      h("h3", `Task ${current.task}`),
      h(
        "div.pairs",
        ...episodes.flatMap((item) => [
          side(first, item),
          side(
            last,
            current.later.find(({ episode }) => episode === item.episode)
          )
        ])
      )
    )
  })
  return element
}
