import type { EpisodeView, GroupView, Listed, RunView, When } from "../contents.ts"

export interface Item {
  /** As the address has it: `step/group/episode`. */
  readonly id: string
  readonly when: When
  readonly group: number
  readonly episode: number
  readonly task: number
  readonly ending: string
  readonly outcome: number | null
  readonly reward: number | null
  readonly advantage: number
  readonly tokens: number
  /** Why it did not pass, if it did not. */
  readonly cause: string | undefined
  readonly errors: ReadonlyArray<string>
  /** Where the page has its text. */
  readonly view: EpisodeView | undefined
}

/** An empty one lets every episode through. */
export type Filters = Readonly<Record<"ending" | "search" | "show" | "sort" | "step" | "task", string>>

export interface Search {
  readonly items: ReadonlyArray<Item>
  readonly groupOf: (item: Item) => GroupView | undefined
  readonly find: (filters: Filters) => ReadonlyArray<Item>
}

export const makeSearch = ({ groups, listed, texts }: RunView): Search => {
  const byPlace = new Map(groups.map((view) => [`${view.when}/${view.group}`, view]))
  const toItem = ([
    when,
    group,
    episode,
    task,
    ending,
    outcome,
    reward,
    advantage,
    tokens,
    cause,
    ...errors
  ]: Listed): Item => ({
    id: `${when}/${group}/${episode}`,
    when,
    group,
    episode,
    task,
    ending: texts[ending]!,
    outcome,
    reward,
    advantage,
    tokens,
    cause: texts[cause],
    errors: errors.map((place) => texts[place]!),
    view: byPlace.get(`${when}/${group}`)?.episodes.find((view) => view.episode === episode)
  })
  const items = listed.map(toItem)

  const wholeTexts = new Map<Item, string>()
  const textOf = (item: Item): string => {
    const { errors, view } = item
    const sequences = view ? [...(view.earlierSequences ?? []), view] : []
    const said = sequences.flatMap(({ messages }) =>
      messages.flatMap(({ calls = [], reasoning, text }) => [text, reasoning, ...calls])
    )
    return [...errors, view?.error, ...Object.values(view?.reasons ?? {}), ...said].join("\n").toLowerCase()
  }
  const holds = (item: Item, words: string): boolean => {
    if (!wholeTexts.has(item)) wholeTexts.set(item, textOf(item))
    return wholeTexts.get(item)!.includes(words)
  }

  const shows = new Map<string, (item: Item) => boolean>([
    ["passed", ({ cause }) => cause === undefined],
    ["not passed", ({ cause }) => cause !== undefined],
    ["with an error", ({ errors }) => errors.length > 0],
    ["with text", ({ view }) => view !== undefined]
  ])
  // An episode without a reward comes last either way.
  const last = Number.MAX_VALUE
  const keys = new Map<string, (item: Item) => number>([
    ["lowest reward", ({ reward }) => reward ?? last],
    ["highest reward", ({ reward }) => (reward === null ? last : -reward)],
    ["lowest advantage", ({ advantage }) => advantage],
    ["highest advantage", ({ advantage }) => -advantage],
    ["most tokens", ({ tokens }) => -tokens],
    ["fewest tokens", ({ tokens }) => tokens]
  ])

  return {
    items,
    groupOf: ({ group, when }) => byPlace.get(`${when}/${group}`),
    find: ({ ending, search, show, sort, step, task }) => {
      const [words, isShown, key] = [search.trim().toLowerCase(), shows.get(show), keys.get(sort)]
      const found = items.filter(
        (item) =>
          (!step || String(item.when) === step.trim()) &&
          (!task || String(item.task) === task.trim()) &&
          (!ending || item.ending === ending) &&
          (isShown?.(item) ?? true) &&
          (!words || holds(item, words))
      )
      return key ? found.sort((a, b) => key(a) - key(b)) : sort === "latest first" ? found.reverse() : found
    }
  }
}
