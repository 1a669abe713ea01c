/** Checks that a device computes correctly, and how fast. */
import { ComputeError, type Gpu } from "@effect-grpo/core"
import { Effect } from "effect"
import type { Arena } from "./device/Device.ts"
import { currentDevice } from "./device/open.ts"
import { activate } from "./ops/activation.ts"
import { attention } from "./ops/attention/attention.ts"
import { attentionLayout } from "./ops/attention/layout.ts"
import { logSoftmax } from "./ops/logSoftmax.ts"
import { matmul, matmulBackward } from "./ops/matmul/matmul.ts"
import { rmsNorm } from "./ops/rmsNorm.ts"
import { rotaryTable } from "./ops/rotary.ts"
import { timeMatmul } from "./timing.ts"
import type { Tensor } from "./Tensor.ts"
import { destroyParts, uploadWeight, type Weight } from "./Weight.ts"

const filled = (arena: Arena, rows: number, cols: number, value: number): Tensor =>
  arena.upload(new Float32Array(rows * cols).fill(value), cols)

/** Problems whose answers are known in closed form: each gives a tensor, and the value that all of it must have. */
const problems: Readonly<Record<string, (arena: Arena, twos: Weight) => readonly [Tensor, number]>> = {
  matmul: (arena, twos) => [matmul(arena, filled(arena, 37, twos.cols, 3), twos), 6 * twos.cols],
  "matmul backward": (arena, twos) => [matmulBackward(arena, filled(arena, 37, twos.rows, 3), twos), 6 * twos.rows],
  "RMS norm": (arena) => [activate(arena, rmsNorm(filled(arena, 3, 200, -5), filled(arena, 1, 200, 2), 0)), -2],
  "log-softmax": (arena) => [logSoftmax(arena, filled(arena, 2, 150_000, 0), 1).statistics, Math.log(150_000)],
  rotary: (arena) => [rotaryTable(arena, arena.indices([1601]), filled(arena, 1, 1, Math.PI / 4)), Math.SQRT1_2],
  attention: (arena) => {
    const layout = attentionLayout(arena, { queries: 2, keyValues: 1, size: 8 }, [{ path: [0, 1, 2], rows: 3 }])
    return [attention(arena, layout, filled(arena, 3, 16, 1), filled(arena, 3, 8, 1), filled(arena, 3, 8, 7)).o, 7]
  }
}

/** Fails, naming the kernel, when the device gets a known answer wrong. */
export const selfTest: Effect.Effect<void, ComputeError, Gpu> = Effect.flatMap(currentDevice, (device) =>
  device.run(async (arena) => {
    const twos = uploadWeight(device, 72, "BF16", new Uint16Array(200 * 72).fill(0x4000))
    try {
      for (const [name, problem] of Object.entries(problems)) {
        const [result, expected] = problem(arena, twos)
        const wrong = (await device.read(result)).find((value) => !(Math.abs(value / expected - 1) < 1e-3))
        if (wrong === undefined) continue
        throw new ComputeError({
          reason: "Internal",
          message: `The ${name} kernel gave ${wrong} where ${expected} is right.`,
          remedy: "Update the GPU's driver. If that does not help, report it with the device's name."
        })
      }
    } finally {
      destroyParts(device, twos.parts)
    }
  })
)

/** Floating-point operations a second, in a forward product with bf16 weights. */
export const matmulRate: Effect.Effect<number, ComputeError, Gpu> = Effect.flatMap(currentDevice, (device) => {
  const size = device.software ? 1024 : 4096
  return timeMatmul(device, { rows: size / 2, inputs: size, outputs: size, backward: false })
})
