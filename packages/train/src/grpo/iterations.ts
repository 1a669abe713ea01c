/** With `numIterations` above 1, further steps train on the same batch. */
import { RolloutBatch } from "@effect-grpo/core/internal"
import { Effect, type Scope } from "effect"
import type { Step } from "../run/loop.ts"
import { applyGradient } from "../run/update.ts"
import { type BatchGradient, batchGradient } from "./gradient.ts"
import { gradientMetrics } from "./metrics.ts"
import type { Rollouts } from "./rollouts.ts"
import type { Resolved } from "./settings.ts"
import { type Progress, progressMetrics, type ReusedBatch, type State } from "./state.ts"

/** The next step's state. A batch that it will not use is released with this step's scope. */
export const keepOrPrefetch = Effect.fnUntraced(function* (
  step: number,
  { numTokens, position }: Progress,
  batch: ReusedBatch,
  rollouts: Rollouts,
  { maxStaleness }: Resolved
): Effect.fn.Return<State, never, Scope.Scope> {
  const hasGradient = batch.rows.length > 0
  // With a lag, the steps that play are fixed beforehand, so even an empty batch takes its iterations.
  if ((hasGradient || maxStaleness > 0) && batch.iterationsLeft > 0) return { position, numTokens, batch }
  yield* Effect.addFinalizer(() => batch.release ?? Effect.void)
  // Without a gradient there is nothing to overlap, and the run may be about to stop.
  if (hasGradient) yield* rollouts.prefetch(step + 1, position)
  return { position, numTokens }
})

/** A lagged batch's ratios start from its first iteration, and not from the sampler. */
export const afterFirstIteration = ({ batch, ...state }: State, gradient: BatchGradient | undefined): State => {
  if (batch === undefined) return state
  if (!gradient?.lagged) return { ...state, batch }
  const rows = batch.rows.map((row, at) => RolloutBatch.asLagged(row, gradient.logprobs[at]))
  return { ...state, batch: { ...batch, rows } }
}

export const furtherIteration = Effect.fnUntraced(function* (
  step: Step<State>,
  batch: ReusedBatch,
  rollouts: Rollouts,
  settings: Resolved
) {
  const rest = { ...batch, iterationsLeft: batch.iterationsLeft - 1 }
  const state = yield* keepOrPrefetch(step.number, step.state, rest, rollouts, settings)
  const lag = batch.rows[0]?.lagged && { lagged: true, firstLogprobs: batch.rows.map(({ sampled }) => sampled!) }
  const gradient = yield* batchGradient(batch, { stale: true, ...lag }, settings)
  const metrics = { ...progressMetrics(state, rollouts), ...gradientMetrics(gradient, settings) }
  return yield* applyGradient(gradient, step.number, settings).pipe(
    Effect.flatMap((update) => step.record({ update, metrics, trajectories: [], state })),
    step.atomically
  )
})
