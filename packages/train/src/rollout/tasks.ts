import { type EnvironmentError, InputError, type Task } from "@effect-grpo/core"
import { Effect } from "effect"

export const requireTasks = (
  tasks: Effect.Effect<ReadonlyArray<Task>, EnvironmentError>
): Effect.Effect<ReadonlyArray<Task>, EnvironmentError | InputError> =>
  Effect.filterOrFail(
    tasks,
    (listed) => listed.length > 0,
    () => new InputError({ message: "The environment has no tasks.", remedy: "Choose a split that has some." })
  )
