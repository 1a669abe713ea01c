/** A `RunStore` in memory. */
import {
  type Checkpoint,
  type EvaluationSummary,
  type RunRecord,
  RunStore,
  RunStoreError,
  type StepResult
} from "@effect-grpo/core"
import { Context, Effect, Layer } from "effect"

export interface Options {
  /** Runs before each step is recorded, to delay or fail it. */
  readonly beforeStep?: (result: StepResult) => Effect.Effect<void, RunStoreError>
  /** The run resumes from here, whatever its settings. */
  readonly resume?: Checkpoint
}

/** What has been stored. */
export class Contents extends Context.Service<
  Contents,
  {
    run: RunRecord | undefined
    readonly steps: Array<StepResult>
    /** Every adapter that was saved, the latest last. */
    readonly adapters: Array<ReadonlyMap<string, Uint8Array>>
    /** Every checkpoint, likewise. */
    readonly checkpoints: Array<Checkpoint>
    readonly evaluations: Map<string, EvaluationSummary>
  }
>()("effect-grpo/testing/MockRunStore/Contents") {}

export const layer = ({ beforeStep = () => Effect.void, resume }: Options = {}): Layer.Layer<RunStore | Contents> =>
  Layer.syncContext(() => {
    const contents = Contents.of({ run: undefined, steps: [], adapters: [], checkpoints: [], evaluations: new Map() })

    return Context.make(RunStore, {
      begin: Effect.fnUntraced(function* (run) {
        if (contents.run !== undefined) {
          return yield* new RunStoreError({
            reason: "Exists",
            message: "The store already holds a run.",
            remedy: "Give each run a store of its own."
          })
        }
        contents.run = run
        return resume
      }),
      recordStep: (result) => Effect.map(beforeStep(result), () => void contents.steps.push(result)),
      saveAdapter: (files) => Effect.sync(() => void contents.adapters.push(files)),
      saveCheckpoint: (checkpoint) => Effect.sync(() => void contents.checkpoints.push(checkpoint)),
      evaluations: Effect.sync(() => new Map(contents.evaluations)),
      recordEvaluation: (name, summary) => Effect.sync(() => void contents.evaluations.set(name, summary))
    }).pipe(Context.add(Contents, contents))
  })
