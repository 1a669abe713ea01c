/**
 * The kernels alone, over typed arrays: a LoRA projection with its gradients, and GRPO's advantages.
 *
 *   node examples/kernels.ts
 */
import * as NodeRuntime from "@effect/platform-node/NodeRuntime"
import { Effect } from "effect"
import { Dawn, Kernels } from "effect-grpo/compute"

const projection = {
  inFeatures: 2,
  outFeatures: 1,
  rank: 1,
  alpha: 1,
  x: Float32Array.of(1, 2),
  weight: Float32Array.of(3, 4),
  a: Float32Array.of(1, 1),
  b: Float32Array.of(2)
}

const program = Effect.gen(function* () {
  const y = yield* Kernels.loraForward(projection)
  const { da, db, dx } = yield* Kernels.loraBackward({ ...projection, dy: Float32Array.of(1) })
  yield* Effect.log(`y = ${y.join()}; dx = ${dx.join()}; dA = ${da.join()}; dB = ${db.join()}`)
  // A null is an episode that failed.
  const advantages = yield* Kernels.groupAdvantages([[1, 0, null]], "none")
  yield* Effect.log(`advantages = ${advantages.join()}`)
})

NodeRuntime.runMain(Effect.provide(program, Dawn.layer))
