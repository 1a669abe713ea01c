/** The one loop that plays an evaluation: alone or during training, in this process or on any `Groups`. */
import type {
  Agent,
  AgentError,
  Environment,
  EvaluatedEpisode,
  GroupPlan,
  Groups,
  PlayError,
  PlaySettings,
  Reward,
  RewardError,
  ScoredTrajectory,
  Task
} from "@effect-grpo/core"
import { playSettingsOf } from "@effect-grpo/core/internal"
import { Array, Effect, Struct } from "effect"
import type { Ended } from "../rollout/outcomes.ts"
import { playScored } from "../rollout/scored.ts"

/** An episode's task's place among the tasks, and its own in the group. */
export type Place = Pick<EvaluatedEpisode, "episode" | "group">

interface Job<E, R> {
  readonly places: ReadonlyArray<Place>
  /** Gives an episode for each place. */
  readonly play: () => Effect.Effect<ReadonlyArray<ScoredTrajectory>, E, R>
}

/** Cuts the plans into jobs, in order. */
export type Player<E, R = never> = (plans: ReadonlyArray<GroupPlan>) => ReadonlyArray<Job<E, R>>

const placesOf = ({ group, size }: GroupPlan): ReadonlyArray<Place> =>
  Array.makeBy(size, (episode) => ({ group, episode }))

/** One at a time, unless the reward compares a group's. */
export const byEpisode =
  (reward: Reward["Service"] | undefined): Player<AgentError | RewardError, Agent | Environment> =>
  (plans) =>
    plans.flatMap((plan) =>
      Array.chunksOf(placesOf(plan), reward?.scoreGroup ? plan.size : 1).map((places) => ({
        places,
        play: () =>
          playScored(
            reward,
            plan,
            places.map(({ episode }) => episode)
          )
      }))
    )

export const byGroups =
  (groups: Groups["Service"], perJob: number): Player<PlayError> =>
  (plans) =>
    Array.chunksOf(plans, perJob).map((some) => ({
      places: some.flatMap(placesOf),
      play: () =>
        Effect.map(Effect.scoped(groups.play(some)), (played) => played.flatMap(({ trajectories }) => trajectories))
    }))

interface Options<E> extends Pick<GroupPlan, "heldOut" | "size"> {
  readonly settings: PlaySettings
  /** The most episodes open at once, unless one job has more. */
  readonly concurrency: number
  /** Those that did not fail are not played again. */
  readonly earlier?: ReadonlyArray<EvaluatedEpisode> | undefined
  /** Is given each episode as it ends, and how many have. */
  readonly onEpisode?: (trajectory: ScoredTrajectory, place: Place, ended: number) => Effect.Effect<void, E>
}

/** In task and then episode order. Every evaluation of a seed has the same random numbers. */
export const playEvaluation = Effect.fnUntraced(function* <E, R, E2 = never>(
  player: Player<E, R>,
  tasks: ReadonlyArray<Task>,
  { concurrency, earlier = [], onEpisode = () => Effect.void, settings, ...common }: Options<E2>
): Effect.fn.Return<ReadonlyArray<Ended>, E | E2, R> {
  const indexOf = ({ episode, group }: Place): number => group * common.size + episode
  const ended = new Map<number, Ended>()
  for (const { ending, outcome, reward, rewards, ...place } of earlier) {
    const task = tasks[place.group]
    if (task && ending !== "failed" && outcome !== null)
      ended.set(indexOf(place), { task, ending, outcome, reward, rewards })
  }

  // Uninterruptible, so that no episode that has ended is lost.
  const keep = Effect.fnUntraced(function* (
    places: ReadonlyArray<Place>,
    trajectories: ReadonlyArray<ScoredTrajectory>
  ) {
    for (const [place, trajectory] of Array.zip(places, trajectories)) {
      if (ended.has(indexOf(place))) continue
      ended.set(
        indexOf(place),
        Struct.pick(trajectory as never, [
          "task",
          "ending",
          "outcome",
          "reward",
          "rewards",
          "error",
          "promptError"
        ]) as Ended
      )
      yield* onEpisode(trajectory, place, ended.size)
    }
  }, Effect.uninterruptible)

  const plan = { ...common, step: 0, evaluation: true, settings: playSettingsOf(settings) }
  const jobs = player(tasks.map((task, group) => ({ ...plan, group, task })))
  yield* Effect.forEach(
    jobs.filter(({ places }) => !places.every((place) => ended.has(indexOf(place)))),
    ({ places, play }) => Effect.flatMap(play(), (trajectories) => keep(places, trajectories)),
    { concurrency: Math.max(1, Math.floor(concurrency / jobs[0]!.places.length)), discard: true }
  )
  return Array.makeBy(ended.size, (index) => ended.get(index)!)
})
