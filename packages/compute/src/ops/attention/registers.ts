/** Launches the `registers` family, in which a lane holds whole heads. */
import type { Device, Launch } from "../../device/Device.ts"
import type { Tensor } from "../../Tensor.ts"
import { canStage, stagedRun } from "../staged.ts"
import { type AttentionFamily, headCounts } from "./family.ts"
import { forwardKernel, keysKernel, queriesKernel } from "./kernels.ts"
import type { AttentionLayout } from "./layout.ts"
import type { Shape } from "./ownHeads.ts"

interface Pass extends Pick<Launch, "split" | "whole" | "work"> {
  readonly kernel: typeof forwardKernel
  /** The operands that the workgroup walks. */
  readonly visited: ReadonlyArray<Tensor>
  /** Every tile fits one head to each lane. */
  readonly isNarrow?: boolean
}

const launch = (device: Device, { heads }: AttentionLayout, { isNarrow, kernel, visited, ...pass }: Pass): void => {
  const { lanes, tile } = device.tuning.attention(heads.size)
  const staged = heads.size % stagedRun === 0 && canStage(device, ...visited)
  const shape: Shape = {
    lanes,
    size: heads.size,
    staged,
    tile: staged && isNarrow ? lanes : tile,
    visits: staged ? (kernel === forwardKernel && heads.size <= 64 ? 8 : 4) : 1
  }
  device.dispatch(kernel(shape), {
    ...pass,
    params: headCounts(heads),
    groups: (tiles) => tiles * heads.keyValues
  })
}

export const forward: AttentionFamily["forward"] = ({ device }, layout, attended) => {
  const { heads, keys, pairs, ranges, tileQueries, tiles } = layout
  launch(device, layout, {
    kernel: forwardKernel,
    visited: [attended.k, attended.v],
    isNarrow: tileQueries <= device.tuning.attention(heads.size).lanes,
    split: { tiles },
    whole: { keys, ranges, ...attended },
    work: 4 * pairs * attended.q.cols
  })
}

export const backward: AttentionFamily["backward"] = ({ device }, layout, viewers, operands) => {
  const { keys, pairs, ranges, tiles } = layout
  const { dO, k, q, v } = operands
  const both = { whole: { keys, ranges, ...operands }, work: 8 * pairs * q.cols }
  launch(device, layout, { ...both, kernel: queriesKernel, visited: [k, v], split: { tiles } })
  launch(device, layout, { ...both, kernel: keysKernel, visited: [q, dO], split: { tiles: viewers } })
}
