/** One GRPO step in a child process, with its memory as planned and as measured. */
import { type Gpu, Learner, type TrainerError } from "@effect-grpo/core"
import { currentDevice } from "@effect-grpo/compute/internal"
import { Hub } from "@effect-grpo/hub"
import { Model } from "@effect-grpo/model"
import { Effect, Layer } from "effect"
import assert from "node:assert/strict"
import { hash } from "node:crypto"
import { metered } from "../measure.ts"
import { takeStep } from "../step/ours.ts"
import type { Script } from "../step/workloads.ts"

export interface MemoryJob {
  readonly folder: string
  readonly script: Script
  readonly options: Model.Options
}

export interface Measured {
  readonly plan: Model.MemoryPlan
  readonly seconds: number
  readonly peakBytes: number
  /** The most that the device's buffers held at once. Weights are not among them. */
  readonly bufferBytes: number
}

const adapterDigest = Learner.use(({ adapterFiles }) =>
  Effect.map(adapterFiles, (files) => [...files.values()].map((bytes) => hash("sha256", bytes)).join())
)

export const measureMemory = ({
  folder,
  options,
  script
}: MemoryJob): Effect.Effect<Measured, Model.LoadError | TrainerError, Gpu> =>
  Effect.gen(function* () {
    const before = yield* adapterDigest
    const { seconds } = yield* takeStep(script)
    const { after, peakBytes } = yield* metered(Effect.all({ after: adapterDigest }))
    assert.notEqual(after, before, "The step did not change the adapter.")
    return { plan: yield* Model.plan(options), seconds, peakBytes, bufferBytes: (yield* currentDevice).pool.peakBytes }
  }).pipe(Effect.provide(Layer.provideMerge(Model.layer(options), Hub.layer(folder))))
