/** What one GRPO step hands to the next. */
import type { Metrics } from "@effect-grpo/core"
import { GrpoRowSchema, type RolloutBatch } from "@effect-grpo/core/internal"
import { type Effect, Schema } from "effect"
import { countTokens } from "./metrics.ts"
import type { Rollout, Rollouts } from "./rollouts.ts"

/** As much as a checkpoint holds. */
export const SavedState = Schema.Struct({
  /** How many tasks the run has taken from its endless, shuffled order. */
  position: Schema.Int,
  numTokens: Schema.Int,
  batch: Schema.optionalKey(Schema.Struct({ iterationsLeft: Schema.Int, rows: Schema.Array(GrpoRowSchema) }))
})

export type Progress = Omit<typeof SavedState.Type, "batch">

export interface ReusedBatch extends RolloutBatch.RolloutBatch {
  readonly iterationsLeft: number
  readonly release?: Effect.Effect<void> | undefined
}

export interface State extends Progress {
  /** The last batch, while it has iterations left. */
  readonly batch?: ReusedBatch
  /** With a lag, the adapter's files for each later step that has its adapter. */
  readonly pinned?: ReadonlyMap<number, ReadonlyMap<string, Uint8Array>>
}

export const progressAfter = ({ numTokens, position }: Progress, { played, taken }: Rollout): Progress => {
  const { prompt, sampled } = countTokens(played)
  return { position: position + taken, numTokens: numTokens + prompt + sampled }
}

export const progressMetrics = ({ numTokens, position }: Progress, { tasksPerEpoch }: Rollouts): Metrics => ({
  epoch: position / tasksPerEpoch,
  num_tokens: numTokens
})
