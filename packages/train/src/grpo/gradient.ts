import { Groups, type GrpoRow, Learner, type TrainerError } from "@effect-grpo/core"
import { losses, lossOf, type RolloutBatch, rowsByEpisode, samplingOf } from "@effect-grpo/core/internal"
import { Effect, type Scope } from "effect"
import { type StepGradient, timed } from "../run/update.ts"
import type { Resolved } from "./settings.ts"

export interface BatchGradient extends StepGradient {
  readonly rows: ReadonlyArray<GrpoRow>
  /** The adapter has changed since it sampled the rows. */
  readonly stale: boolean
  readonly seconds: number
}

/** Undefined for a batch without rows. */
export const batchGradient = Effect.fnUntraced(function* (
  { policyStep, rows, source }: RolloutBatch.RolloutBatch,
  step: number,
  settings: Resolved
): Effect.fn.Return<BatchGradient | undefined, TrainerError, Groups | Learner | Scope.Scope> {
  if (rows.length === 0) return undefined
  const { maskTruncatedCompletions, maxCompletionLength } = settings
  const loss = lossOf(settings)
  const stale = policyStep < step - 1
  const [seconds, gradient] = yield* timed(
    source
      ? (yield* Groups).gradient(source.groups, source.advantages, { loss, maskTruncatedCompletions, stale })
      : (yield* Learner).gradient({ _tag: "Grpo", rows, ...samplingOf(settings), loss })
  )
  const sizes = { tokens: gradient.tokens, episodes: rowsByEpisode(rows).length, maxCompletionLength }
  return { ...gradient, normaliser: losses[loss.lossType].normaliser(sizes), rows, stale, seconds }
})
