/** Cuts the queries of one key head into tiles. A tile walks every key that any of its queries sees. */
import type { Device } from "../../device/Device.ts"
import type { Family, Tuning } from "../../device/tuning.ts"
import { ceilDiv } from "../../Tensor.ts"
import { textureRun } from "../textureReads.ts"
import type { Branch, Heads } from "./types.ts"
import { mixedShape } from "./mixed/shape.ts"
import { queryShape } from "./shared/shape.ts"

export type Range = readonly [first: number, end: number]

type Kind = "full" | "decoding"

/** With so few rows on a branch, most of a full tile's queries would not see most of its keys. */
const mostDecodingRows = 4

/** Of a workgroup's queries, so that they stay in a CPU's first cache. */
const mostValues = 768

/** A lane cannot hold a wider head, and its kernel would take minutes to compile. */
export const familyOf = ({ tuning }: Device, { size }: Heads): Family =>
  size > 256 ? "shared" : tuning.attentionFamily

/** The rows that a workgroup of `decode.ts` takes, or 0 where that kernel cannot be used. */
export const decodeRows = ({ lanes, usesTextures }: Tuning, { keyValues, queries, size }: Heads): number =>
  usesTextures && size % textureRun(lanes) === 0 && queries <= lanes * keyValues
    ? Math.max(1, Math.min(4, Math.floor((mostValues * keyValues) / (queries * size))))
    : 0

/** `shared` has, for each branch, how many keys it shares with the one before it. */
export const cutQueries = (
  device: Device,
  heads: Heads,
  branches: ReadonlyArray<Branch>,
  shared: ReadonlyArray<number>
): Readonly<Record<Kind, ReadonlyArray<Range>>> => {
  const { tuning } = device
  const share = heads.queries / heads.keyValues
  // The kernels of `mixed` precision take the tiles of the `shared` family.
  const isShared = familyOf(device, heads) === "shared" || mixedShape(device, heads) !== undefined
  const decoded = isShared ? 0 : decodeRows(tuning, heads)

  const runs: Array<{ readonly kind: Kind; readonly first: number; end: number }> = []
  const counts = { full: 0, decoding: 0 }
  branches.forEach(({ path, rows }, at) => {
    const kind = decoded > 0 && rows <= mostDecodingRows ? "decoding" : "full"
    const last = runs.at(-1)
    // The `shared` family takes keys in blocks of positions, so a tile's queries must agree on the key at each position.
    const isApart = isShared || path.length - rows > 2 * shared[at]!
    if (last?.kind === kind && !isApart) last.end += rows * share
    else runs.push({ kind, first: last?.end ?? 0, end: (last?.end ?? 0) + rows * share })
    counts[kind] += rows
  })

  const sizeOf = (kind: Kind): number => {
    if (isShared) return queryShape(heads.size).own
    // Few rows are spread over the device, although full tiles would be less work.
    const spread = share * ceilDiv(counts[kind], ceilDiv(tuning.workgroups, heads.keyValues))
    return Math.min(spread, kind === "decoding" ? share * decoded : tuning.attention(heads.size).tile)
  }
  const tiles: Record<Kind, Array<Range>> = { full: [], decoding: [] }
  for (const { end, first, kind } of runs) {
    const size = sizeOf(kind)
    for (let at = first; at < end; at += size) tiles[kind].push([at, Math.min(end, at + size)])
  }
  return tiles
}
