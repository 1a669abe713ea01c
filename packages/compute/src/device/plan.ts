/** Cuts an operation to fit a device's limits. Pure, so that it can be checked at sizes that no test can allocate. */
import { ComputeError } from "@effect-grpo/core"
import { ceilDiv } from "../Tensor.ts"

export interface Limits {
  readonly bindingBytes: number
  readonly bufferBytes: number
  /** A binding starts at a multiple of this many bytes. */
  readonly offsetAlignment: number
  readonly textureSide: number
  readonly groupsPerDimension: number
  /** Floating-point operations in one submission. A desktop resets a GPU that is busy for two seconds. */
  submissionWork: number
}

/** An eighth of a second of matmul at the measured `rate`, since other kernels do less in that time. */
export const submissionWorkAt = (rate: number): number => rate / 8

export interface Window {
  readonly first: number
  readonly rows: number
}

export const tooLarge = (what: string, bytes: number, limit: number): ComputeError =>
  new ComputeError({
    reason: "TooLarge",
    message: `${what} needs ${bytes} bytes in one piece, and this device allows ${limit}.`,
    remedy: "Use shorter sequences or fewer of them at once, or a device with larger buffers."
  })

/** Windows that are cut for time alone hold whole tiles. */
const tileRows = 32

/** Runs of rows in which every tensor of the given `widths` starts aligned and fits a binding. */
export const rowWindows = (
  limits: Limits,
  rows: number,
  widths: ReadonlyArray<number>,
  work: number
): ReadonlyArray<Window> => {
  const rowBytes = 4 * Math.max(1, ...widths)
  const bySize = Math.floor(limits.bindingBytes / rowBytes)
  const byWork = Math.max(1, Math.floor((rows * limits.submissionWork) / work / tileRows) || 0) * tileRows
  let size = Math.min(bySize, byWork)
  if (size >= rows) return rows === 0 ? [] : [{ first: 0, rows }]

  let step = 1
  while (widths.some((width) => (step * width * 4) % limits.offsetAlignment !== 0)) step *= 2
  size = Math.max(step, size - (size % step))
  if (Math.min(size, rows) > bySize)
    throw tooLarge("A run of rows", Math.min(size, rows) * rowBytes, limits.bindingBytes)
  return Array.from({ length: ceilDiv(rows, size) }, (_, index) => ({
    first: index * size,
    rows: Math.min(size, rows - index * size)
  }))
}

/** A count of workgroups as a two-dimensional grid. The surplus returns at once. */
export const foldGrid = (limits: Limits, groups: number): readonly [number, number] => {
  const height = ceilDiv(groups, limits.groupsPerDimension)
  return [ceilDiv(groups, height), height]
}
