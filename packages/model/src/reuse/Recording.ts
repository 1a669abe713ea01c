/**
 * What the sampler has computed and drawn under the present adapter, for the learner to use again. It outlives the
 * sequences, and is found by tokens alone: an entry stands for a token after the very same tokens. Whatever it lacks
 * is computed, to the same bits, so it changes how long a step takes and never its result.
 */
import type { Device, Drawn } from "@effect-grpo/compute/internal"
import type { Reuse } from "../blocks/Block.ts"
import { type PageLimits, Pages, type Place } from "./Pages.ts"

/** A token, and through `parent` those before it. */
export interface Link {
  readonly token: number
  readonly parent: Link | undefined
}

export interface Entry {
  readonly children: Map<number, Entry>
  /** Where its activations are. */
  place?: Place
  /** How it was sampled. */
  drawn?: Drawn & { readonly temperature: number }
}

/** Bounds the host's memory, since draws are recorded even when the pages are full. */
const mostEntries = 2 ** 19

export class Recording {
  readonly pages: Pages
  readonly #limits: PageLimits
  #root: Entry = { children: new Map() }
  #known = new WeakMap<Link, Entry>()
  #entries = 0

  constructor(device: Device, limits: PageLimits) {
    this.pages = new Pages(device, limits)
    this.#limits = limits
  }

  /** How much of its allowance it has taken, from 0 to 1. */
  get fullness(): number {
    return this.pages.rows / Math.max(1, this.#limits.rows)
  }

  /** The entry for each token, as far as there are any. */
  follow(tokens: ReadonlyArray<number>): ReadonlyArray<Entry> {
    const entries: Array<Entry> = []
    for (let entry: Entry | undefined = this.#root; (entry = entry.children.get(tokens[entries.length]!));) {
      entries.push(entry)
    }
    return entries
  }

  /** For a batch that computes `links`, one in each row. If that batch fails, the recording must be cleared. */
  record(links: ReadonlyArray<Link>): Reuse {
    const { places, store } = this.pages.claim(this.#entries > mostEntries ? 0 : links.length)
    places.forEach((place, row) => (this.#entryOf(links[row]!).place = place))
    return ({ layout }, name, inputs, compute) => {
      const results = compute(inputs, layout)
      store(name, results)
      return results
    }
  }

  recordDraw(parent: Link, drawn: Drawn, temperature: number): void {
    if (this.#entries > mostEntries) return
    this.#entryOf({ token: drawn.token, parent }).drawn = { ...drawn, temperature }
  }

  clear(): void {
    this.pages.clear()
    this.#root = { children: new Map() }
    this.#known = new WeakMap()
    this.#entries = 0
  }

  #entryOf(link: Link): Entry {
    const unknown: Array<Link> = []
    let last: Link | undefined = link
    for (; last && !this.#known.has(last); last = last.parent) unknown.push(last)
    let entry = last ? this.#known.get(last)! : this.#root
    for (const next of unknown.reverse()) {
      if (!entry.children.has(next.token)) {
        entry.children.set(next.token, { children: new Map() })
        this.#entries++
      }
      entry = entry.children.get(next.token)!
      this.#known.set(next, entry)
    }
    return entry
  }
}
