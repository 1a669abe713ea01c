import { Context, type Effect } from "effect"
import type { RunStoreError } from "./errors.ts"
import type { LearnerInfo } from "./Learner.ts"
import type { StepResult } from "./Trainer.ts"
import type { Ending } from "./trajectory.ts"

/** What it takes to repeat a run. It holds no secret. */
export interface RunRecord extends LearnerInfo {
  readonly method: "grpo" | "sft"
  /** With every default filled in. */
  readonly settings: Readonly<Record<string, unknown>>
  /** The description of the `Chat` that wrote the prompts, if one did. */
  readonly chat?: Readonly<Record<string, unknown>> | undefined
  readonly environment?: Readonly<Record<string, unknown>>
}

export interface EvaluationSummary {
  /** The mean over `episodes`. */
  readonly outcome: number
  /** How many episodes did not fail. */
  readonly episodes: number
  readonly tasks: number
  /** How many episodes ended each way. */
  readonly endings: Readonly<Record<Ending, number>>
}

/** Where one run is kept. */
export class RunStore extends Context.Service<
  RunStore,
  {
    /** Fails with `Exists` when called a second time. */
    readonly begin: (run: RunRecord) => Effect.Effect<void, RunStoreError>
    readonly recordStep: (result: StepResult) => Effect.Effect<void, RunStoreError>
    /** Replaces the adapter. A reader sees the old one or the new one, never a part. */
    readonly saveAdapter: (files: ReadonlyMap<string, Uint8Array>) => Effect.Effect<void, RunStoreError>
    /** Replaces any summary of the same name. It may come before `begin`. */
    readonly recordEvaluation: (name: string, summary: EvaluationSummary) => Effect.Effect<void, RunStoreError>
  }
>()("effect-grpo/RunStore") {}
