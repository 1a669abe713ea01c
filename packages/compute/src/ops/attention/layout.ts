/**
 * Says which keys each query sees. Sequences that start alike share those tokens, so a batch is a tree, and a token
 * attends to the path from the root to itself. Prefill, decode and training differ only in where the keys are kept.
 */
import { Array as Arr, Struct } from "effect"
import type { Arena } from "../../device/Device.ts"
import { ceilDiv, sliceRows, type Tensor } from "../../Tensor.ts"
import { mixedShape, side } from "./mixed/shape.ts"
import { cutQueries, familyOf, type Range } from "./queryTiles.ts"
import { keyShape, segment } from "./shared/shape.ts"
import type { Branch, Heads } from "./types.ts"

export interface AttentionLayout {
  readonly heads: Heads
  /**
   * For each key: the first row that sees it, one past the last, its slot and its position. A row's keys are in that
   * order. With a window, some rows between those may be past the key, and so each row's first position is listed too,
   * backwards from the end.
   */
  readonly keys: Tensor
  /** The keys, on the host. */
  readonly keyList: Uint32Array
  /** Runs of `keys`, as the first and one past the last. */
  readonly ranges: Tensor
  /**
   * One workgroup's queries, which are heads that share a key head, counted row by row: the first, one past the last,
   * and likewise the ranges that hold all their keys. For the `shared` family, a tile lies on one branch.
   */
  readonly tiles: Tensor
  /** The same in two parts, of which the second is cut for the kernel of `decode.ts`. */
  readonly fullTiles: Tensor
  readonly decodingTiles: Tensor
  /** Query-key pairs for each head, were every path as long as the longest. */
  readonly pairs: number
}

interface KeyList {
  readonly keys: Uint32Array
  /** For each row, its own key, and the ranges of its branch, of which the last holds that key. */
  readonly rows: ReadonlyArray<{ readonly key: number; readonly oldest: number; readonly ranges: ReadonlyArray<Range> }>
  /** For each branch, how many keys it shares with the one before it. */
  readonly shared: ReadonlyArray<number>
}

/** How many of the keys before a branch's own rows are those of the branch before it. */
const sharedKeys = ({ path, rows }: Branch, before: ReadonlyArray<number> = []): number => {
  const most = Math.min(path.length - rows, before.length)
  let count = 0
  while (count < most && path[count] === before[count]) count++
  return count
}

/** What a branch shares with the one before it is listed once, so neighbours read those keys together. */
const listKeys = (branches: ReadonlyArray<Branch>, firstRow: number, window = Infinity): KeyList => {
  const shared = branches.map((branch, at) => sharedKeys(branch, branches[at - 1]?.path))
  const keys = new Uint32Array(4 * branches.reduce((total, { path }, at) => total + path.length - shared[at]!, 0))
  const rows: Array<KeyList["rows"][number]> = []
  let count = 0
  let before: ReadonlyArray<Range> = []
  for (const [at, { path, rows: own }] of branches.entries()) {
    const [start, first, end] = [path.length - own, firstRow + rows.length, firstRow + rows.length + own]
    const ranges: Array<Range> = []
    const endFor = (position: number): number => Math.min(end, first + Math.max(0, position + window - start))
    let position = 0
    for (const [from, to] of before) {
      const last = Math.min(to, from + shared[at]! - position)
      for (let key = Math.max(from, from + start - window - position + 1); key < last; key++)
        keys[4 * key + 1] = endFor(position + key - from)
      if (last > from) ranges.push([from, last])
      position += last - from
    }
    ranges.push([count, count + path.length - position])
    for (; position < path.length; position++, count++) {
      keys[4 * count] = first + Math.max(0, position - start)
      keys[4 * count + 1] = endFor(position)
      keys[4 * count + 2] = path[position]!
      keys[4 * count + 3] = position
      if (position >= start) rows.push({ key: count, oldest: Math.max(0, position - window + 1), ranges })
    }
    before = ranges
  }
  return { keys, rows, shared }
}

/** A path's ranges, without its first so many keys. */
const dropKeys = (ranges: ReadonlyArray<Range>, count: number): ReadonlyArray<Range> =>
  ranges.flatMap(([from, to]): ReadonlyArray<Range> => {
    const first = from + Math.max(0, count)
    count -= to - from
    return first < to ? [[first, to]] : []
  })

/** The list grows in steps of this many keys, so that one round of decoding has the tensors of the round before. */
const keyStep = 2048

/** Going forward, the branches may be only some of a `batch`: those from its row `first`, of `rows` in all. */
export const attentionLayout = (
  arena: Arena,
  heads: Heads,
  branches: ReadonlyArray<Branch>,
  batch?: { readonly first: number; readonly rows: number }
): AttentionLayout => {
  const firstRow = batch?.first ?? 0
  const { keys, rows, shared } = listKeys(branches, firstRow, heads.window)
  const share = heads.queries / heads.keyValues
  const isShared = familyOf(arena.device, heads) === "shared"
  const ranges: Array<number> = []
  const describe = ([first, end]: Range): ReadonlyArray<number> => {
    const firstRange = ranges.length / 2
    const own = rows.slice(Math.floor(first / share), Math.ceil(end / share))
    // The `shared` family counts positions from the path's start, and passes over the unseen ones itself.
    const unseen = isShared ? 0 : Math.min(...own.map(({ oldest }) => oldest))
    // The keys that later rows add follow straight on from the first row's.
    ranges.push(
      ...dropKeys(own[0]!.ranges, unseen)
        .flat()
        .with(-1, own.at(-1)!.key + 1)
    )
    return [firstRow * share + first, firstRow * share + end, firstRange, ranges.length / 2]
  }
  const cuts = cutQueries(arena.device, heads, branches, shared)
  const [full, decoding] = [cuts.full.flatMap(describe), cuts.decoding.flatMap(describe)]
  const tiles = arena.indices([...full, ...decoding], 4)
  const windowRows = heads.window ? firstRow + rows.length : 0
  const table = arena.empty(keyStep * ceilDiv(keys.length / 4 + windowRows, keyStep), 4)
  arena.device.write(table, keys)
  if (windowRows > 0) {
    const firsts = Uint32Array.from(rows.toReversed().flatMap(({ oldest }) => [oldest, 0, 0, 0]))
    arena.device.write(sliceRows(table, table.rows - windowRows, rows.length), firsts)
  }
  return {
    heads,
    keys: table,
    keyList: keys,
    ranges: arena.indices(ranges, 2),
    tiles,
    fullTiles: sliceRows(tiles, 0, cuts.full.length),
    decodingTiles: full.length === 0 ? tiles : arena.indices(decoding, 4),
    pairs: (batch?.rows ?? rows.length) * branches.reduce((most, { path }) => Math.max(most, path.length), 0)
  }
}

/** What the commands of a forward pass over so many rows depend on. */
export const replayInputs = (layout: AttentionLayout, rows: number): unknown => [
  Struct.omit(layout, ["keyList", "pairs"]),
  ceilDiv(layout.pairs / rows, segment)
]

/**
 * For the backward pass, whose branches are in depth-first order, so that no key is listed twice. One row of the result
 * is one workgroup's keys: the first, one past the last, and likewise the rows that see any of them.
 */
export const viewerTiles = (arena: Arena, { heads, keyList: keys }: AttentionLayout): Tensor => {
  const { device } = arena
  const tuned =
    familyOf(device, heads) === "shared" ? keyShape(heads.size).own : device.tuning.attention(heads.size).tile
  const size = mixedShape(device, heads) ? side : tuned
  const tiles = Arr.makeBy(ceilDiv(keys.length / 4, size), (tile) => {
    const own = Arr.range(tile * size, Math.min(keys.length / 4, (tile + 1) * size) - 1)
    const [firsts, ends] = [own.map((key) => keys[4 * key]!), own.map((key) => keys[4 * key + 1]!)]
    return [tile * size, tile * size + own.length, Math.min(...firsts), Math.max(...ends)]
  })
  return arena.indices(tiles.flat(), 4)
}
