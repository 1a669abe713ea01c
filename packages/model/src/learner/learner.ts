/** `Learner` on the device. */
import { adamw, type Arena, groupAdvantagesOn, type Tensor } from "@effect-grpo/compute/internal"
import {
  type ComputeError,
  type Gradient,
  InputError,
  type Learner,
  type LearnerError,
  type LearnerInfo,
  type Objective,
  type TokenRow
} from "@effect-grpo/core"
import { Effect, type Scope } from "effect"
import { encodeAdapter } from "../adapter/peft.ts"
import { checkTemperature, checkTokens, type Network } from "../Network.ts"
import { prefixTree, type WeightedRow } from "./prefixTree.ts"
import { recordedScores } from "./recorded.ts"
import type { ScoredTarget, Scoring } from "./targets.ts"
import { scoreTree, trainTree } from "./treePass.ts"

const checkMask = ({ mask, tokens, weight }: WeightedRow): Effect.Effect<void, InputError> =>
  mask.length === tokens.length && !mask[0] && mask.every((bit) => bit === 0 || bit === 1) && Number.isFinite(weight)
    ? Effect.void
    : Effect.fail(
        new InputError({
          message: "A training row has a bad mask or advantage.",
          remedy: "Give a mask of 0s and 1s that is as long as the tokens and starts with 0, and a finite advantage."
        })
      )

const weigh = (objective: Objective): { readonly rows: ReadonlyArray<WeightedRow>; readonly scoring: Scoring } =>
  objective._tag === "Sft"
    ? {
        rows: objective.rows.map(({ mask, tokens }, index) => ({ tokens, mask, index, weight: 1 })),
        scoring: { loss: "likelihood", temperature: 1 }
      }
    : {
        rows: objective.rows.map(({ advantage, mask, tokens }, index) => ({ tokens, mask, index, weight: advantage })),
        scoring: { loss: "grpo", temperature: objective.temperature }
      }

const logprobsByRow = (
  rows: ReadonlyArray<Pick<TokenRow, "tokens">>,
  scored: ReadonlyArray<ScoredTarget>
): ReadonlyArray<ReadonlyArray<number>> => {
  const logprobs = rows.map(({ tokens }) => tokens.map(() => 0))
  for (const { index, logprob, position } of scored) logprobs[index]![position] = logprob
  return logprobs
}

/** `arena` lasts as long as the model. */
export const makeLearner = (network: Network, arena: Arena, info: LearnerInfo): Learner["Service"] => {
  const { adapter, device, recording } = network
  const { cols, rows: flatRows } = adapter.values
  const gradients = new Set<unknown>()
  const moments = arena.child()
  let optimiser: { readonly first: Tensor; readonly second: Tensor; steps: number } | undefined

  const scoreRows = (
    rows: ReadonlyArray<WeightedRow>,
    scoring: Scoring
  ): Effect.Effect<ReadonlyArray<ScoredTarget>, ComputeError> =>
    device.run(() => scoreTree(network, prefixTree(rows), scoring))

  const gradient = Effect.fn("Learner.gradient")(function* (
    objective: Objective
  ): Effect.fn.Return<Gradient, LearnerError, Scope.Scope> {
    const { rows, scoring } = weigh(objective)
    yield* checkTemperature(scoring.temperature)
    for (const row of rows) yield* Effect.andThen(checkTokens(network, row.tokens), checkMask(row))

    const owner = device.arena()
    const values = yield* Effect.acquireRelease(
      device.run(() => owner.zeros(flatRows, cols)).pipe(Effect.tap((made) => Effect.sync(() => gradients.add(made)))),
      (made) =>
        Effect.sync(() => {
          gradients.delete(made)
          owner.release()
        })
    )
    // A row of weight 0 has no gradient, so it needs no backward pass.
    const weighted = rows.filter(({ weight }) => weight !== 0)
    const { known, unknown } = recordedScores(recording, rows, scoring)
    const trained = yield* device.run((scratch) => trainTree(network, scratch, prefixTree(weighted), scoring, values))
    const scored = [...trained, ...known, ...(yield* scoreRows(unknown, scoring))]
    return {
      tokens: scored.length,
      loss: scored.reduce((sum, { loss }) => sum + loss, 0),
      entropy: scored.reduce((sum, { entropy }) => sum + entropy, 0),
      logprobs: logprobsByRow(rows, scored),
      handle: values
    }
  })

  return {
    info,
    gradient,
    advantages: (rewards, scaling) => groupAdvantagesOn(device, rewards, scaling),

    score: Effect.fn("Learner.score")(function* (tokens, temperature = 1) {
      yield* Effect.andThen(checkTokens(network, tokens), checkTemperature(temperature))
      const row = { tokens, mask: tokens.map((_, at) => Math.min(at, 1)), index: 0, weight: 0 }
      return logprobsByRow([row], yield* scoreRows([row], { loss: "likelihood", temperature }))[0]!
    }),

    apply: Effect.fn("Learner.apply")(function* ({ handle }, update) {
      if (!gradients.has(handle) || !(update.normaliser > 0)) {
        return yield* new InputError({
          message: "The gradient is not this learner's, its scope has closed, or its normaliser is not above 0.",
          remedy: "Apply a gradient within the scope that made it, divided by its count of tokens."
        })
      }
      return yield* device.run(async (scratch) => {
        optimiser ??= { first: moments.zeros(flatRows, cols), second: moments.zeros(flatRows, cols), steps: 0 }
        const state = { ...optimiser, values: adapter.values }
        const norm = adamw(scratch, state, handle as Tensor, update, ++optimiser.steps)
        adapter.version++
        recording.clear()
        return { gradNorm: (await device.read(norm))[0]! }
      })
    }),

    resetOptimizer: device.run(() => {
      moments.release()
      optimiser = undefined
    }),

    adapterFiles: device.run(async () => encodeAdapter(adapter, await device.read(adapter.values), info))
  }
}
