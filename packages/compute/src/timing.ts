import type { ComputeError, Precision } from "@effect-grpo/core"
import type { Effect } from "effect"
import type { Arena, Device } from "./device/Device.ts"
import { matmul, matmulBackward } from "./ops/matmul/matmul.ts"
import { fillUniform } from "./ops/uniform.ts"
import { ceilDiv } from "./Tensor.ts"
import { destroyParts, uploadWeight, type Weight } from "./Weight.ts"

/** x is [rows][inputs] and W is [outputs][inputs]. */
export interface MatmulShape {
  readonly rows: number
  readonly inputs: number
  readonly outputs: number
  readonly backward: boolean
}

const leastMilliseconds = 200
/** A card's cache can hold a whole weight, which a model's next product never finds there. So copies take turns. */
const beyondCacheBytes = 2 ** 28
const mostCopies = 16

const scrambledBits = (at: number): number => 0x3c00 | ((Math.imul(at, 0x9e3779b9) >>> 16) & 0x81ff)

/** The value at a place of a `scrambledWeight`. */
export const scrambledValue = (at: number): number =>
  new Float32Array(Uint32Array.of(scrambledBits(at) << 16).buffer)[0]!

/** In bf16, with scrambled signs and mantissas: hardware can be faster on zeros. */
export const scrambledWeight = (device: Device, rows: number, cols: number): Weight => {
  const bits = new Uint16Array(rows * cols)
  for (let at = 0; at < bits.length; at++) bits[at] = scrambledBits(at)
  return uploadWeight(device, cols, "BF16", bits)
}

/** Milliseconds for all the repeats, by the wall clock. */
export const timePasses = async (device: Device, pass: (arena: Arena) => unknown, repeats: number): Promise<number> => {
  const start = performance.now()
  for (let repeat = 0; repeat < repeats; repeat++) {
    using scratch = device.arena()
    pass(scratch)
  }
  await device.finish()
  return performance.now() - start
}

/**
 * Floating-point operations a second with bf16 weights, by the wall clock, once the kernel is compiled. Rows that do
 * not fit one binding, as with an output head's, are timed in equal shares that do.
 */
export const timeMatmul = (
  device: Device,
  { backward, inputs, outputs, rows }: MatmulShape,
  precision: Precision = "f32"
): Effect.Effect<number, ComputeError> =>
  device.run(async (arena) => {
    const copies = device.software ? 1 : Math.min(mostCopies, ceilDiv(beyondCacheBytes, 2 * inputs * outputs))
    const weights = Array.from({ length: copies }, () => scrambledWeight(device, outputs, inputs))
    const mostRows = Math.floor(device.limits.bindingBytes / (4 * Math.max(inputs, outputs)))
    const input = arena.empty(ceilDiv(rows, ceilDiv(rows, mostRows)), backward ? outputs : inputs)
    fillUniform(device, input, 1, 0, 0)

    let turn = 0
    const pass = (scratch: Arena): unknown =>
      (backward ? matmulBackward : matmul)(scratch, input, weights[turn++ % copies]!)
    await timePasses(device, pass, copies)
    let repeats = 1
    let milliseconds: number
    // On a card, the time of a few small products is mostly the wait for their end, so one estimate falls short.
    while ((milliseconds = await timePasses(device, pass, repeats)) < leastMilliseconds) {
      repeats = Math.ceil(repeats * Math.min(8, (1.2 * leastMilliseconds) / milliseconds))
    }
    for (const { parts } of weights) destroyParts(device, parts)
    return (2 * input.rows * inputs * outputs * repeats) / (milliseconds / 1000)
  }, precision)
