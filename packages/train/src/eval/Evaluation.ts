/** Episodes without updates. */
import {
  Agent,
  type AgentError,
  Environment,
  type EnvironmentError,
  type EvaluationSummary,
  Groups,
  type InputError,
  Learner,
  type PlayError,
  Progress,
  RunStore,
  type RunStoreError,
  type Trajectory
} from "@effect-grpo/core"
import { evalSettings } from "@effect-grpo/core/internal"
import { Effect, Option, Schema, Struct } from "effect"
import { isCompleted } from "../rollout/outcomes.ts"
import { unshaped } from "../rollout/scored.ts"
import { requireTasks } from "../rollout/tasks.ts"
import { resolve } from "../run/settings.ts"
import { byEpisode, byGroups, playEvaluation, type Player } from "./play.ts"
import * as Summary from "./summary.ts"

export { describe } from "./summary.ts"

const Settings = Schema.Struct({ ...evalSettings })
/** All but `name` have defaults. `docs/training.md` describes each. */
export type Settings = typeof Settings.Encoded

/** An evaluation with its episodes. */
export interface Result {
  readonly name: string
  readonly summary: EvaluationSummary
  /** In task and then episode order. */
  readonly trajectories: ReadonlyArray<Trajectory>
}

/** Checks settings at once, before a model is loaded, and fills in their defaults. */
export const validate = (settings: Settings): Effect.Effect<typeof Settings.Type, InputError> =>
  resolve(Settings, settings)

type Subject = Pick<Groups["Service"], "chat" | "description" | "tasks"> & Pick<Agent["Service"], "model">

const evaluate = Effect.fn("Evaluation.run")(function* <E, R>(player: Player<E, R>, on: Subject, settings: Settings) {
  const resolved = yield* validate(settings)
  const { concurrency, numGenerations: size, name } = resolved
  const store = yield* RunStore
  if (resolved.beginsRun) {
    const { chat, description: environment, model } = on
    const local = Option.getOrUndefined(yield* Effect.serviceOption(Learner))?.info
    yield* store.begin({
      ...(model === undefined && local ? local : { model: model ?? "unknown", revision: null }),
      chat,
      environment,
      method: "eval",
      settings: Struct.omit(resolved, ["name", "beginsRun", "concurrency", "saveEpisodes"])
    })
  }
  const tasks = yield* requireTasks(on.tasks)
  const work = { label: `Evaluation (${name})`, total: tasks.length * size, unit: "episodes" }
  const report = yield* (yield* Progress).track(work)
  const trajectories = yield* playEvaluation(player, tasks, { size, concurrency, report, settings: resolved })
  const [first] = trajectories
  if (first?.ending === "failed" && !trajectories.some(isCompleted)) return yield* first.error

  const summary = Summary.summarise(trajectories, resolved.passThreshold)
  const saved = (resolved.saveEpisodes ? trajectories : []).map((trajectory, at) => ({
    ...unshaped(trajectory),
    group: Math.floor(at / size),
    advantage: 0
  }))
  yield* store.recordEvaluation(name, summary, saved)
  return { name, summary, trajectories }
}, Effect.scoped)

/** Plays every task and records the summary. One seed gives the same random numbers before and after training. */
export const run = Effect.fnUntraced(function* (
  settings: Settings
): Effect.fn.Return<Result, AgentError | EnvironmentError | RunStoreError, Agent | Environment | RunStore> {
  const { description, tasks } = yield* Environment
  const { chat, model } = yield* Agent
  return yield* evaluate(byEpisode, { chat, description, model, tasks }, settings)
})

/** The same over any `Groups`, such as a cluster's. A task's episodes are one group. */
export const runOnGroups = Effect.fnUntraced(function* (
  settings: Settings
): Effect.fn.Return<Result, EnvironmentError | PlayError | RunStoreError, Groups | RunStore> {
  const groups = yield* Groups
  return yield* evaluate(byGroups(groups, 1), groups, settings)
})

/** Pairs two evaluations of one environment task by task, and records the comparison in the second's summary. */
export const compare = Effect.fnUntraced(function* (
  baseline: Result,
  result: Result
): Effect.fn.Return<Result, RunStoreError, RunStore> {
  const summary = Summary.compare(baseline.name, baseline.summary, result.summary)
  yield* (yield* RunStore).recordEvaluation(result.name, summary)
  return { ...result, summary }
})
