import { EnvironmentError, type StepResult } from "@effect-grpo/core"
import { Stream } from "effect"
import { isCompleted } from "../rollout/outcomes.ts"

/**
 * Fails after `limit` steps in a row in which every episode failed, and at the end of a run that had no other kind.
 * The last of them is stored and emitted first, so the adapter is saved.
 */
export const stopOnOutage = <E, R>(
  steps: Stream.Stream<StepResult, E, R>,
  limit: number,
  maxSteps: number
): Stream.Stream<StepResult, E | EnvironmentError, R> =>
  Stream.suspend(() => {
    let failedSteps = 0
    return Stream.flatMap(steps, (result): Stream.Stream<StepResult, EnvironmentError> => {
      const { step, trajectories } = result
      const [first] = trajectories
      if (first === undefined) return Stream.succeed(result)
      failedSteps = trajectories.some(isCompleted) ? 0 : failedSteps + 1
      if (first.ending !== "failed" || failedSteps < Math.min(limit, maxSteps)) return Stream.succeed(result)
      const span = failedSteps === 1 ? `step ${step}` : `steps ${step - failedSteps + 1} to ${step}`
      const error = new EnvironmentError({
        reason: "Outage",
        message: `Every episode of ${span} failed, so training stopped with its adapter saved. ${first.error.message}`,
        remedy: first.error.remedy
      })
      return Stream.concat(Stream.succeed(result), Stream.fail(error))
    })
  })
