/** Episodes without updates. */
import {
  type Agent,
  type AgentError,
  Environment,
  type EnvironmentError,
  type EvaluationSummary,
  Progress,
  RunStore,
  type RunStoreError,
  type Trajectory
} from "@effect-grpo/core"
import { Array, Effect, Schema, type Scope } from "effect"
import { failIfAllFailed, isCompleted, playEpisode } from "./episode.ts"
import { countEndings, mean } from "./metrics.ts"
import { atLeast, playFields, resolve, withDefault } from "./settings.ts"
import { requireTasks } from "./tasks.ts"

const Settings = Schema.Struct({
  /** The summary's key in `eval.json`, such as "before" or "after". */
  name: Schema.NonEmptyString,
  episodesPerTask: withDefault(atLeast(1), 1),
  /** The most episodes open at once. It does not change the results. */
  concurrency: withDefault(atLeast(1), 64),
  ...playFields
})
export type Settings = typeof Settings.Encoded

export interface Result {
  readonly summary: EvaluationSummary
  /** In task and then episode order. */
  readonly trajectories: ReadonlyArray<Trajectory>
}

/** Training counts steps from 1, so an evaluation never draws a training step's random numbers. */
const step = 0

/** Plays every task and records the summary. One seed gives the same random numbers before and after training. */
export const run = Effect.fn("Evaluation.run")(function* (
  settings: Settings
): Effect.fn.Return<
  Result,
  AgentError | EnvironmentError | RunStoreError,
  Agent | Environment | RunStore | Scope.Scope
> {
  const { concurrency, episodesPerTask, name, ...playSettings } = yield* resolve(Settings, settings)
  const tasks = yield* requireTasks((yield* Environment).tasks)
  const episodes = tasks.flatMap((task, group) =>
    Array.makeBy(episodesPerTask, (episode) => playEpisode(task, { step, group, episode }, playSettings))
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

  const outcomes = trajectories.filter(isCompleted).map((trajectory) => trajectory.outcome)
  const summary = {
    outcome: mean(outcomes),
    episodes: outcomes.length,
    tasks: tasks.length,
    endings: countEndings(trajectories)
  }
  yield* (yield* RunStore).recordEvaluation(name, summary)
  return { summary, trajectories }
}, Effect.scoped)
