import { Context, type Stream } from "effect"
import type { AgentError } from "./Agent.ts"
import type { EnvironmentError, RunStoreError } from "./errors.ts"
import type { LearnerError } from "./Learner.ts"
import type { RewardError } from "./Reward.ts"
import type { ScoredTrajectory } from "./trajectory.ts"

/** Numbers by name. One that a step leaves undefined, such as the mean of no rewards, is absent. */
export type Metrics = Readonly<Record<string, number>>

export type TrainedTrajectory = ScoredTrajectory & { readonly group: number; readonly advantage: number }

export interface StepResult {
  /** From 1. */
  readonly step: number
  readonly metrics: Metrics
  /** In group and then episode order. A supervised step has none. */
  readonly trajectories: ReadonlyArray<TrainedTrajectory>
}

export type TrainerError = AgentError | EnvironmentError | LearnerError | RewardError | RunStoreError

export class Trainer extends Context.Service<
  Trainer,
  {
    /** Running the stream trains. A step starts when it is pulled, and is stored before it is emitted. */
    readonly steps: Stream.Stream<StepResult, TrainerError>
  }
>()("effect-grpo/Trainer") {}
