/** Plays the groups of one batch, and with dynamic sampling replaces those that cannot teach anything. */
import { type Group, type GroupPlan, Groups, type PlayError, type Task } from "@effect-grpo/core"
import { Effect, type Scope } from "effect"
import { isCompleted } from "../rollout/episode.ts"
import { hasMixedOutcomes } from "./metrics.ts"
import { shuffledEpochs } from "../data/order.ts"
import { playSettingsOf } from "../run/settings.ts"
import type { Resolved } from "./settings.ts"

export interface Drawn {
  readonly played: ReadonlyArray<Group>
  /** Those that the gradient takes. */
  readonly kept: ReadonlyArray<Group>
}

export interface Drawer {
  /** A step's first round. `position` is how many tasks the run has taken before it. */
  readonly plans: (step: number, position: number) => Effect.Effect<ReadonlyArray<GroupPlan>>
  readonly draw: (step: number, position: number) => Effect.Effect<Drawn, PlayError, Groups | Scope.Scope>
}

export const makeDrawer = (tasks: ReadonlyArray<Task>, settings: Resolved): Drawer => {
  const { dynamicSampling, maxSamplingRounds, numGenerations: size, tasksPerStep } = settings
  const tasksAt = shuffledEpochs(tasks, settings.seed)
  const plans = (step: number, position: number, first = 0, count = tasksPerStep): Effect.Effect<Array<GroupPlan>> =>
    Effect.map(tasksAt(position + first, count), (chosen) =>
      chosen.map((task, at) => ({ step, group: first + at, task, size, settings: playSettingsOf(settings) }))
    )
  return {
    plans,
    draw: Effect.fnUntraced(function* (step, position) {
      const groups = yield* Groups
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
  }
}
