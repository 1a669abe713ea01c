/** Evaluation during training. */
import {
  type ComputeError,
  type EvaluationSummary,
  Groups,
  Learner,
  type PlayError,
  RunStore,
  type RunStoreError,
  type TrainedTrajectory
} from "@effect-grpo/core"
import { Effect } from "effect"
import { byGroups, type Place, playEvaluation } from "../eval/play.ts"
import { compare, describe, summarise } from "../eval/summary.ts"
import { isCompleted } from "../rollout/outcomes.ts"
import type { Resolved } from "./settings.ts"
import type { TaskSets } from "./taskSets.ts"

/** The name of the evaluation that follows so many steps, if one does. */
export const evaluationAfter = (steps: number, tasks: TaskSets, settings: Resolved): string | undefined => {
  if (tasks.heldOut.length === 0) return undefined
  if (steps === 0) return "before"
  if (steps === settings.maxSteps) return "after"
  return settings.evalSteps !== null && steps % settings.evalSteps === 0 ? `step-${steps}` : undefined
}

/** It runs only if it is due and the store lacks it, as when a run was killed between a step and its evaluation. */
export const evaluateHeldOut = Effect.fnUntraced(function* (
  step: number,
  tasks: TaskSets,
  settings: Resolved
): Effect.fn.Return<
  ReadonlyArray<EvaluationSummary>,
  ComputeError | PlayError | RunStoreError,
  Groups | Learner | RunStore
> {
  const name = evaluationAfter(step, tasks, settings)
  if (name === undefined) return []
  const store = yield* RunStore
  const recorded = yield* store.evaluations
  if (recorded.has(name) && (recorded.get(name)!.step ?? step) === step) return []

  // No more episodes are open at once than in a step, unless one task has more.
  const size = settings.numGenerationsEval ?? settings.numGenerations
  const together = Math.max(1, Math.floor((settings.numGenerations * settings.tasksPerStep) / size))
  const options = { size, heldOut: tasks.isApart, concurrency: together * size, settings }
  const episodes: Array<TrainedTrajectory & Place> = []
  const playing = playEvaluation(byGroups(yield* Groups, together), tasks.heldOut, {
    ...options,
    onEpisode: (trajectory, place) =>
      Effect.sync(() => store.recordHeldOut && episodes.push({ ...trajectory, ...place, advantage: 0 }))
  })
  const trajectories = yield* Effect.withSpan(playing, "Trainer.evaluate")
  if (store.recordHeldOut) yield* store.recordHeldOut(name, step, episodes)
  if (!trajectories.some(isCompleted)) {
    yield* Effect.logWarning(`Every episode of the evaluation "${name}" failed. Training goes on.`)
    return []
  }
  const own = { ...summarise(trajectories, settings.passThreshold), step }
  const before = recorded.get("before")
  const summary = before && step > 0 ? compare("before", before, own) : own
  if (store.saveIfBest) yield* store.saveIfBest(name, summary, yield* (yield* Learner).adapterFiles)
  yield* store.recordEvaluation(name, summary)
  yield* Effect.logInfo(describe(name, summary))
  return [summary]
})
