/** What can be said of episodes from how they ended. */
import type { Ending, Trajectory } from "@effect-grpo/core"
import { endings } from "@effect-grpo/core/internal"
import { Record } from "effect"

export const isCompleted = <T extends Trajectory>(trajectory: T): trajectory is Exclude<T, { ending: "failed" }> =>
  trajectory.ending !== "failed"

export const hasMixedOutcomes = (group: ReadonlyArray<Trajectory>): boolean =>
  new Set(group.filter(isCompleted).map(({ outcome }) => outcome)).size > 1

export const countEndings = (trajectories: ReadonlyArray<Trajectory>): Record<Ending, number> =>
  Record.fromIterableWith(endings, (ending) => [
    ending,
    trajectories.filter((trajectory) => trajectory.ending === ending).length
  ]) as Record<Ending, number>
