/** Launches the `registers` family, in which a lane holds whole heads. */
import type { Device, Launch } from "../../device/Device.ts"
import type { Kernel } from "../../Kernel.ts"
import type { Tensor } from "../../Tensor.ts"
import { fitsTextures, textureRun } from "../textureReads.ts"
import { decodeKernel } from "./decode.ts"
import { decodeRows, familyOf } from "./queryTiles.ts"
import { type AttentionFamily, headCounts, type KeyTable } from "./family.ts"
import { forwardKernel, keysKernel, queriesKernel } from "./kernels.ts"
import type { Heads } from "./types.ts"
import type { Shape } from "./ownHeads.ts"

/** Whether the forward pass would otherwise copy all the keys and values, for every token that is decoded. */
export const readsTextureTables = (device: Device, heads: Heads): boolean =>
  familyOf(device, heads) === "registers" && fitsTextures(device, { rows: 1, cols: heads.size })

/** For a kernel that walks the `visited` tensors, so many heads at a time if they fit textures. */
const shapeFor = (device: Device, { size, window }: Heads, visited: ReadonlyArray<KeyTable>, visits = 4): Shape => {
  const textured = size % textureRun(device.tuning.lanes) === 0 && fitsTextures(device, ...visited)
  return {
    ...device.tuning.attention(size),
    size,
    textured,
    visits: textured ? visits : 1,
    windowed: window !== undefined
  }
}

const gridOf = (heads: Heads): Pick<Launch, "groups" | "params"> => ({
  params: headCounts(heads),
  groups: (tiles) => tiles * heads.keyValues
})

export const forward: AttentionFamily["forward"] = ({ device }, layout, attended) => {
  const { decodingTiles, fullTiles, heads, keys, pairs, ranges, tiles } = layout
  const { k, q, v } = attended
  const launch = (kernel: () => Kernel, own: Tensor): void => {
    if (own.rows === 0) return
    const work = (4 * pairs * q.cols * own.rows) / tiles.rows
    device.dispatch(kernel(), { ...gridOf(heads), split: { tiles: own }, whole: { keys, ranges, ...attended }, work })
  }
  const full = (): Kernel => forwardKernel(shapeFor(device, heads, [k, v], heads.size <= 64 ? 8 : 4))
  if (!fitsTextures(device, q, k, v)) return launch(full, tiles)
  const shape = {
    lanes: device.tuning.lanes,
    size: heads.size,
    share: headCounts(heads).share,
    windowed: heads.window !== undefined
  }
  launch(full, fullTiles)
  launch(() => decodeKernel({ ...shape, rows: decodeRows(device.tuning, heads) }), decodingTiles)
}

export const backward: AttentionFamily["backward"] = ({ device }, layout, viewers, operands) => {
  const { heads, keys, pairs, ranges, tiles } = layout
  const { dO, k, q, v } = operands
  const launch = { ...gridOf(heads), whole: { keys, ranges, ...operands }, work: 8 * pairs * q.cols }
  device.dispatch(queriesKernel(shapeFor(device, heads, [k, v])), { ...launch, split: { tiles } })
  device.dispatch(keysKernel(shapeFor(device, heads, [q, dO])), { ...launch, split: { tiles: viewers } })
}
