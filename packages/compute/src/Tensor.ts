/** A dense row-major matrix of 4-byte elements (f32, or u32 for indices) on the device. */
export interface Tensor {
  readonly buffer: GPUBuffer
  /** In bytes. */
  readonly offset: number
  readonly rows: number
  readonly cols: number
}

export const byteLength = (tensor: Tensor): number => tensor.rows * tensor.cols * 4

export const sliceRows = <T extends Omit<Tensor, "buffer">>(tensor: T, first: number, rows: number): T => ({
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

/** Neighbouring columns of a tensor. Projections that share an input leave their results side by side. */
export interface Columns {
  readonly of: Tensor
  readonly first: number
  readonly cols: number
}

export const columns = (of: Tensor, first = 0, cols = of.cols - first): Columns => ({ of, first, cols })

export const ceilDiv = (value: number, divisor: number): number => Math.ceil(value / divisor)
