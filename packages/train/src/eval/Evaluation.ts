/** Episodes without updates. */
import {
  Agent,
  type AgentError,
  Environment,
  EnvironmentError,
  type EvaluationSummary,
  Groups,
  type InputError,
  Learner,
  type PlayError,
  Progress,
  Reward,
  RunStore,
  type RunStoreError,
  type ScoredTrajectory,
  type Task,
  type Trajectory
} from "@effect-grpo/core"
import { evalSettings, sha256 } from "@effect-grpo/core/internal"
import { Effect, Equal, Option, Schema, Struct } from "effect"
import { makeEpisodeWarnings } from "../rollout/episodeWarnings.ts"
import { makeMonitor } from "../rollout/monitor.ts"
import { isCompleted, promptErrorOf } from "../rollout/outcomes.ts"
import { requireTasks } from "../rollout/tasks.ts"
import { withDiagnostics } from "../run/diagnostics.ts"
import { modelDigests, taskDigest } from "../run/digests.ts"
import { resolve } from "../run/settings.ts"
import { byEpisode, byGroups, type Place, playEvaluation, type Player } from "./play.ts"
import * as Summary from "./summary.ts"

export { describe } from "./summary.ts"

const Settings = Schema.Struct({ ...evalSettings })
/** All but `name` have defaults. `docs/training.md` describes each. */
export type Settings = typeof Settings.Encoded

/** An evaluation with its episodes. */
export interface Result {
  readonly name: string
  readonly summary: EvaluationSummary
  /** In task and then episode order. None with `keepEpisodes: false`, and after a resume only those played since. */
  readonly trajectories: ReadonlyArray<Trajectory>
}

/** Checks settings at once, before a model is loaded, and fills in their defaults. */
export const validate = (settings: Settings): Effect.Effect<typeof Settings.Type, InputError> =>
  resolve(Settings, settings)

type Subject = Pick<Groups["Service"], "chat" | "description" | "rewards" | "tasks"> & Pick<Agent["Service"], "model">

/** An evaluation has no checkpoint to hold its adapter, so a resumed one must be given the same. */
const describeLearner = Effect.fnUntraced(function* (learner: Learner["Service"]) {
  const files = learner.info.lora.from === null ? undefined : yield* learner.adapterFiles
  const adapter = files ? sha256(files.get("adapter_model.safetensors") ?? "") : "none"
  return { ...learner.info, digests: { ...(yield* modelDigests(learner)), adapter } }
})

const begin = Effect.fnUntraced(function* (on: Subject, tasks: ReadonlyArray<Task>, settings: typeof Settings.Type) {
  const { chat, description: environment, model } = on
  const learner = model === undefined ? Option.getOrUndefined(yield* Effect.serviceOption(Learner)) : undefined
  yield* (yield* RunStore).begin({
    ...(learner ? yield* describeLearner(learner) : { model: model ?? "unknown", revision: null }),
    chat,
    environment,
    rewards: Equal.equals(on.rewards, { outcome: 1 }) ? undefined : on.rewards,
    method: "eval",
    settings: Struct.omit(settings, ["name", "beginsRun", "concurrency", "keepEpisodes", "saveEpisodes"]),
    data: taskDigest(tasks)
  })
})

const evaluate = Effect.fn("Evaluation.run")(
  function* <E, R>(player: Player<E, R>, on: Subject, settings: Settings) {
    const resolved = yield* validate(settings)
    const { concurrency, keepEpisodes = true, name, numGenerations: size, saveEpisodes } = resolved
    const store = yield* RunStore
    const tasks = yield* requireTasks(on.tasks)
    if (resolved.beginsRun) yield* begin(on, tasks, resolved)
    const log = saveEpisodes && store.episodeLog ? yield* store.episodeLog(name) : undefined
    const savesAtTheEnd = saveEpisodes && !log
    const warnOfEpisodes = yield* makeEpisodeWarnings(resolved)
    let done = log?.earlier.filter(({ ending }) => ending !== "failed").length ?? 0
    const report = yield* (yield* Progress).track({
      label: `Evaluation (${name})`,
      total: tasks.length * size,
      unit: "episodes",
      concurrent: { atOnce: concurrency, doneBefore: done }
    })

    if (done > 0) yield* Effect.logInfo(`Resuming the evaluation "${name}" after ${done} episodes.`)
    const held: Array<Place & { readonly trajectory: ScoredTrajectory }> = []
    const ended = yield* playEvaluation(player, tasks, {
      size,
      concurrency,
      settings: resolved,
      earlier: log?.earlier,
      onEpisode: Effect.fnUntraced(function* (trajectory, place, count) {
        if (keepEpisodes || savesAtTheEnd) held.push({ ...place, trajectory })
        if (log) yield* log.append({ ...trajectory, ...place, advantage: 0 })
        yield* warnOfEpisodes([trajectory])
        yield* report((done = Math.max(done, count)))
      })
    }).pipe(makeMonitor((remark) => report(done, remark)))
    const [first] = ended
    if (first?.ending === "failed" && !ended.some(isCompleted)) return yield* promptErrorOf(ended) ?? first.error

    held.sort((one, other) => one.group - other.group || one.episode - other.episode)
    const summary = Summary.summarise(ended, resolved.passThreshold)
    const unsaved = (savesAtTheEnd ? held : []).map(({ group, trajectory }) => ({
      ...trajectory,
      group,
      advantage: 0
    }))
    yield* store.recordEvaluation(name, summary, unsaved)
    return { name, summary, trajectories: keepEpisodes ? held.map(({ trajectory }) => trajectory) : [] }
  },
  Effect.scoped,
  withDiagnostics
)

/**
 * Plays every task and records the summary, with the reward of any `Reward` that is provided. One seed gives the same
 * random numbers before and after training.
 */
export const run = Effect.fnUntraced(function* (
  settings: Settings
): Effect.fn.Return<Result, AgentError | EnvironmentError | RunStoreError, Agent | Environment | RunStore> {
  const { description, tasks } = yield* Environment
  const { chat, model } = yield* Agent
  const reward = Option.getOrUndefined(yield* Effect.serviceOption(Reward))
  const on = { chat, description, model, rewards: reward?.weights, tasks }
  // A new kind of error would break programs that handle each.
  return yield* Effect.catchTag(evaluate(byEpisode(reward), on, settings), "RewardError", ({ message, remedy }) =>
    Effect.fail(new EnvironmentError({ reason: "NotScorable", message, remedy }))
  )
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
