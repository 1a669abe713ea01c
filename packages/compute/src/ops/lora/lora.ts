/**
 * A frozen projection with a low-rank update. x is [m][k], W [n][k], A [r][k], B [n][r], and s = alpha / r.
 *
 *   u  = s·x·Aᵀ     y  = x·Wᵀ + u·Bᵀ
 *   du = s·dy·B     dx = dy·W + du·A     dA += duᵀ·x     dB += dyᵀ·u
 */
import type { Arena } from "../../device/Arena.ts"
import type { Device } from "../../device/Device.ts"
import { rowWindows } from "../../device/plan.ts"
import { ceilDiv, reshape, sliceRows, type Tensor } from "../../Tensor.ts"
import type { Weight } from "../../Weight.ts"
import { addRows } from "../elementwise.ts"
import { type Extras, matmul, matmulBackward } from "../matmul/matmul.ts"
import { canStage } from "../staged.ts"
import { outerKernel, projectKernel, ranks, type Side, strides } from "./kernels.ts"
import { ownVectors, stagedOuterKernel, stagedProjectKernel } from "./staged.ts"

export interface Factors {
  readonly a: Tensor
  readonly b: Tensor
}

export interface Lora extends Factors {
  readonly scale: number
}

/** A few rows do not repay the copies. */
const isStageable = (device: Device, wide: Tensor, low: Tensor): boolean =>
  wide.rows > 16 && low.cols % 4 === 0 && canStage(device, wide)

/** s·x·Aᵀ or s·dy·B. */
export const project = (arena: Arena, wide: Tensor, lora: Lora, side: Side): Tensor => {
  const { device } = arena
  const { lanes, projectRows: rows } = device.tuning
  const across = Math.min(lanes, ranks)
  const down = lanes / across
  const low = arena.empty(wide.rows, lora.a.rows)
  const [kernel, groupRows] = isStageable(device, wide, low)
    ? [stagedProjectKernel({ lanes, side }), ownVectors * lanes]
    : [projectKernel({ aligned: wide.cols % 4 === 0, across, down, rows }), rows * down]
  device.dispatch(kernel, {
    split: { wide, low },
    whole: { factor: lora[side] },
    params: { ...strides(side, low.cols, wide.cols), scale: lora.scale },
    groups: (count) => ceilDiv(count, groupRows) * ceilDiv(low.cols, ranks),
    work: 2 * wide.rows * wide.cols * low.cols
  })
  return low
}

/** gradient += lowᵀ·wide. From buffers, slabs of rows are summed side by side, and then added in order. */
const accumulateOuter = (arena: Arena, low: Tensor, wide: Tensor, gradient: Tensor, side: Side): void => {
  const { device } = arena
  const { narrowLanes: lanes, slabRows } = device.tuning
  if (isStageable(device, wide, low)) {
    return device.dispatch(stagedOuterKernel(device.tuning.lanes), {
      split: { wide, low },
      whole: { gradient },
      params: strides(side, low.cols, wide.cols),
      groups: () => (ceilDiv(low.cols, ranks) * wide.cols) / (ownVectors * device.tuning.lanes)
    })
  }
  const size = low.cols * wide.cols
  const kernel = outerKernel({ aligned: wide.cols % 4 === 0 && low.cols % 4 === 0, lanes })
  // A window's slabs must fit a binding too.
  const widths = [wide.cols, low.cols, 64 * ceilDiv(2 * size, 64 * slabRows)]
  for (const { first, rows } of rowWindows(device.limits, wide.rows, widths, 0)) {
    using scratch = device.arena()
    const slabs = scratch.empty(ceilDiv(rows, slabRows), size)
    device.dispatch(kernel, {
      split: { wide: sliceRows(wide, first, rows), low: sliceRows(low, first, rows) },
      whole: { slabs },
      params: { ...strides(side, low.cols, wide.cols), slabRows },
      groups: () => slabs.rows * ceilDiv(low.cols, ranks) * ceilDiv(wide.cols, 4 * lanes)
    })
    addRows(device, slabs, reshape(gradient, size))
  }
}

/** `low` is u, which the backward pass needs. */
export const loraForward = (
  arena: Arena,
  x: Tensor,
  weight: Weight,
  lora: Lora,
  extras: Pick<Extras, "bias" | "plus"> = {}
): { readonly y: Tensor; readonly low: Tensor } => {
  const low = project(arena, x, lora, "a")
  return { y: matmul(arena, x, weight, { ...extras, lora: { low, factor: lora.b } }), low }
}

/** Adds dA and dB to `gradient`. Gives dx, added to `into` if there is one. */
export const loraBackward = (
  arena: Arena,
  saved: { readonly x: Tensor; readonly low: Tensor },
  weight: Weight,
  lora: Lora,
  dy: Tensor,
  gradient: Factors,
  into?: Tensor
): Tensor => {
  const dLow = project(arena, dy, lora, "b")
  accumulateOuter(arena, dLow, saved.x, gradient.a, "a")
  accumulateOuter(arena, saved.low, dy, gradient.b, "b")
  return matmulBackward(arena, dy, weight, { lora: { low: dLow, factor: lora.a }, into })
}
