/** Takes a batch's costly results from the sampler's pages, and computes only the rows that they lack. */
import {
  type Arena,
  attentionLayout,
  type Branch,
  gatherRows,
  type Heads,
  moveRows,
  scatterRows,
  sliceRows,
  type Tensor
} from "@effect-grpo/compute/internal"
import { Record } from "effect"
import type { Reuse } from "../blocks/Block.ts"
import type { Pages, Place } from "./Pages.ts"

export interface Recall {
  /** How many rows are still computed. */
  readonly computed: number
  readonly reuse: Reuse
}

type Move = readonly [from: number, to: number]

/** From this many consecutive rows, a copy is cheaper than the kernel. */
const leastCopiedRows = 24

const runsOf = (moves: ReadonlyArray<Move>): ReadonlyArray<ReadonlyArray<Move>> => {
  const starts = moves.flatMap(([from, to], at) =>
    moves[at - 1]?.[0] === from - 1 && moves[at - 1]![1] === to - 1 ? [] : [at]
  )
  return starts.map((start, run) => moves.slice(start, starts[run + 1]))
}

/** What brings these rows of one page's table into a batch. */
const mover = (arena: Arena, moves: ReadonlyArray<Move>): ((table: Tensor, rows: Tensor) => void) => {
  const { device } = arena
  const runs = runsOf(moves)
  const copied = runs.filter((run) => run.length >= leastCopiedRows)
  const scattered = runs.filter((run) => run.length < leastCopiedRows).flat(2)
  const pairs = scattered.length > 0 ? arena.indices(scattered, 2) : undefined
  return (table, rows) => {
    for (const run of copied) {
      const [from, to] = run[0]!
      device.copy(sliceRows(table, from, run.length), sliceRows(rows, to, run.length))
    }
    if (pairs) moveRows(device, table, pairs, rows)
  }
}

/** `places` has one for each row that was recorded. Attention computes the end of a branch, so a gap ends its reuse. */
export const recall = (
  arena: Arena,
  pages: Pages,
  heads: Heads,
  branches: ReadonlyArray<Branch>,
  places: ReadonlyArray<Place | undefined>
): Recall | undefined => {
  const byPage = new Map<number, Array<Move>>()
  const missing: Array<number> = []
  const ends: Array<Branch> = []
  let row = 0
  for (const { path, rows } of branches) {
    const end = row + rows
    for (let place; row < end && (place = places[row]); row++) {
      if (!byPage.has(place.page)) byPage.set(place.page, [])
      byPage.get(place.page)!.push([place.row, row])
    }
    if (row < end) ends.push({ path, rows: end - row })
    while (row < end) missing.push(row++)
  }
  if (byPage.size === 0) return undefined

  const movers = [...byPage].map(([page, moves]) => ({ page, move: mover(arena, moves) }))
  const rest =
    missing.length > 0 ? { rows: arena.indices(missing), layout: attentionLayout(arena, heads, ends) } : undefined
  return {
    computed: missing.length,
    reuse: ({ arena: into }, name, inputs, compute) => {
      const gather = (rows: Tensor): typeof inputs =>
        Record.map(inputs, (x) => gatherRows(into, x, rows)) as typeof inputs
      const computed = rest && compute(gather(rest.rows), rest.layout)
      return Record.map(pages.tables(movers[0]!.page, name), ({ cols }, part) => {
        const rows = into.empty(places.length, cols)
        for (const { move, page } of movers) move(pages.tables(page, name)[part]!, rows)
        if (computed) scatterRows(into.device, computed[part]!, rest.rows, rows)
        return rows
      }) as ReturnType<typeof compute>
    }
  }
}
