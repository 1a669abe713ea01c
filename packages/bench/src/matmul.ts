/** Our matmul against PyTorch's f32, in alternating rounds, so that a busy machine slows both alike. */
import { currentDevice, timeMatmul } from "@effect-grpo/compute/internal"
import { type ComputeError, Gpu } from "@effect-grpo/core"
import { Console, Effect } from "effect"
import { startPeer } from "./peer.ts"
import { median, printRow } from "./table.ts"

const rounds = 15

/** As [rows, inputs, outputs]. The second of each pair is an MLP's: SmolLM2-135M's, and a 4B model's. */
const sizes = {
  cpu: [
    [512, 1024, 1024],
    [512, 576, 1536]
  ],
  gpu: [
    [4096, 4096, 4096],
    [4096, 2560, 9216]
  ]
} as const

const giga = (rates: ReadonlyArray<number>): number => Math.round(median(rates) / 1e9)

export const matmul: Effect.Effect<void, ComputeError, Gpu> = Effect.gen(function* () {
  const device = yield* currentDevice
  const { info } = yield* Gpu
  const kind = info.software ? "cpu" : "gpu"
  const peer = yield* startPeer("matmul.py", [kind])
  yield* Console.log(`${info.name} (${info.kernels} kernels) against ${peer.greeting}; medians of ${rounds} rounds\n`)
  yield* Console.log("| Rows × inputs × outputs | Pass | Ours, GFLOP/s | PyTorch | Ratio |\n|---|---|--:|--:|--:|")
  for (const [rows, inputs, outputs] of sizes[kind]) {
    for (const backward of [false, true]) {
      const shape = { rows, inputs, outputs, backward }
      const round = Effect.all({ ours: timeMatmul(device, shape), theirs: peer.ask(shape) })
      const results = yield* Effect.replicateEffect(round, rounds)
      const cells = [
        `${rows} × ${inputs} × ${outputs}`,
        backward ? "backward" : "forward",
        giga(results.map(({ ours }) => ours)),
        giga(results.map(({ theirs }) => theirs)),
        median(results.map(({ ours, theirs }) => ours / theirs)).toFixed(2)
      ]
      yield* printRow(cells)
    }
  }
}).pipe(Effect.scoped)
