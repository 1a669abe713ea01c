/** Whole groups, as many as a page can open quickly: the last step's, and an even draw from the rest. */
import { createHash } from "node:crypto"
import type { EpisodeView, GroupView } from "../contents.ts"
import type { Row } from "./episode.ts"

interface Entry {
  readonly key: string
  readonly view: GroupView
  /** The lowest are kept. It depends on the group alone, so a refreshed page keeps most of what it showed. */
  readonly lot: number
  characters: number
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
  add({ evaluation, group, step, task_index: task, tools }: Row, episode: EpisodeView): void {
    const key = JSON.stringify([evaluation, step, group])
    if (!this.#entries.has(key)) {
      if (this.#characters > 2 * this.#budget) this.#keep(this.#chosen())
      const view = { step, evaluation, group, task, tools: tools.map((tool) => tool.function.name), episodes: [] }
      this.#entries.set(key, { key, view, lot: createHash("sha1").update(key).digest().readUInt32BE(), characters: 0 })
    }
    const entry = this.#entries.get(key)!
    const { length } = JSON.stringify(episode)
    entry.view.episodes.push(episode)
    entry.characters += length
    this.#characters += length
  }

  /** In the order of the log. */
  get groups(): ReadonlyArray<GroupView> {
    return this.#chosen().map(({ view }) => view)
  }

  #keep(entries: Array<Entry>): void {
    this.#entries = new Map(entries.map((entry) => [entry.key, entry]))
    this.#characters = entries.reduce((total, { characters }) => total + characters, 0)
  }

  #chosen(): Array<Entry> {
    const entries = [...this.#entries.values()]
    const last = entries.at(-1)?.view.step
    const rank = ({ lot, view }: Entry): number => (view.step === last ? lot - 2 ** 32 : lot)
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
