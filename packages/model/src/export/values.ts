/** The arithmetic of merging, on the host. */
import type { Dtype } from "@effect-grpo/compute/internal"

/** Exact. The result has memory of its own. */
export const toFloats = (dtype: Dtype, bytes: Uint8Array): Float32Array => {
  // The copy is aligned, whatever the bytes' offset.
  const { buffer } = new Uint8Array(bytes)
  if (dtype === "F32") return new Float32Array(buffer)
  if (dtype === "F16") return new Float32Array(new Float16Array(buffer))
  const halves = new Uint16Array(buffer)
  const words = new Uint32Array(halves.length)
  for (let at = 0; at < words.length; at++) words[at] = halves[at]! << 16
  return new Float32Array(words.buffer)
}

/** Rounds to nearest, and ties to even. */
export const fromFloats = (dtype: Dtype, values: Float32Array): Uint8Array => {
  if (dtype === "F32") return new Uint8Array(values.buffer, values.byteOffset, values.byteLength)
  if (dtype === "F16") return new Uint8Array(new Float16Array(values).buffer)
  const words = new Uint32Array(values.buffer, values.byteOffset, values.length)
  const halves = new Uint16Array(words.length)
  for (let at = 0; at < words.length; at++) {
    const word = words[at]!
    // Rounding could carry a NaN's payload into infinity or zero.
    halves[at] = Number.isNaN(values[at]) ? 0x7fc0 : (word + 0x7fff + ((word >>> 16) & 1)) >>> 16
  }
  return new Uint8Array(halves.buffer)
}

/** scale·B·A, for A[rank][cols] and B[rows][rank]. */
export interface LowRank {
  readonly a: Float32Array
  readonly b: Float32Array
  readonly rank: number
  readonly scale: number
}

/** Adds the update to `values`, which are whole rows from `firstRow` on. Gives the sum of the squares of what it added. */
export const addUpdate = (values: Float32Array, firstRow: number, { a, b, rank, scale }: LowRank): number => {
  const cols = a.length / rank
  const sums = new Float64Array(cols)
  let squares = 0
  for (let start = 0, row = firstRow; start < values.length; start += cols, row++) {
    sums.fill(0)
    let k = 0
    // Four ranks in a pass, because loading and storing the sums costs more than the products do.
    for (; k + 4 <= rank; k += 4) {
      const [b0, b1, b2, b3] = [
        b[row * rank + k]!,
        b[row * rank + k + 1]!,
        b[row * rank + k + 2]!,
        b[row * rank + k + 3]!
      ]
      for (let col = 0, at = k * cols; col < cols; col++, at++) {
        sums[col]! += b0 * a[at]! + b1 * a[at + cols]! + b2 * a[at + 2 * cols]! + b3 * a[at + 3 * cols]!
      }
    }
    for (; k < rank; k++) {
      const factor = b[row * rank + k]!
      for (let col = 0; col < cols; col++) sums[col]! += factor * a[k * cols + col]!
    }
    for (let col = 0; col < cols; col++) {
      const change = scale * sums[col]!
      values[start + col]! += change
      squares += change * change
    }
  }
  return squares
}

/** Not finite if any value is not. */
export const squaredDistance = (a: Float32Array, b: Float32Array): number => {
  let sum = 0
  for (let at = 0; at < a.length; at++) {
    const difference = a[at]! - b[at]!
    sum += difference * difference
  }
  return sum
}
