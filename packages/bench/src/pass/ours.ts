/** One forward and backward pass of ours, in a child process. */
import { currentDevice } from "@effect-grpo/compute/internal"
import { type Gpu, Learner, type LearnerError } from "@effect-grpo/core"
import type { Model } from "@effect-grpo/model"
import { Duration, Effect, type Scope } from "effect"
import assert from "node:assert/strict"
import { type KernelSeconds, metered, modelLayer, profiled, type Usage } from "../measure.ts"

export interface Row {
  readonly tokens: ReadonlyArray<number>
  /** How many tokens at the end are targets. */
  readonly trained: number
}

/** A pass over `warmUp` comes first, and is not timed. */
export interface PassJob {
  readonly folder: string
  readonly warmUp: Row
  readonly row: Row
}

export interface Pass {
  readonly seconds: number
  /** The mean over the targets. */
  readonly loss: number
}

type PassError = LearnerError | Model.LoadError

/** Gives the gradient's norm, and leaves the adapter as it is. */
const standStill = { learningRate: 0, maxGradNorm: 0, beta1: 0.9, beta2: 0.999, epsilon: 1e-8, weightDecay: 0 }

const takePass = Effect.fnUntraced(function* ({
  tokens,
  trained
}: Row): Effect.fn.Return<Pass, LearnerError, Gpu | Learner | Scope.Scope> {
  const learner = yield* Learner
  const mask = tokens.map((_, at) => (at < tokens.length - trained ? 0 : 1))
  const device = yield* currentDevice
  // The last of the backward pass may still be in the queue when `gradient` returns.
  const [time, gradient] = yield* learner
    .gradient({ _tag: "Sft", rows: [{ tokens, mask }] })
    .pipe(Effect.tap(device.run(() => device.finish())), Effect.timed)
  const { gradNorm } = yield* learner.apply(gradient, { ...standStill, normaliser: trained })
  assert.equal(gradient.tokens, trained, "The pass did not train every target.")
  assert.ok(gradNorm > 0 && Number.isFinite(gradNorm), `The gradient's norm is ${gradNorm}.`)
  return { seconds: Duration.toSeconds(time), loss: gradient.loss / trained }
}, Effect.scoped)

export const timePass = ({ folder, row, warmUp }: PassJob): Effect.Effect<Pass & Usage, PassError, Gpu> =>
  takePass(warmUp).pipe(Effect.andThen(metered(takePass(row))), Effect.provide(modelLayer(folder)))

export const profilePass = ({ folder, row, warmUp }: PassJob): Effect.Effect<KernelSeconds, PassError, Gpu> =>
  takePass(warmUp).pipe(Effect.andThen(profiled(takePass(row))), Effect.provide(modelLayer(folder)))
