import { Context, Effect, type Scope } from "effect"

/** Something long that can be counted. */
export interface Work {
  readonly label: string
  readonly total: number
  /** A plural noun, such as "steps". "bytes" is shown with a prefix. */
  readonly unit: string
  /** For pieces that run side by side, and so end in bursts: how many at once, and how many were done before the start. */
  readonly concurrent?: { readonly atOnce: number; readonly doneBefore: number }
}

/** Shows how far long work has come. */
export interface ProgressReporter {
  /**
   * Shows the work until the scope closes. The result reports how much is done in all, with an optional remark. The
   * same amount comes again when only the remark changes, so its calls do not count the work.
   */
  readonly track: (
    work: Work
  ) => Effect.Effect<(done: number, remark?: string) => Effect.Effect<void>, never, Scope.Scope>
}

/** Where long work reports to. By default, nowhere. */
export const Progress: Context.Reference<ProgressReporter> = Context.Reference<ProgressReporter>(
  "effect-grpo/Progress",
  { defaultValue: () => ({ track: () => Effect.succeed(() => Effect.void) }) }
)
