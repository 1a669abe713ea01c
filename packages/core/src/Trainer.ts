import { Context, type Effect, type Stream } from "effect"
import type { ModelFormatError, EnvironmentError, InputError, RunStoreError } from "./errors.ts"
import type { EvaluationSummary } from "./schema/evaluation.ts"
import type { PlayError } from "./Groups.ts"
import type { LearnerError } from "./Learner.ts"
import type { RunRecord } from "./RunStore.ts"
import type { ScoredTrajectory } from "./schema/trajectories.ts"

/** Numbers by name. One that a step leaves undefined, such as the mean of no rewards, is absent. */
export type Metrics = Readonly<Record<string, number>>

/** An episode as a step trained on it. */
export type TrainedTrajectory = ScoredTrajectory & {
  readonly group: number
  readonly advantage: number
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

/** Why a run ended early. */
export type TrainerError = ModelFormatError | EnvironmentError | LearnerError | PlayError | RunStoreError

/** A run, as a stream of steps. */
export class Trainer extends Context.Service<
  Trainer,
  {
    /** What `steps` will record about the run. */
    readonly run: Effect.Effect<RunRecord, EnvironmentError | InputError>
    /** Running the stream trains. A step starts when it is pulled, and is stored before it is emitted. */
    readonly steps: Stream.Stream<StepResult, TrainerError>
  }
>()("effect-grpo/Trainer") {}
