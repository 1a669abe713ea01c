import { Context, type Effect } from "effect"
import type { RunStoreError } from "./errors.ts"
import type { EvaluationSummary } from "./schema/evaluation.ts"
import type { LearnerInfo } from "./Learner.ts"
import type { StepResult, TrainedTrajectory } from "./StepResult.ts"

/** What it takes to repeat a run. It holds no secret. */
export interface RunRecord extends Pick<LearnerInfo, "model" | "precision" | "quantize" | "revision"> {
  /** These two are absent when a model behind an API is evaluated. */
  readonly lora?: LearnerInfo["lora"] | undefined
  readonly device?: LearnerInfo["device"] | undefined
  readonly method: "grpo" | "sft" | "eval"
  /** With every default filled in. */
  readonly settings: Readonly<Record<string, unknown>>
  /** The description of the `Chat` that wrote the prompts, if one did. */
  readonly chat?: Readonly<Record<string, unknown>> | undefined
  readonly environment?: Readonly<Record<string, unknown>> | undefined
  /** The weight of each reward, by name. */
  readonly rewards?: Readonly<Record<string, number>> | undefined
  /** A digest of the tasks or rows, by which a resumed run knows them again. */
  readonly data?: string | undefined
  /** Likewise, by name: the `weights` and other files of a model's folder, and an `adapter` that is evaluated. */
  readonly digests?: Readonly<Record<string, string>> | undefined
}

/** What an evaluation's summary needs of an episode. `group` is its task's place, and `episode` its own in the group. */
export interface EvaluatedEpisode extends Pick<TrainedTrajectory, "ending" | "group" | "outcome"> {
  readonly episode: number
  readonly reward?: number | null | undefined
  readonly rewards?: Readonly<Record<string, number>> | undefined
}

/** An evaluation's episodes, stored as they end. */
export interface EpisodeLog {
  /** Those that were stored before the run resumed. */
  readonly earlier: ReadonlyArray<EvaluatedEpisode>
  /** It takes the place of an earlier episode with the same `group` and `episode`. */
  readonly append: (episode: TrainedTrajectory & EvaluatedEpisode) => Effect.Effect<void, RunStoreError>
}

/** A run as it stood after a step. Random numbers are keyed by seed and step, so they have no state of their own. */
export interface Checkpoint {
  readonly step: number
  /** The trainer's, as plain JSON. */
  readonly state: unknown
  /** The learner's, and with a lag the adapters of the steps that are under way. */
  readonly files: ReadonlyMap<string, Uint8Array>
}

/** What a run notes beside its results: a warning that it logged, or how long one call took. */
export type Diagnostic = { readonly warning: string } | { readonly tool: string; readonly seconds: number }

/** Where one run is kept. */
export class RunStore extends Context.Service<
  RunStore,
  {
    /**
     * Fails with `Exists` when called a second time. A store that resumes gives its last checkpoint, and forgets all
     * that came after. It fails with `Changed` if the run differs in more than the settings that `mayChange`.
     */
    readonly begin: (
      run: RunRecord,
      mayChange?: ReadonlyArray<string>,
      /** `run.data` as an earlier release took it. A stored run with that digest has the same data. */
      formerData?: Effect.Effect<string>
    ) => Effect.Effect<Checkpoint | undefined, RunStoreError>
    readonly recordStep: (result: StepResult) => Effect.Effect<void, RunStoreError>
    /** Replaces the adapter. A reader sees the old one or the new one, never a part. */
    readonly saveAdapter: (files: ReadonlyMap<string, Uint8Array>) => Effect.Effect<void, RunStoreError>
    /** Is offered the adapter of each held-out evaluation, before that is recorded. It keeps the first with the highest outcome. */
    readonly saveIfBest?:
      | ((
          name: string,
          summary: EvaluationSummary,
          files: ReadonlyMap<string, Uint8Array>
        ) => Effect.Effect<void, RunStoreError>)
      | undefined
    /** Stores it whole or not at all, and then keeps only the last `keep`. */
    readonly saveCheckpoint: (checkpoint: Checkpoint, keep: number) => Effect.Effect<void, RunStoreError>
    /** Replaces any summary of the same name, and adds the episodes to the log. It may come before `begin`. */
    readonly recordEvaluation: (
      name: string,
      summary: EvaluationSummary,
      episodes?: ReadonlyArray<TrainedTrajectory>
    ) => Effect.Effect<void, RunStoreError>
    readonly evaluations: Effect.Effect<ReadonlyMap<string, EvaluationSummary>>
    /** For the evaluation of that name. A store without it is given all the episodes at the end, by `recordEvaluation`. */
    readonly episodeLog?: ((name: string) => Effect.Effect<EpisodeLog, RunStoreError>) | undefined
    /** Keeps the episodes of a held-out evaluation that follows so many steps, in place of those of any that is as late. */
    readonly recordHeldOut?:
      | ((name: string, step: number, episodes: ReadonlyArray<TrainedTrajectory>) => Effect.Effect<void, RunStoreError>)
      | undefined
    /** It is called from a logger, so it is synchronous and must not throw. */
    readonly recordDiagnostic?: ((diagnostic: Diagnostic) => void) | undefined
  }
>()("effect-grpo/RunStore") {}
