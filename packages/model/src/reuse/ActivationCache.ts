/**
 * What the sampler has computed and drawn under the present adapter, for the learner to use again. It outlives the
 * sequences, and is found by tokens alone: an entry stands for a token after the very same tokens. Whatever it lacks
 * is computed, to the same bits, so it changes how long a step takes and never its result.
 */
import { type Arena, type Device, type Drawn, notKept, sliceRows, type Tensor } from "@effect-grpo/compute/internal"
import type { Sampling } from "@effect-grpo/core/internal"
import { computeAll, type Reuse } from "../blocks/Block.ts"
import type { Manifest } from "../checkpoint/Manifest.ts"
import type { Allowances } from "../memory/plan.ts"
import { Pages, type Place } from "./Pages.ts"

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
  drawn?: Drawn & { readonly sampling: Sampling }
}

/** How one batch is cached. */
export interface CacheWriter {
  readonly reuse: Reuse
  /** What its commands depend on. */
  readonly replayInputs: unknown
}

export const notCached: CacheWriter = { reuse: computeAll, replayInputs: undefined }

/** Bounds the host's memory, since draws are cached even when the pages are full. */
const mostEntries = 2 ** 19

/** Tokens by which each sequence is taken to grow. */
const expectedGrowth = 1024

export class ActivationCache {
  readonly #pages: Pages
  readonly #plan: Allowances
  #cachedTokens = 0
  /** For new pages. */
  #limit = 0
  /** Where the latest batch begins in its page. A replayed copy looks it up. */
  #row = 0
  #root: Entry = { children: new Map() }
  #known = new WeakMap<Link, Entry>()
  #entries = 0

  constructor(device: Device, { cacheable }: Manifest, plan: Allowances) {
    this.#pages = new Pages(device, cacheable, plan.pageRows)
    this.#plan = plan
  }

  /** For a round of so many sequences, while the cache has taken so many rows. */
  beginRound(cachedTokens: number, sequences: number, longest: number): void {
    this.#cachedTokens = cachedTokens
    this.makeRoom(longest)
    // A page is given up whole, so none is added that the sequences would soon outgrow.
    this.#limit = this.#limitFor(cachedTokens + sequences * expectedGrowth, longest + expectedGrowth)
  }

  /** Gives up whatever stands in the way of training on a sequence of so many tokens. */
  makeRoom(tokens: number): void {
    this.#pages.trim(this.#limitFor(this.#cachedTokens, tokens))
  }

  /** The tokens whose activations the learner can keep beside the activation cache, while it trains on so many. */
  keptTokens(tokens: number, heldBytes = this.#pages.bytes): number {
    const { activationBytes, keptTokenBytes } = this.#plan
    return Math.floor(Math.max(0, activationBytes(this.#cachedTokens, tokens) - heldBytes) / keptTokenBytes)
  }

  /** The entry for each token, as far as there are any. */
  follow(tokens: ReadonlyArray<number>): ReadonlyArray<Entry> {
    const entries: Array<Entry> = []
    for (let entry: Entry | undefined = this.#root; (entry = entry.children.get(tokens[entries.length]!));) {
      entries.push(entry)
    }
    return entries
  }

  /** For a batch that computes `links`, one in each row. If that batch fails, the activation cache must be cleared. */
  write(arena: Arena, links: ReadonlyArray<Link>): CacheWriter {
    const claim = this.#entries > mostEntries ? undefined : this.#pages.claim(links.length, this.#limit)
    if (claim === undefined) return notCached
    const { page, row, rows } = claim
    const { tables } = page
    links.slice(0, rows).forEach((link, at) => (this.#entryOf(link).place = { page, row: row + at }))
    this.#row = row
    const places = arena.indices(links.map((_, at) => (at < rows ? row + at : notKept)))
    const copy = (result: Tensor, table: Tensor): void =>
      arena.device.copy(sliceRows(result, 0, rows), () => sliceRows(table, this.#row, rows))
    const reuse: Reuse = {
      readsCache: false,
      product: (_, name, compute) => {
        const table = tables.get(name)?.y
        return compute({ kept: table && { table, places, copy: (result) => copy(result, table) } })
      },
      results: (pass, name, x, compute) => {
        const results = computeAll.results(pass, name, x, compute)
        for (const [part, table] of Object.entries(tables.get(name)!)) copy(results[part]!, table)
        return results
      }
    }
    return { reuse, replayInputs: [tables, places, rows] }
  }

  writeDraw(parent: Link, drawn: Drawn, sampling: Sampling): void {
    if (this.#entries > mostEntries) return
    this.#entryOf({ token: drawn.token, parent }).drawn = { ...drawn, sampling }
  }

  clear(): void {
    this.#pages.clear()
    this.#root = { children: new Map() }
    this.#known = new WeakMap()
    this.#entries = 0
  }

  #limitFor(cachedTokens: number, longest: number): number {
    const { activationBytes, batchRows, contextLength, keptTokenBytes } = this.#plan
    const allowance = activationBytes(cachedTokens, Math.min(longest, contextLength))
    // A micro-batch that the learner can keep is read once instead of twice, which is worth a small share.
    const microBatch = batchRows * keptTokenBytes
    return microBatch <= allowance / 4 ? allowance - microBatch : allowance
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
