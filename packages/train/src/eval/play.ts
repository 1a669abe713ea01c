/** The one loop that plays an evaluation: alone or during training, in this process or on any `Groups`. */
import type {
  Agent,
  AgentError,
  Environment,
  GroupPlan,
  Groups,
  PlayError,
  PlaySettings,
  Task,
  Trajectory
} from "@effect-grpo/core"
import { playSettingsOf } from "@effect-grpo/core/internal"
import { Array, Effect } from "effect"
import { playEpisode } from "../rollout/episode.ts"

/** Cuts the plans into jobs that each play some episodes, in order. */
export type Player<E, R = never> = (
  plans: ReadonlyArray<GroupPlan>
) => ReadonlyArray<{ readonly episodes: number; readonly play: Effect.Effect<ReadonlyArray<Trajectory>, E, R> }>

export const byEpisode: Player<AgentError, Agent | Environment> = (plans) =>
  plans.flatMap(({ group, settings, size, step, task }) =>
    Array.makeBy(size, (episode) => ({
      episodes: 1,
      play: Effect.map(playEpisode(task, { step, group, episode }, settings), Array.of)
    }))
  )

export const byGroups =
  (groups: Groups["Service"], perJob: number): Player<PlayError> =>
  (plans) =>
    Array.chunksOf(plans, perJob).map((some) => ({
      episodes: some.length * some[0].size,
      play: Effect.scoped(Effect.suspend(() => groups.play(some))).pipe(
        Effect.map((played) => played.flatMap(({ trajectories }) => trajectories))
      )
    }))

interface Options extends Pick<GroupPlan, "heldOut" | "size"> {
  readonly settings: PlaySettings
  /** The most episodes open at once, unless one job has more. */
  readonly concurrency: number
  /** Is told how many episodes have ended. */
  readonly report?: (episodes: number) => Effect.Effect<void>
}

/** In task and then episode order. Every evaluation of a seed has the same random numbers. */
export const playEvaluation = Effect.fnUntraced(function* <E, R>(
  player: Player<E, R>,
  tasks: ReadonlyArray<Task>,
  { concurrency, report = () => Effect.void, settings, ...common }: Options
): Effect.fn.Return<ReadonlyArray<Trajectory>, E, R> {
  const plan = { ...common, step: 0, evaluation: true, settings: playSettingsOf(settings) }
  const jobs = player(tasks.map((task, group) => ({ ...plan, group, task })))
  let ended = 0
  const plays = jobs.map(({ episodes, play }) => Effect.tap(play, () => report((ended += episodes))))
  const played = yield* Effect.all(plays, { concurrency: Math.max(1, Math.floor(concurrency / jobs[0]!.episodes)) })
  return played.flat()
})
