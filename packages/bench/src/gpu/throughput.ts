/** Decoding and a gradient, each on its own, in a child process. */
import { currentDevice } from "@effect-grpo/compute/internal"
import {
  type Gpu,
  Learner,
  type LearnerError,
  Policy,
  type Precision,
  type Sequence,
  type TokenRow
} from "@effect-grpo/core"
import type { Model } from "@effect-grpo/model"
import { Array, Duration, Effect, type Scope } from "effect"
import assert from "node:assert/strict"
import { type KernelSeconds, modelLayer, profiled } from "../measure.ts"
import { firstOrdinaryToken } from "../random.ts"
import { prefixTreeNodes } from "../step/verify.ts"
import type { Script } from "../step/workloads.ts"

export interface ThroughputJob {
  readonly quantize?: Model.Options["quantize"]
  readonly folder: string
  readonly script: Script
  readonly precision: Precision
}

export interface Throughput<Measured> {
  readonly gradient: Measured
  /** Of the group's prefix tree. */
  readonly trainedPositions: number
  readonly decode: Measured
  readonly decodeRounds: number
}

type ThroughputError = LearnerError | Model.LoadError
type Measure<Measured> = <R>(
  work: Effect.Effect<void, LearnerError, R>
) => Effect.Effect<Measured, LearnerError, Gpu | R>

const mostRounds = 64

/** Rows as long as the script's episodes, which part at their first sampled token. */
const episodesOf = ({ prompts, result, sampled, turns }: Script): ReadonlyArray<TokenRow> =>
  prompts.map((prompt, episode) => {
    const turn = Array.replicate(firstOrdinaryToken + episode, sampled)
    const pieces = [prompt, turn, ...Array.replicate([result, turn], turns - 1).flat()]
    return { tokens: pieces.flat(), mask: pieces.flatMap((piece) => piece.map(() => (piece === turn ? 1 : 0))) }
  })

const takeGradient = Effect.fnUntraced(function* (
  rows: ReadonlyArray<TokenRow>
): Effect.fn.Return<void, LearnerError, Gpu | Learner | Scope.Scope> {
  const { loss } = yield* (yield* Learner).gradient({ _tag: "Sft", rows })
  assert.ok(loss > 0 && Number.isFinite(loss), `The loss is ${loss}.`)
  // The last of the backward pass may still be in the queue.
  const device = yield* currentDevice
  yield* device.run(() => device.finish())
}, Effect.scoped)

/** As in a training step, so the sampler records its activations for the learner. */
const openGroup = ({ prompts }: Script): Effect.Effect<ReadonlyArray<Sequence>, LearnerError, Policy | Scope.Scope> =>
  Policy.use(({ open }) =>
    Effect.forEach(prompts, (prompt, episode) =>
      Effect.tap(open({ seed: 0, step: 1, group: 0, episode }), ({ append }) => append(prompt))
    )
  )

const draw = (sequences: ReadonlyArray<Sequence>, rounds: number): Effect.Effect<void, LearnerError> =>
  Effect.forEach(
    sequences,
    ({ sample }) =>
      Effect.map(sample({ maxTokens: rounds, stopTokens: [], temperature: 1 }), ({ tokens }) =>
        assert.equal(tokens.length, rounds, "A turn was cut short.")
      ),
    { concurrency: "unbounded", discard: true }
  )

/** Each runs once before it is measured. The gradient comes first, so that it finds nothing recorded to reuse. */
const measureWarm = <Measured>(
  { folder, precision, quantize, script }: ThroughputJob,
  measure: Measure<Measured>
): Effect.Effect<Throughput<Measured>, ThroughputError, Gpu> =>
  Effect.gen(function* () {
    const rows = episodesOf(script)
    const gradient = yield* Effect.andThen(takeGradient(rows), measure(takeGradient(rows)))
    const decodeRounds = Math.min(mostRounds, script.sampled)
    const rounds = draw(yield* openGroup(script), decodeRounds)
    const decode = yield* Effect.andThen(rounds, measure(rounds))
    return { gradient, trainedPositions: prefixTreeNodes(rows), decode, decodeRounds }
  }).pipe(Effect.scoped, Effect.provide(modelLayer(folder, precision, quantize)))

/** In seconds. */
export const timeThroughput = (job: ThroughputJob): Effect.Effect<Throughput<number>, ThroughputError, Gpu> =>
  measureWarm(job, (work) => Effect.map(Effect.timed(work), ([time]) => Duration.toSeconds(time)))

export const profileThroughput = (job: ThroughputJob): Effect.Effect<Throughput<KernelSeconds>, ThroughputError, Gpu> =>
  measureWarm(job, profiled)
