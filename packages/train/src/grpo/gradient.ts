/** The gradient of a step's batch, and the early start of a group's. */
import { type GradientOptions, type Group, Groups, type GrpoRow, Learner, type TrainerError } from "@effect-grpo/core"
import { losses, lossOf, type RolloutBatch, rowsByEpisode, samplingOf } from "@effect-grpo/core/internal"
import { Effect, Scope } from "effect"
import { type StepGradient, timed } from "../run/update.ts"
import type { Resolved } from "./settings.ts"

/** How far the adapter has moved since it sampled the rows. */
export type Age = Pick<GradientOptions, "firstLogprobs" | "lagged" | "stale">

export interface BatchGradient extends StepGradient, Age {
  readonly rows: ReadonlyArray<GrpoRow>
  readonly seconds: number
}

const optionsFor = (groups: Groups["Service"], age: Age, settings: Resolved): GradientOptions => {
  const { earlyGradients, importanceBounds, maskTruncatedCompletions, scaleRewards, tasksPerStep } = settings
  // Scaled by the batch, a group's advantages depend on the others.
  const canStartEarly = groups.startGradient && tasksPerStep > 1 && scaleRewards !== "batch" && !age.stale
  return {
    ...age,
    loss: { ...lossOf(settings), ...(age.lagged && { importanceBounds }) },
    maskTruncatedCompletions,
    ...(earlyGradients && canStartEarly && { byGroup: true })
  }
}

/** The result starts a group's gradient in the scope, without waiting for it. Undefined where none may start early. */
export const gradientStarter = Effect.fnUntraced(function* (
  age: Age,
  settings: Resolved
): Effect.fn.Return<((group: Group) => Effect.Effect<void>) | undefined, never, Groups | Learner | Scope.Scope> {
  const [groups, learner, scope] = [yield* Groups, yield* Learner, yield* Effect.scope]
  const options = optionsFor(groups, age, settings)
  if (!options.byGroup) return undefined
  return (group) =>
    learner.advantages([group.trajectories.map(({ reward }) => reward)], settings.scaleRewards).pipe(
      Effect.flatMap(([advantages]) => groups.startGradient!(group, advantages!, options)),
      Effect.provideService(Scope.Scope, scope),
      // The step itself meets the same fault.
      Effect.ignore
    )
})

/** Undefined for a batch without rows. */
export const batchGradient = Effect.fnUntraced(function* (
  { rows, source }: RolloutBatch.RolloutBatch,
  age: Age,
  settings: Resolved
): Effect.fn.Return<BatchGradient | undefined, TrainerError, Groups | Learner | Scope.Scope> {
  if (rows.length === 0) return undefined
  const groups = yield* Groups
  const options = optionsFor(groups, age, settings)
  const { loss } = options
  const [seconds, gradient] = yield* timed(
    source
      ? groups.gradient(source.groups, source.advantages, options)
      : (yield* Learner).gradient({ _tag: "Grpo", rows, ...samplingOf(settings), loss })
  )
  const { maxCompletionLength } = settings
  const sizes = { tokens: gradient.tokens, episodes: rowsByEpisode(rows).length, maxCompletionLength }
  return { ...gradient, ...age, normaliser: losses[loss.lossType].normaliser(sizes), rows, seconds }
})
