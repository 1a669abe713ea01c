import type { ComputeError } from "@effect-grpo/core"
import type { Effect } from "effect"
import type { Arena } from "./device/Arena.ts"
import type { Device } from "./device/Device.ts"
import { matmul, matmulBackward } from "./ops/matmul/matmul.ts"
import { fillUniform } from "./ops/uniform.ts"
import { destroyParts, uploadWeight, type Weight } from "./Weight.ts"

/** x is [rows][inputs] and W is [outputs][inputs]. */
export interface MatmulShape {
  readonly rows: number
  readonly inputs: number
  readonly outputs: number
  readonly backward: boolean
}

const leastMilliseconds = 200

/** In bf16, with scrambled signs and mantissas: hardware can be faster on zeros. */
export const scrambledWeight = (device: Device, rows: number, cols: number): Weight => {
  const bits = new Uint16Array(rows * cols).map((_, at) => 0x3c00 | ((Math.imul(at, 0x9e3779b9) >>> 16) & 0x81ff))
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

/** Floating-point operations a second with bf16 weights, by the wall clock, once the kernel is compiled. */
export const timeMatmul = (device: Device, shape: MatmulShape): Effect.Effect<number, ComputeError> =>
  device.run(async (arena) => {
    const { backward, inputs, outputs, rows } = shape
    const weight = scrambledWeight(device, outputs, inputs)
    const input = arena.empty(rows, backward ? outputs : inputs)
    fillUniform(device, input, 1, 0, 0)

    const milliseconds = (repeats: number): Promise<number> =>
      timePasses(device, (scratch) => (backward ? matmulBackward : matmul)(scratch, input, weight), repeats)
    await milliseconds(1)
    const repeats = Math.ceil(leastMilliseconds / (await milliseconds(1)))
    const seconds = (await milliseconds(repeats)) / 1000
    destroyParts(device, weight.parts)
    return (2 * rows * inputs * outputs * repeats) / seconds
  })
