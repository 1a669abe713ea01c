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
  type Task,
  type TrainedTrajectory
} from "@effect-grpo/core"
import { playSettingsOf } from "@effect-grpo/core/internal"
import { Effect, Exit, Scope } from "effect"
import { makeEpisodeWarnings } from "../rollout/episodeWarnings.ts"
import { hasMixedOutcomes, isCompleted, promptErrorOf } from "../rollout/outcomes.ts"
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
  /** The groups are valid until this runs, or the run ends. */
  readonly release: Effect.Effect<void>
}

type Played = Effect.Effect<Rollout, EnvironmentError | PlayError>

/** Is told of each group that the gradient will take, as it ends. */
type OnGroup = ((group: Group) => Effect.Effect<void>) | undefined

/** `position` is how many tasks the run has taken before the step. */
export interface Rollouts {
  readonly tasksPerEpoch: number
  readonly forStep: (step: number, position: number, onGroup: OnGroup) => Played
  /** Lets the step's sessions open ahead of it, unless an evaluation or the run's end comes first. */
  readonly prefetch: (step: number, position: number) => Effect.Effect<void>
}

export interface Player extends Rollouts {
  /** For a step that begins before those ahead of it have ended. */
  readonly playAhead: (step: number, onGroup: OnGroup) => Played
}

/** A step's tasks: so many, after the first so many. */
type TaskSupply = (first: number, count: number) => Effect.Effect<ReadonlyArray<Task>>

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
): Effect.fn.Return<Player, never, Groups | Scope.Scope> {
  const { dynamicSampling, maxFailedSteps, maxSamplingRounds, numGenerations: size, tasksPerStep } = settings
  const groups = yield* Groups
  const run = yield* Effect.scope
  const warnOfEpisodes = yield* makeEpisodeWarnings(settings)
  const tasksAt = taskOrder(tasks.training, settings.seed)
  const sparesAt = taskOrder(tasks.training, settings.seed + 2 ** 32)
  const usable = new Set(tasks.training.map(({ index }) => index))
  let lastPromptError: ReturnType<typeof promptErrorOf>

  const fromPosition =
    (position: number): TaskSupply =>
    (first, count) =>
      tasksAt(position + first, count)

  // How many the steps ahead will replace is not known yet, so replacements come from an order of their own.
  const fromStep = (step: number): TaskSupply => {
    const position = ((step - 1) / settings.numIterations) * tasksPerStep
    return (first, count) =>
      first === 0 ? tasksAt(position, count) : sparesAt(position * maxSamplingRounds + first, count)
  }

  const isUseful = ({ trajectories }: Group): boolean => !dynamicSampling || hasMixedOutcomes(trajectories)

  // A task that is left out keeps its number, so a resumed run, which has to find it out again, draws the same tokens.
  const plans = (step: number, supply: TaskSupply, first = 0, count = tasksPerStep): Effect.Effect<Array<GroupPlan>> =>
    Effect.map(supply(first, count), (chosen) =>
      chosen
        .map((task, at) => ({ step, group: first + at, task, size, settings: playSettingsOf(settings) }))
        .filter(({ task }) => usable.has(task.index))
    )

  const sampleGroups = Effect.fnUntraced(function* (step: number, supply: TaskSupply, onGroup: OnGroup) {
    const play = (next: ReadonlyArray<GroupPlan>): ReturnType<typeof groups.play> =>
      onGroup && groups.startGradient
        ? groups.play(next, (group) =>
            isUseful(group) && !promptErrorOf(group.trajectories) ? onGroup(group) : Effect.void
          )
        : groups.play(next)

    let taken = 0
    const playNext = Effect.fnUntraced(function* (count: number) {
      const fresh: Array<Group> = []
      while (fresh.length < count) {
        const next = yield* plans(step, supply, taken, count - fresh.length)
        taken += count - fresh.length
        for (const group of next.length > 0 ? yield* play(next) : []) {
          const promptError = promptErrorOf(group.trajectories)
          if (!promptError) fresh.push(group)
          else if (usable.delete(group.task.index)) lastPromptError = promptError
        }
        if (lastPromptError && usable.size === 0) return yield* lastPromptError
      }
      return fresh
    })

    const played: Array<Group> = []
    const kept: Array<Group> = []
    for (let wanted = tasksPerStep, round = 0, failedTries = 0; wanted > 0 && round < maxSamplingRounds;) {
      const fresh = yield* playNext(wanted)
      const useful = fresh.filter(isUseful)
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

  const playStep = Effect.fnUntraced(function* (step: number, supply: TaskSupply, onGroup: OnGroup) {
    const scope = yield* Scope.fork(run)
    const sampled = yield* Scope.provide(sampleGroups(step, supply, onGroup), scope)
    return { ...sampled, release: Scope.close(scope, Exit.void) }
  })

  return {
    tasksPerEpoch: tasks.training.length,
    forStep: (step, position, onGroup) => playStep(step, fromPosition(position), onGroup),
    playAhead: (step, onGroup) => playStep(step, fromStep(step), onGroup),
    prefetch: (step, position) =>
      step > settings.maxSteps || evaluationAfter(step - 1, tasks, settings)
        ? Effect.void
        : Effect.flatMap(plans(step, fromPosition(position)), (next) => lookahead.announce(step, next))
  }
})

/** Every episode that was played. `advantages` are those of the kept groups. */
export const withAdvantages = (
  { kept, played }: Rollout,
  advantages: ReadonlyArray<ReadonlyArray<number>>,
  policyStep: number
): ReadonlyArray<TrainedTrajectory> =>
  played.flatMap((group) => {
    const own = advantages[kept.indexOf(group)]
    return group.trajectories.map((trajectory, episode) => ({
      ...trajectory,
      group: group.group,
      policyStep,
      advantage: own?.[episode] ?? 0,
      ...(!own && { dropped: true })
    }))
  })
