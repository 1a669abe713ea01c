/**
 * Says which keys each query sees. Sequences that start alike share those tokens, so a batch is a tree, and a token
 * attends to the path from the root to itself. Prefill, decode and training differ only in where the keys are kept.
 */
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
 * For the backward pass, where the keys are the batch's own rows in depth-first order: row j is seen by exactly the
 * rows from j up to `ends[j]`. One row of the result is one workgroup's keys: the first key, the last end, and each end.
 */
export const viewerTiles = (arena: Arena, branches: ReadonlyArray<Branch>): Tensor => {
  const lanes = arena.device.tuning.attentionLanes
  const ends: Array<number> = []
  let row = 0
  for (const { path, rows } of branches) {
    row += rows
    for (const key of path) ends[key] = row
  }
  const tiles: Array<number> = []
  for (let first = 0; first < row; first += lanes) {
    const own = Array.from({ length: lanes }, (_, lane) => ends[first + lane] ?? 0)
    tiles.push(first, Math.max(...own), ...own)
  }
  return arena.indices(tiles, lanes + 2)
}
