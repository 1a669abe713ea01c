/** A `RunStore` in memory. */
import {
  type Checkpoint,
  type EvaluationSummary,
  type RunRecord,
  RunStore,
  RunStoreError,
  type StepResult
} from "@effect-grpo/core"
import { Context, Effect, type Layer } from "effect"
import type { Calls } from "./Calls.ts"
import { type Script, scripted } from "./script.ts"

/** How the run begins. */
export interface Options<E = never> extends Script<RunStore["Service"], E> {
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

/** Like a folder, it takes one run. */
export const layer = <E = never>({ resume, ...script }: Options<E> = {}): Layer.Layer<RunStore | Contents | Calls, E> =>
  scripted("RunStore", script, (observe) => {
    const contents = Contents.of({ run: undefined, steps: [], adapters: [], checkpoints: [], evaluations: new Map() })

    return Context.make(
      RunStore,
      observe<RunStore["Service"]>({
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
        recordStep: (result) => Effect.sync(() => void contents.steps.push(result)),
        saveAdapter: (files) => Effect.sync(() => void contents.adapters.push(files)),
        saveCheckpoint: (checkpoint) => Effect.sync(() => void contents.checkpoints.push(checkpoint)),
        evaluations: Effect.sync(() => new Map(contents.evaluations)),
        recordEvaluation: (name, summary) => Effect.sync(() => void contents.evaluations.set(name, summary))
      })
    ).pipe(Context.add(Contents, contents))
  })
