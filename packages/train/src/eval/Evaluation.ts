/** Episodes without updates. */
import {
  Agent,
  type AgentError,
  Environment,
  type EnvironmentError,
  type EvaluationSummary,
  type GroupPlan,
  Groups,
  type InputError,
  Learner,
  type PlayError,
  Progress,
  type RunRecord,
  RunStore,
  type RunStoreError,
  type Task,
  type Trajectory
} from "@effect-grpo/core"
import { Array, Effect, Option, Schema, Struct } from "effect"
import { failIfAllFailed, playEpisode } from "../rollout/episode.ts"
import * as Summary from "./summary.ts"
import { unshaped } from "../rollout/scored.ts"
import { atLeast, passThreshold, playFields, playSettingsOf, resolve, withDefault } from "../run/settings.ts"
import { requireTasks } from "../rollout/tasks.ts"

export { describe } from "./summary.ts"

const Settings = Schema.Struct({
  /** The summary's key in `eval.json`, such as "before" or "after". */
  name: Schema.NonEmptyString,
  /** Episodes of each task. */
  numGenerations: withDefault(atLeast(1), 8),
  /** The most episodes open at once. It does not change the results. */
  concurrency: withDefault(atLeast(1), 64),
  passThreshold,
  /** Adds the episodes to the run's `trajectories.jsonl`. Leave it off in a run that trains. */
  saveEpisodes: withDefault(Schema.Boolean, false),
  /** Writes the run's record first, for a run that only evaluates. */
  beginsRun: withDefault(Schema.Boolean, false),
  ...playFields
})
/** All but `name` have defaults. `docs/training.md` describes each. */
export type Settings = typeof Settings.Encoded

/** An evaluation with its episodes. */
export interface Result {
  readonly name: string
  readonly summary: EvaluationSummary
  /** In task and then episode order. */
  readonly trajectories: ReadonlyArray<Trajectory>
}

/** Training counts steps from 1, so an evaluation never draws a training step's random numbers. */
const step = 0

/** Checks settings at once, before a model is loaded, and fills in their defaults. */
export const validate = (settings: Settings): Effect.Effect<typeof Settings.Type, InputError> =>
  resolve(Settings, settings)

/** Who plays, and where. `play` gives a task's episodes, and calls `done` as they end. */
interface Player<E, R> {
  readonly tasks: Effect.Effect<ReadonlyArray<Task>, EnvironmentError>
  readonly record: Pick<RunRecord, "chat" | "environment"> & Pick<Agent["Service"], "model">
  readonly play: (
    plans: ReadonlyArray<GroupPlan>,
    concurrency: number,
    done: (episodes: number) => Effect.Effect<void>
  ) => Effect.Effect<ReadonlyArray<Trajectory>, E, R>
}

const evaluate = Effect.fn("Evaluation.run")(function* <E, R>(player: Player<E, R>, settings: Settings) {
  const resolved = yield* validate(settings)
  const { concurrency, numGenerations: size, name } = resolved
  const store = yield* RunStore
  if (resolved.beginsRun) {
    const { model, ...record } = player.record
    const local = Option.getOrUndefined(yield* Effect.serviceOption(Learner))?.info
    yield* store.begin({
      ...(model === undefined && local ? local : { model: model ?? "unknown", revision: null }),
      ...record,
      method: "eval",
      settings: Struct.omit(resolved, ["name", "beginsRun", "concurrency", "saveEpisodes"])
    })
  }
  const tasks = yield* requireTasks(player.tasks)
  const plans = tasks.map((task, group) => ({ step, group, task, size, settings: playSettingsOf(resolved) }))

  const work = { label: `Evaluation (${name})`, total: tasks.length * size, unit: "episodes" }
  const report = yield* (yield* Progress).track(work)
  let done = 0
  const trajectories = yield* player.play(plans, concurrency, (episodes) => report((done += episodes)))
  yield* failIfAllFailed(trajectories)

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
  const player: Player<AgentError, Agent | Environment> = {
    tasks,
    record: { model, chat, environment: description },
    play: (plans, concurrency, done) =>
      Effect.forEach(
        plans.flatMap(({ group, settings, size, task }) =>
          Array.makeBy(size, (episode) => playEpisode(task, { step, group, episode }, settings))
        ),
        Effect.tap(() => done(1)),
        { concurrency }
      )
  }
  return yield* evaluate(player, settings)
})

/** The same over any `Groups`, such as a cluster's. A task's episodes are one group. */
export const runOnGroups = Effect.fnUntraced(function* (
  settings: Settings
): Effect.fn.Return<Result, EnvironmentError | PlayError | RunStoreError, Groups | RunStore> {
  const groups = yield* Groups
  const player: Player<PlayError, never> = {
    tasks: groups.tasks,
    record: { chat: groups.chat, environment: groups.description },
    play: (plans, concurrency, done) =>
      Effect.forEach(plans, (plan) => Effect.tap(Effect.scoped(groups.play([plan])), () => done(plan.size)), {
        concurrency: Math.max(1, Math.floor(concurrency / plans[0]!.size))
      }).pipe(Effect.map((played) => played.flat().flatMap(({ trajectories }) => trajectories)))
  }
  return yield* evaluate(player, settings)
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
