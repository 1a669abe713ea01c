import type { EvaluationSummary } from "./schema/evaluation.ts"
import type { ScoredTrajectory } from "./schema/trajectories.ts"

/** Numbers by name. One that a step leaves undefined, such as the mean of no rewards, is absent. */
export type Metrics = Readonly<Record<string, number>>

/** An episode as a step trained on it. */
export type TrainedTrajectory = ScoredTrajectory & {
  readonly group: number
  readonly advantage: number
  /** How many steps the adapter had taken when it played the episode. */
  readonly policyStep?: number | undefined
  /** Dynamic sampling left its group out of the gradient. */
  readonly dropped?: boolean | undefined
}

/** What one optimiser step did. */
export interface StepResult {
  /** From 1. */
  readonly step: number
  readonly metrics: Metrics
  /** In group and then episode order. A supervised step has none, nor has a further iteration on the same episodes. */
  readonly trajectories: ReadonlyArray<TrainedTrajectory>
  /** Those that ran since the step before, each with its own `step`. */
  readonly evaluations?: ReadonlyArray<EvaluationSummary> | undefined
}
