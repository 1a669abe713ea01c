import { ComputeError, type StepResult } from "@effect-grpo/core"
import { Effect } from "effect"

/** Status 0 means that every update was made. A program reads the same metric from its last step. */
export const failIfUpdatesSkipped = (last: StepResult | undefined): Effect.Effect<void, ComputeError> => {
  const skipped = last?.metrics.skipped_updates ?? 0
  if (last === undefined || skipped === 0) return Effect.void
  return Effect.fail(
    new ComputeError({
      reason: "Internal",
      message: `${skipped} of the run's ${last.step} updates were skipped, since their gradients were not finite. The adapter has the others.`,
      remedy: "Lower --learning-rate, and check that the rewards are of an ordinary size."
    })
  )
}
