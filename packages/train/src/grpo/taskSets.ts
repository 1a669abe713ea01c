/** Which tasks a run trains on, and which it only evaluates on. */
import { type EnvironmentError, type Groups, InputError, type Task } from "@effect-grpo/core"
import { Effect } from "effect"
import { holdOut } from "../data/holdout.ts"
import { requireTasks } from "../rollout/tasks.ts"
import { taskDigest } from "../run/digests.ts"
import { defaultEpochs } from "../run/settings.ts"
import type { Settings } from "./settings.ts"
import { byEnvironment } from "./taskOrder.ts"

export interface TaskSets {
  readonly training: ReadonlyArray<Task>
  readonly heldOut: ReadonlyArray<Task>
  /** The held-out tasks come from an environment of their own. */
  readonly isApart: boolean
}

export const chooseTasks = Effect.fnUntraced(function* (
  groups: Pick<Groups["Service"], "heldOutTasks" | "tasks">,
  { evalHoldout, evalSteps, seed }: typeof Settings.Type
): Effect.fn.Return<TaskSets, EnvironmentError | InputError> {
  const tasks = yield* requireTasks(groups.tasks)
  const remedy = "Give either other tasks (HeldOut, --eval-split, --eval-tasks) or evalHoldout (--eval-holdout)."
  if (groups.heldOutTasks) {
    if (evalHoldout !== null) return yield* new InputError({ message: "There are two sets of held-out tasks.", remedy })
    return { training: tasks, heldOut: yield* requireTasks(groups.heldOutTasks), isApart: true }
  }
  if (evalHoldout === null) {
    if (evalSteps === null) return { training: tasks, heldOut: [], isApart: false }
    return yield* new InputError({ message: "evalSteps is set, but no tasks are held out.", remedy })
  }
  const parts = yield* Effect.forEach(byEnvironment(tasks), (own) => holdOut(own, "tasks", evalHoldout, seed))
  return {
    training: parts.flatMap(({ training }) => training),
    heldOut: parts.flatMap(({ heldOut }) => heldOut),
    isApart: false
  }
})

export const digestOf = ({ heldOut, training }: TaskSets): string => taskDigest([...training, null, ...heldOut])

export const stepsFor = (
  { training }: TaskSets,
  { maxSteps, numIterations, tasksPerStep }: typeof Settings.Type
): number => maxSteps ?? Math.ceil((defaultEpochs * training.length) / tasksPerStep) * numIterations
