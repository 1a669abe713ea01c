/** The tiles of attention in `mixed` precision. They have not been tuned on a GPU. */
import type { Device } from "../../../device/Device.ts"
import type { Matrices } from "../../../device/features.ts"
import type { Heads } from "../types.ts"

/** The heads that a workgroup owns, and those that it visits together. The `shared` family cuts queries likewise. */
export const side = 32
/** A row is the neighbouring lanes that hold one head between them. It fits any subgroup that has matrices. */
export const rowLanes = 8
export const lanes = side * rowLanes

export interface MixedShape {
  readonly matrices: Matrices
  /** The head size is a multiple of four. */
  readonly aligned: boolean
  /** The values of a head as the matrices have it. */
  readonly width: number
  /** The head size is less, and zeros make up the difference. */
  readonly padded: boolean
}

/** Undefined where the batch takes the f32 kernels. A wider head would not fit the workgroup's memory, and these know no window. */
export const mixedShape = (
  { features: { matrices }, precision }: Device,
  { size, window }: Heads
): MixedShape | undefined => {
  const width = [64, 128, 256].find((width) => size <= width)
  if (precision !== "mixed" || matrices === undefined || width === undefined || window) return undefined
  return { matrices, aligned: size % 4 === 0, width, padded: size < width }
}
