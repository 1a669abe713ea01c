/** Launches the `registers` family, in which a lane holds whole heads. */
import type { Device, Launch } from "../../device/Device.ts"
import type { Tensor } from "../../Tensor.ts"
import { canStage, stagedRun } from "../staged.ts"
import { decodeKernel, decodeRows } from "./decode.ts"
import { type AttentionFamily, headCounts } from "./family.ts"
import { forwardKernel, keysKernel, queriesKernel } from "./kernels.ts"
import type { Heads } from "./layout.ts"
import type { Shape } from "./ownHeads.ts"

/** For a kernel that walks the `visited` tensors, so many heads at a time if they can be staged. */
const shapeFor = (device: Device, { size }: Heads, visited: ReadonlyArray<Tensor>, visits = 4): Shape => {
  const staged = size % stagedRun(device.tuning.lanes) === 0 && canStage(device, ...visited)
  return { ...device.tuning.attention(size), size, staged, visits: staged ? visits : 1 }
}

const gridOf = (heads: Heads): Pick<Launch, "groups" | "params"> => ({
  params: headCounts(heads),
  groups: (tiles) => tiles * heads.keyValues
})

export const forward: AttentionFamily["forward"] = ({ device }, layout, attended) => {
  const { heads, isDecoding, keys, pairs, ranges, tiles } = layout
  const { k, q, v } = attended
  const { lanes } = device.tuning
  const kernel =
    isDecoding && canStage(device, q, k, v)
      ? decodeKernel({
          lanes,
          size: heads.size,
          share: headCounts(heads).share,
          rows: decodeRows(device.tuning, heads)
        })
      : forwardKernel(shapeFor(device, heads, [k, v], heads.size <= 64 ? 8 : 4))
  device.dispatch(kernel, {
    ...gridOf(heads),
    split: { tiles },
    whole: { keys, ranges, ...attended },
    work: 4 * pairs * q.cols
  })
}

export const backward: AttentionFamily["backward"] = ({ device }, layout, viewers, operands) => {
  const { heads, keys, pairs, ranges, tiles } = layout
  const { dO, k, q, v } = operands
  const launch = { ...gridOf(heads), whole: { keys, ranges, ...operands }, work: 8 * pairs * q.cols }
  device.dispatch(queriesKernel(shapeFor(device, heads, [k, v])), { ...launch, split: { tiles } })
  device.dispatch(keysKernel(shapeFor(device, heads, [q, dO])), { ...launch, split: { tiles: viewers } })
}
