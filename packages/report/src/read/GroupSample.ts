/** Whole groups, as many as a page can open quickly: the last step's, examples of each failure, and an even draw from the rest. */
import { createHash } from "node:crypto"
import type { EpisodeView, GroupView } from "../contents.ts"
import { type Row, whenOf } from "./episode.ts"

interface Entry {
  readonly key: string
  readonly head: Omit<GroupView, "episodes">
  /** The lowest are kept. It depends on the group alone, so a refreshed page keeps most of what it showed. */
  readonly lot: number
  /** By their place. Decoding is slow, so a view is made only once it is known to be wanted. */
  readonly episodes: Map<number, EpisodeView | (() => EpisodeView)>
  characters: number
  isExample: boolean
}

export interface Candidate {
  readonly view: () => EpisodeView
  readonly characters: number
  /** It is one of the first to fail in its way. */
  readonly isExample?: boolean
}

export const sampleCharacters = 2 ** 24

export class GroupSample {
  readonly #budget: number
  #entries = new Map<string, Entry>()
  #characters = 0

  constructor(budget: number) {
    this.#budget = budget
  }

  /** An evaluation that is under way has its groups' episodes in the order in which they ended. */
  add(row: Row, { characters, isExample = false, view }: Candidate): void {
    const { episode, evaluation, group, step, tools } = row
    const key = JSON.stringify([whenOf(row), group])
    if (!this.#entries.has(key)) {
      if (this.#characters > 2 * this.#budget) this.#keep(this.#chosen())
      // A task has one lot in all evaluations, so that they can be compared.
      const lot = createHash("sha1")
        .update(`${evaluation === undefined ? step : ""} ${group}`)
        .digest()
        .readUInt32BE()
      const head = { when: whenOf(row), group, tools: tools.map((tool) => tool.function.name) }
      this.#entries.set(key, { key, head, lot, episodes: new Map(), characters: 0, isExample })
    }
    const entry = this.#entries.get(key)!
    entry.episodes.set(episode, view)
    entry.isExample ||= isExample
    entry.characters += characters
    this.#characters += characters
  }

  /** In the order of the log. */
  get groups(): ReadonlyArray<GroupView> {
    return this.#chosen().map(({ episodes, head }) => {
      for (const [place, view] of episodes) if (typeof view === "function") episodes.set(place, view())
      return { ...head, episodes: ([...episodes.values()] as Array<EpisodeView>).sort((a, b) => a.episode - b.episode) }
    })
  }

  #keep(entries: Array<Entry>): void {
    this.#entries = new Map(entries.map((entry) => [entry.key, entry]))
    this.#characters = entries.reduce((total, { characters }) => total + characters, 0)
  }

  #chosen(): Array<Entry> {
    const entries = [...this.#entries.values()]
    const last = entries.at(-1)?.head.when
    const rank = ({ head, isExample, lot }: Entry): number =>
      lot - 2 ** 32 * (typeof last === "number" && head.when === last ? 2 : Number(isExample))
    const chosen = new Set<Entry>()
    let characters = 0
    for (const entry of entries.toSorted((a, b) => rank(a) - rank(b))) {
      characters += entry.characters
      if (characters > this.#budget && chosen.size > 0) break
      chosen.add(entry)
    }
    return entries.filter((entry) => chosen.has(entry))
  }
}
