/** Whole groups, as many as a page can open quickly: the last step's, and an even draw from the rest. */
import { createHash } from "node:crypto"
import type { EpisodeView, GroupView } from "../contents.ts"
import type { Row } from "./episode.ts"

interface Entry {
  readonly view: GroupView
  /** The lowest are kept. It depends on the group alone, so a refreshed page keeps most of what it showed. */
  readonly lot: number
  characters: number
}

export const sampleCharacters = 2 ** 24

export class GroupSample {
  readonly #budget: number
  #entries: Array<Entry> = []
  #characters = 0
  #lastKey = ""

  constructor(budget: number) {
    this.#budget = budget
  }

  /** A group's episodes come one after another. */
  add({ evaluation, group, step, task_index: task, tools }: Row, episode: EpisodeView): void {
    const key = JSON.stringify([evaluation, step, group])
    if (key !== this.#lastKey) {
      if (this.#characters > 2 * this.#budget) this.#keep(this.#chosen())
      const view = { step, evaluation, group, task, tools: tools.map((tool) => tool.function.name), episodes: [] }
      this.#entries.push({ view, lot: createHash("sha1").update(key).digest().readUInt32BE(), characters: 0 })
      this.#lastKey = key
    }
    const entry = this.#entries.at(-1)!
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
    this.#entries = entries
    this.#characters = entries.reduce((total, { characters }) => total + characters, 0)
  }

  #chosen(): Array<Entry> {
    const last = this.#entries.at(-1)?.view.step
    const rank = ({ lot, view }: Entry): number => (view.step === last ? lot - 2 ** 32 : lot)
    const chosen = new Set<Entry>()
    let characters = 0
    for (const entry of this.#entries.toSorted((a, b) => rank(a) - rank(b))) {
      characters += entry.characters
      if (characters > this.#budget && chosen.size > 0) break
      chosen.add(entry)
    }
    return this.#entries.filter((entry) => chosen.has(entry))
  }
}
