/**
 * Says which keys each query sees. Sequences that start alike share those tokens, so a batch is a tree, and a token
 * attends to the path from the root to itself. Prefill, decode and training differ only in where the keys are kept.
 */
import { Array as Arr } from "effect"
import type { Arena } from "../device/Arena.ts"
import type { Tensor } from "../Tensor.ts"

export interface Heads {
  readonly queries: number
  readonly keyValues: number
  readonly size: number
}

/** Consecutive rows of the batch, which are the last `rows` tokens of one path. */
export interface Branch {
  /** For each position from 0, the row of the key and value tensors that holds its token. */
  readonly path: ReadonlyArray<number>
  readonly rows: number
}

export interface AttentionLayout {
  readonly heads: Heads
  /** Rows that one workgroup handles, with all the query heads that share a key head. */
  readonly tileRows: number
  /** For each tile: its first row, its count of rows, its first row's position, and where its path starts. */
  readonly tiles: Tensor
  readonly paths: Tensor
  /** Query-key pairs for each head, were every path as long as the longest. */
  readonly pairs: number
}

export const attentionLayout = (arena: Arena, heads: Heads, branches: ReadonlyArray<Branch>): AttentionLayout => {
  const tileRows = Math.max(1, Math.floor(arena.device.tuning.attentionLanes / (heads.queries / heads.keyValues)))
  const tiles: Array<number> = []
  const paths = new Uint32Array(branches.reduce((total, { path }) => total + path.length, 0))
  let row = 0
  let pathStart = 0
  let longest = 0
  for (const { path, rows } of branches) {
    for (let done = 0; done < rows; done += tileRows) {
      tiles.push(row + done, Math.min(tileRows, rows - done), path.length - rows + done, pathStart)
    }
    paths.set(path, pathStart)
    row += rows
    pathStart += path.length
    longest = Math.max(longest, path.length)
  }
  return { heads, tileRows, tiles: arena.indices(tiles, 4), paths: arena.upload(paths), pairs: row * longest }
}

/**
 * For the backward pass. The branches are in depth-first order, so the rows that see a key are consecutive. One row of
 * the result is one workgroup's keys, as vectors: the span of rows that see any, then each key's own span and slot.
 */
export const viewerTiles = (arena: Arena, branches: ReadonlyArray<Branch>): Tensor => {
  const lanes = arena.device.tuning.attentionLanes
  const spans = new Map<number, { readonly slot: number; readonly first: number; end: number }>()
  let row = 0
  for (const { path, rows } of branches) {
    path.forEach((slot, position) => {
      if (!spans.has(slot)) spans.set(slot, { slot, first: row + Math.max(0, position - path.length + rows), end: 0 })
      spans.get(slot)!.end = row + rows
    })
    row += rows
  }
  const tiles = Arr.chunksOf(spans.values(), lanes).flatMap((keys) => [
    [Math.min(...keys.map(({ first }) => first)), Math.max(...keys.map(({ end }) => end)), 0, 0],
    ...Arr.makeBy(lanes, (lane) => {
      const { end, first, slot } = keys[lane] ?? { slot: keys[0].slot, first: 0, end: 0 }
      return [first, end, slot, 0]
    })
  ])
  return arena.indices(tiles.flat(), 4 * (lanes + 1))
}
