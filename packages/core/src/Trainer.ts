import { Context, type Effect, type Stream } from "effect"
import type { ModelFormatError, EnvironmentError, InputError, RunStoreError } from "./errors.ts"
import type { PlayError } from "./Groups.ts"
import type { LearnerError } from "./Learner.ts"
import type { RunRecord } from "./RunStore.ts"
import type { StepResult } from "./StepResult.ts"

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
