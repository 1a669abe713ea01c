/** Which tasks a step plays. Dynamic sampling replaces the groups that cannot teach anything. */
import { type Group, type GroupPlan, Groups, type PlayError, type TrainedTrajectory } from "@effect-grpo/core"
import { playSettingsOf } from "@effect-grpo/core/internal"
import { Effect, Exit, Scope } from "effect"
import { shuffledEpochs } from "../data/order.ts"
import { hasMixedOutcomes, isCompleted } from "../rollout/outcomes.ts"
import { timed } from "../run/update.ts"
import { evaluationAfter } from "./heldOut.ts"
import type { Lookahead } from "./lookahead.ts"
import type { Resolved } from "./settings.ts"
import type { TaskSets } from "./taskSets.ts"

export interface Rollout {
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
  readonly forStep: (step: number, position: number) => Effect.Effect<Rollout, PlayError>
  /** Lets the step's sessions open ahead of it, unless an evaluation or the run's end comes first. */
  readonly prefetch: (step: number, position: number) => Effect.Effect<void>
}

export const makeRollouts = Effect.fnUntraced(function* (
  tasks: TaskSets,
  settings: Resolved,
  lookahead: Lookahead
): Effect.fn.Return<Rollouts, never, Groups | Scope.Scope> {
  const { dynamicSampling, maxSamplingRounds, numGenerations: size, tasksPerStep } = settings
  const groups = yield* Groups
  const run = yield* Effect.scope
  const tasksAt = shuffledEpochs(tasks.training, settings.seed)
  const plans = (step: number, position: number, first = 0, count = tasksPerStep): Effect.Effect<Array<GroupPlan>> =>
    Effect.map(tasksAt(position + first, count), (chosen) =>
      chosen.map((task, at) => ({ step, group: first + at, task, size, settings: playSettingsOf(settings) }))
    )

  const sampleGroups = Effect.fnUntraced(function* (step: number, position: number) {
    const played: Array<Group> = []
    const kept: Array<Group> = []
    for (let round = 0; round < maxSamplingRounds && kept.length < tasksPerStep; round++) {
      const fresh = yield* groups.play(yield* plans(step, position, played.length, tasksPerStep - kept.length))
      played.push(...fresh)
      kept.push(...fresh.filter(({ trajectories }) => !dynamicSampling || hasMixedOutcomes(trajectories)))
      // More rounds would only make an outage take longer to show.
      if (!played.some(({ trajectories }) => trajectories.some(isCompleted))) break
    }
    return { played, kept }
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
