/**
 * Which tasks a step plays. Others take the place of a task that does not fit, of a try in which every episode failed
 * and, with dynamic sampling, of groups that cannot teach anything.
 */
import {
  EnvironmentError,
  type FailedTrajectory,
  type Group,
  type GroupPlan,
  Groups,
  type PlayError,
  type TrainedTrajectory
} from "@effect-grpo/core"
import { playSettingsOf } from "@effect-grpo/core/internal"
import { Effect, Exit, Scope } from "effect"
import { makeEpisodeWarnings } from "../rollout/episodeWarnings.ts"
import { hasMixedOutcomes, isCompleted, promptErrorOf } from "../rollout/outcomes.ts"
import { timed } from "../run/update.ts"
import { evaluationAfter } from "./heldOut.ts"
import type { Lookahead } from "./lookahead.ts"
import type { Resolved } from "./settings.ts"
import { taskOrder } from "./taskOrder.ts"
import type { TaskSets } from "./taskSets.ts"

export interface Rollout {
  /** How many tasks it took, those that were left out included. */
  readonly taken: number
  readonly played: ReadonlyArray<Group>
  /** Those that the gradient takes. */
  readonly kept: ReadonlyArray<Group>
  readonly seconds: number
  /** The groups are valid until this runs, or the run ends. */
  readonly release: Effect.Effect<void>
}

/** `position` is how many tasks the run has taken before the step. */
export interface Rollouts {
  readonly tasksPerEpoch: number
  readonly forStep: (step: number, position: number) => Effect.Effect<Rollout, EnvironmentError | PlayError>
  /** Lets the step's sessions open ahead of it, unless an evaluation or the run's end comes first. */
  readonly prefetch: (step: number, position: number) => Effect.Effect<void>
}

const outage = (step: number, tries: number, { error }: FailedTrajectory): EnvironmentError =>
  new EnvironmentError({
    reason: "Outage",
    message: `Every episode of step ${step} failed, in ${tries === 1 ? "its 1 try" : `all ${tries} tries`} (--max-failed-steps), so training stopped before it. ${error.message}`,
    remedy: error.remedy
  })

export const makeRollouts = Effect.fnUntraced(function* (
  tasks: TaskSets,
  settings: Resolved,
  lookahead: Lookahead
): Effect.fn.Return<Rollouts, never, Groups | Scope.Scope> {
  const { dynamicSampling, maxFailedSteps, maxSamplingRounds, numGenerations: size, tasksPerStep } = settings
  const groups = yield* Groups
  const run = yield* Effect.scope
  const warnOfEpisodes = yield* makeEpisodeWarnings(settings)
  const tasksAt = taskOrder(tasks.training, settings.seed)
  const usable = new Set(tasks.training.map(({ index }) => index))

  // A task that is left out keeps its number, so a resumed run, which has to find it out again, draws the same tokens.
  const plans = (step: number, position: number, first = 0, count = tasksPerStep): Effect.Effect<Array<GroupPlan>> =>
    Effect.map(tasksAt(position + first, count), (chosen) =>
      chosen
        .map((task, at) => ({ step, group: first + at, task, size, settings: playSettingsOf(settings) }))
        .filter(({ task }) => usable.has(task.index))
    )

  const sampleGroups = Effect.fnUntraced(function* (step: number, position: number) {
    let taken = 0
    const playNext = Effect.fnUntraced(function* (count: number) {
      const fresh: Array<Group> = []
      while (fresh.length < count) {
        const next = yield* plans(step, position, taken, count - fresh.length)
        taken += count - fresh.length
        for (const group of next.length > 0 ? yield* groups.play(next) : []) {
          const promptError = promptErrorOf(group.trajectories)
          if (!promptError) fresh.push(group)
          else if (usable.delete(group.task.index) && usable.size === 0) return yield* promptError
        }
      }
      return fresh
    })

    const played: Array<Group> = []
    const kept: Array<Group> = []
    for (let wanted = tasksPerStep, round = 0, failedTries = 0; wanted > 0 && round < maxSamplingRounds;) {
      const fresh = yield* playNext(wanted)
      const useful = fresh.filter(({ trajectories }) => !dynamicSampling || hasMixedOutcomes(trajectories))
      const episodes = fresh.flatMap(({ trajectories }) => trajectories)
      played.push(...fresh)
      kept.push(...useful)
      yield* warnOfEpisodes(episodes)
      if (wanted < tasksPerStep || episodes.some(isCompleted))
        [wanted, round, failedTries] = [wanted - useful.length, round + 1, 0]
      else if (++failedTries === maxFailedSteps)
        return yield* outage(step, failedTries, episodes[0] as FailedTrajectory)
      else yield* Effect.logWarning(`Every episode of step ${step} failed, so it is tried again with the next tasks.`)
    }
    return { taken, played, kept }
  })

  return {
    tasksPerEpoch: tasks.training.length,
    forStep: Effect.fnUntraced(function* (step, position) {
      const scope = yield* Scope.fork(run)
      const [seconds, sampled] = yield* timed(Scope.provide(sampleGroups(step, position), scope))
      return { ...sampled, seconds, release: Scope.close(scope, Exit.void) }
    }),
    prefetch: (step, position) =>
      step > settings.maxSteps || evaluationAfter(step - 1, tasks, settings)
        ? Effect.void
        : Effect.flatMap(plans(step, position), (next) => lookahead.announce(step, next))
  }
})

/** Every episode that was played. `advantages` are those of the kept groups. */
export const withAdvantages = (
  { kept, played }: Rollout,
  advantages: ReadonlyArray<ReadonlyArray<number>>
): ReadonlyArray<TrainedTrajectory> =>
  played.flatMap((group) => {
    const own = advantages[kept.indexOf(group)]
    return group.trajectories.map((trajectory, episode) => ({
      ...trajectory,
      group: group.group,
      advantage: own?.[episode] ?? 0,
      ...(!own && { dropped: true })
    }))
  })
