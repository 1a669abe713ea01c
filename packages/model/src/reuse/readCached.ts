/** Takes a batch's costly results from the sampler's pages, and computes only the rows that they lack. */
import {
  type Arena,
  type Branch,
  gatherRows,
  mostSources,
  moveRows,
  scatterRows,
  sliceRows,
  type Tensor
} from "@effect-grpo/compute/internal"
import { Array as Arr, Record } from "effect"
import type { Decoder } from "../architectures/decoder.ts"
import type { Reuse } from "../blocks/Block.ts"
import { layoutsOf } from "../Network.ts"
import type { Page, Place } from "./Pages.ts"

export interface CachedReads {
  /** How many rows are still computed. */
  readonly computed: number
  readonly reuse: Reuse
}

/** A cached row, and the batch's row that it goes `to`. */
interface Move extends Place {
  readonly to: number
}

/** Some of a batch's rows come from the pages, and the `missing` ones do not. */
interface Selection {
  readonly missing: Tensor | undefined
  /** A tensor for the whole batch, with the cached rows filled in. */
  readonly fetch: (into: Arena, name: string, part: string) => Tensor
}

const follows = (before: Move | undefined, { page, row, to }: Move): boolean =>
  before?.page === page && before.row === row - 1 && before.to === to - 1

const select = (arena: Arena, rows: number, moves: ReadonlyArray<Move>): Selection => {
  const { device } = arena
  const cached = new Set(moves.map(({ to }) => to))
  const missing = Arr.range(0, rows - 1).filter((row) => !cached.has(row))
  const starts = moves.flatMap((move, at) => (follows(moves[at - 1], move) ? [] : [at]))
  const runs = starts.map((start, run) => ({ ...moves[start]!, rows: (starts[run + 1] ?? moves.length) - start }))
  const gathers = Arr.chunksOf(new Set(moves.map(({ page }) => page)), mostSources).map((pages) => {
    const own = moves.flatMap(({ page, row, to }) => (pages.includes(page) ? [row, to, pages.indexOf(page), 0] : []))
    return { pages, moves: arena.indices(own, 4) }
  })
  return {
    missing: missing.length > 0 ? arena.indices(missing) : undefined,
    fetch: (into, name, part) => {
      const tableOf = ({ tables }: Page): Tensor => tables.get(name)![part]!
      const output = into.empty(rows, tableOf(moves[0]!.page).cols)
      if (4 * output.cols * moves.length >= runs.length * device.tuning.leastCopyBytes) {
        for (const { page, row, rows, to } of runs)
          device.copy(sliceRows(tableOf(page), row, rows), sliceRows(output, to, rows))
      } else for (const { moves, pages } of gathers) moveRows(device, pages.map(tableOf), moves, output)
      return output
    }
  }
}

/** `places` has one for each row that was cached. Attention computes the end of a branch, so a gap ends its reuse. */
export const readCached = (
  arena: Arena,
  decoder: Decoder,
  branches: ReadonlyArray<Branch>,
  places: ReadonlyArray<Place | undefined>
): CachedReads | undefined => {
  const { layers, manifest } = decoder
  const moves: Array<Move> = []
  const ends: Array<Branch> = []
  let first = 0
  for (const { path, rows } of branches) {
    let to = first
    first += rows
    for (let place; to < first && (place = places[to]); to++) moves.push({ ...place, to })
    if (to < first) ends.push({ path, rows: first - to })
  }
  if (moves.length === 0) return undefined

  const all = select(arena, places.length, moves)
  const whole = moves.filter(({ page }) => page.isWhole)
  // Picking out most of the rows costs more than computing them all.
  const some = whole.length < moves.length / 4 ? [] : whole
  const expendable =
    some.length === moves.length ? all : some.length > 0 ? select(arena, places.length, some) : undefined
  const layouts = all.missing ? layoutsOf(arena, decoder, ends) : []
  const reuse: Reuse = {
    readsCache: true,
    product: (into, name, compute) => {
      const own = manifest.cacheable.get(name)!.expendable ? expendable : all
      if (own !== all) arena.device.meter.count("gate and up", (moves.length - some.length) / layers.length)
      if (own === undefined) return compute({})
      const output = own.fetch(into, name, "y")
      return own.missing ? compute({ only: { rows: own.missing, output } }) : output
    },
    results: ({ arena: into }, name, x, compute) => {
      const own = (tensor: Tensor): Tensor => gatherRows(into, tensor, all.missing!)
      const computed = all.missing && compute(own(x), layouts, own)
      return Record.map(manifest.cacheable.get(name)!.widths, (_, part) => {
        const output = all.fetch(into, name, part)
        if (computed) scatterRows(into.device, computed[part]!, all.missing, output)
        return output
      }) as ReturnType<typeof compute>
    }
  }
  return { computed: places.length - moves.length, reuse }
}
