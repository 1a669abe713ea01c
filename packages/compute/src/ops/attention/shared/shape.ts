/** The tiles of the `shared` family. They fit WebGPU's default limits, and have not been tuned on a GPU. */
import { ceilDiv } from "../../../Tensor.ts"

export const lanes = 128
/** Heads of the other side that a workgroup visits together. */
export const block = 64
/** Positions of a path that one workgroup of the forward pass attends to. A multiple of `block`. */
export const segment = 512
/** Heads of the other side that one dispatch of the backward pass visits. It bounds the smallest submission. */
export const span = 2048

/** The head size itself is a parameter. As a constant, it has compilers unroll every loop, which takes LLVM minutes. */
export interface Shape {
  /** The head size is a multiple of four. */
  readonly aligned: boolean
  /** The queries, or the keys, that one workgroup owns. */
  readonly own: number
  /** The lanes over which a head's sum is spread, and the vectors of four values that each holds. */
  readonly sumLanes: number
  readonly sumVectors: number
}

/** Up to a head size of 256, a lane holds at most this many values of the sums that its workgroup makes. */
const accumulators = 64

const shapeOf = (size: number, sumsPerHead: number): Shape => {
  const sumLanes = size <= 64 ? 16 : size <= 128 ? 32 : 64
  return {
    aligned: size % 4 === 0,
    own: 32 * size * sumsPerHead <= accumulators * lanes ? 32 : 16,
    sumLanes,
    sumVectors: ceilDiv(size, 4 * sumLanes)
  }
}

export const queryShape = (size: number): Shape => shapeOf(size, 1)
export const keyShape = (size: number): Shape => shapeOf(size, 2)
