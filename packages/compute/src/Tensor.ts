/** A dense row-major matrix of 4-byte elements (f32, or u32 for indices) on the device. */
export interface Tensor {
  readonly buffer: GPUBuffer
  /** In bytes. */
  readonly offset: number
  readonly rows: number
  readonly cols: number
}

export const byteLength = (tensor: Tensor): number => tensor.rows * tensor.cols * 4

export const sliceRows = (tensor: Tensor, first: number, rows: number): Tensor => ({
  ...tensor,
  offset: tensor.offset + first * tensor.cols * 4,
  rows
})

/** The same elements in rows of another width. */
export const reshape = (tensor: Tensor, cols: number): Tensor => ({
  ...tensor,
  rows: (tensor.rows * tensor.cols) / cols,
  cols
})

export const ceilDiv = (value: number, divisor: number): number => Math.ceil(value / divisor)
