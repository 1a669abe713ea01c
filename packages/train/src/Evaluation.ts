/** Episodes without updates. */
import {
  Agent,
  type AgentError,
  Environment,
  type EnvironmentError,
  type EvaluationSummary,
  type InputError,
  Learner,
  Progress,
  RunStore,
  type RunStoreError,
  type Trajectory
} from "@effect-grpo/core"
import { Array, Effect, Schema, type Scope, Struct } from "effect"
import { failIfAllFailed, playEpisode } from "./episode.ts"
import * as Summary from "./evaluation/summary.ts"
import { unshaped } from "./scored.ts"
import { atLeast, passThreshold, playFields, playSettingsOf, resolve, withDefault } from "./settings.ts"
import { requireTasks } from "./tasks.ts"

export { describe } from "./evaluation/summary.ts"

const Settings = Schema.Struct({
  /** The summary's key in `eval.json`, such as "before" or "after". */
  name: Schema.NonEmptyString,
  episodesPerTask: withDefault(atLeast(1), 1),
  /** The most episodes open at once. It does not change the results. */
  concurrency: withDefault(atLeast(1), 64),
  passThreshold,
  /** Adds the episodes to the run's `trajectories.jsonl`. Leave it off in a run that trains. */
  saveEpisodes: withDefault(Schema.Boolean, false),
  ...playFields
})
export type Settings = typeof Settings.Encoded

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

/** Records the model, the environment and the settings, for a run that only evaluates. */
export const begin = Effect.fnUntraced(function* (
  settings: Settings
): Effect.fn.Return<void, InputError | RunStoreError, Agent | Environment | Learner | RunStore> {
  yield* (yield* RunStore).begin({
    ...(yield* Learner).info,
    method: "eval",
    settings: Struct.omit(yield* validate(settings), ["name", "saveEpisodes"]),
    chat: (yield* Agent).chat,
    environment: (yield* Environment).description
  })
})

/** Plays every task and records the summary. One seed gives the same random numbers before and after training. */
export const run = Effect.fn("Evaluation.run")(function* (
  settings: Settings
): Effect.fn.Return<
  Result,
  AgentError | EnvironmentError | RunStoreError,
  Agent | Environment | RunStore | Scope.Scope
> {
  const resolved = yield* validate(settings)
  const { concurrency, episodesPerTask, name } = resolved
  const tasks = yield* requireTasks((yield* Environment).tasks)
  const episodes = tasks.flatMap((task, group) =>
    Array.makeBy(episodesPerTask, (episode) => playEpisode(task, { step, group, episode }, playSettingsOf(resolved)))
  )

  const report = yield* (yield* Progress).track({
    label: `Evaluation (${name})`,
    total: episodes.length,
    unit: "episodes"
  })
  let done = 0
  const trajectories = yield* Effect.forEach(episodes, (episode) => Effect.tap(episode, () => report(++done)), {
    concurrency
  })
  yield* failIfAllFailed(trajectories)

  const summary = Summary.summarise(trajectories, resolved.passThreshold)
  const saved = (resolved.saveEpisodes ? trajectories : []).map((trajectory, at) => ({
    ...unshaped(trajectory),
    group: Math.floor(at / episodesPerTask),
    advantage: 0
  }))
  yield* (yield* RunStore).recordEvaluation(name, summary, saved)
  return { name, summary, trajectories }
}, Effect.scoped)

/** Pairs two evaluations of one environment task by task, and records the comparison in the second's summary. */
export const compare = Effect.fnUntraced(function* (
  baseline: Result,
  result: Result
): Effect.fn.Return<Result, RunStoreError, RunStore> {
  const summary = Summary.compare(baseline.name, baseline.summary, result.summary)
  yield* (yield* RunStore).recordEvaluation(result.name, summary)
  return { ...result, summary }
})
