/** Launches LoRA's thin products: a wide tensor onto the ranks, and the ranks' outer product with a wide tensor. */
import { Array as Arr } from "effect"
import type { Device } from "../../device/Device.ts"
import { rowWindows } from "../../device/plan.ts"
import { ceilDiv, sliceRows, type Tensor } from "../../Tensor.ts"
import { addRows } from "../elementwise.ts"
import { fitsTextures, textureRun } from "../textureReads.ts"
import { inFours } from "../wgsl.ts"
import { outerKernel, projectKernel, ranks, type Side } from "./kernels.ts"
import { type Span, spanParams } from "./spans.ts"
import { ownVectors, texturedOuterKernel, texturedProjectKernel } from "./textured.ts"

export interface Thin {
  readonly side: Side
  readonly wide: Tensor
  readonly low: Tensor
  /** Of `wide`. */
  readonly spans: ReadonlyArray<Span>
}

/** Neighbouring spans that one kernel can take. */
interface Dispatch {
  readonly textured: boolean
  readonly aligned: boolean
  readonly params: Readonly<Record<string, number>>
  /** Workgroups for each tile of rows or columns. */
  readonly perTile: number
  readonly widest: number
  /** Where their factors begin among all, and how many values they have. */
  readonly first: number
  readonly size: number
}

const colsOf = (spans: ReadonlyArray<Span>): number => spans.reduce((total, { cols }) => total + cols, 0)

const dispatchesOf = (device: Device, { low, side, spans, wide }: Thin): ReadonlyArray<Dispatch> => {
  const rank = low.cols / spans.length
  const run = textureRun(device.tuning.lanes)
  // A few rows do not repay the copies.
  const usesTextures =
    wide.rows > 16 &&
    inFours(rank, wide.cols) &&
    fitsTextures(device, { rows: ceilDiv(wide.rows * wide.cols, run), cols: run })
  const isTextured = ({ cols, first }: Span): boolean => usesTextures && cols % run === 0 && inFours(first)
  const strides = side === "a" ? { rankStride: wide.cols, colStride: 1 } : { rankStride: 1, colStride: rank }
  const common = { ...spanParams(spans), ...strides, stride: wide.cols, rank, ranks: low.cols }
  return Arr.groupWith(spans as Arr.NonEmptyReadonlyArray<Span>, (a, b) => isTextured(a) === isTextured(b)).map(
    (own) => {
      const firstSpan = spans.indexOf(own[0])
      return {
        textured: isTextured(own[0]),
        aligned: own.every(({ cols, first }) => inFours(cols, first, wide.cols)),
        params: { ...common, firstSpan, spanCount: own.length },
        perTile: own.length * ceilDiv(rank, ranks),
        widest: Math.max(...own.map(({ cols }) => cols)),
        first: rank * colsOf(spans.slice(0, firstSpan)),
        size: rank * colsOf(own)
      }
    }
  )
}

/** low = scale·x·Aᵀ or scale·dy·B. */
export const project = (device: Device, thin: Thin, factor: Tensor, scale: number): void => {
  const { low, side, wide } = thin
  const { lanes, projectRows: rows } = device.tuning
  const across = Math.min(lanes, ranks)
  const down = lanes / across
  for (const { aligned, params, perTile, size, textured } of dispatchesOf(device, thin)) {
    const [kernel, tileRows] = textured
      ? [texturedProjectKernel({ lanes, side }), ownVectors * lanes]
      : [projectKernel({ aligned, across, down, rows }), rows * down]
    device.dispatch(kernel, {
      split: { wide, low },
      whole: { factor },
      params: { ...params, scale },
      groups: (count) => ceilDiv(count, tileRows) * perTile,
      work: 2 * wide.rows * size
    })
  }
}

/** gradient += lowᵀ·wide. From buffers, slabs of rows are summed side by side, and then added in order. */
export const accumulateOuter = (device: Device, thin: Thin, gradient: Tensor): void => {
  const { low, spans, wide } = thin
  const { lanes, narrowLanes, slabRows } = device.tuning
  for (const { aligned, first, params, perTile, size, textured, widest } of dispatchesOf(device, thin)) {
    if (textured) {
      const groups = (perTile * widest) / (ownVectors * lanes)
      device.dispatch(texturedOuterKernel(lanes), {
        split: { wide, low },
        whole: { gradient },
        params,
        groups: () => groups
      })
      continue
    }
    const kernel = outerKernel({ aligned: aligned && inFours(low.cols / spans.length), lanes: narrowLanes })
    const colTiles = ceilDiv(widest, 4 * narrowLanes)
    // A window's slabs must fit a binding too.
    const widths = [wide.cols, low.cols, 64 * ceilDiv(2 * size, 64 * slabRows)]
    for (const window of rowWindows(device.limits, wide.rows, widths, 0)) {
      using scratch = device.arena()
      const slabs = scratch.empty(ceilDiv(window.rows, slabRows), size)
      device.dispatch(kernel, {
        split: { wide: sliceRows(wide, window.first, window.rows), low: sliceRows(low, window.first, window.rows) },
        whole: { slabs },
        params: { ...params, slabRows, size, colTiles },
        groups: () => slabs.rows * colTiles * perTile
      })
      addRows(device, slabs, gradient, first)
    }
  }
}
