/** From episodes to a summary, and from two summaries to a paired comparison. */
import type { EvaluationSummary } from "@effect-grpo/core"
import { mean } from "@effect-grpo/core/internal"
import { Array } from "effect"
import { countEndings, type Ended, hasMixedOutcomes, isCompleted } from "../rollout/outcomes.ts"
import { type Interval, meanInterval, outcomeInterval, passAtK } from "./statistics.ts"

/** The powers of two below `most`, and itself. */
const sizesUpTo = (most: number): ReadonlyArray<number> => [
  ...Array.range(0, Math.log2(most))
    .map((power) => 2 ** power)
    .filter((size) => size < most),
  most
]

/** At least one episode must not have failed. */
export const summarise = (trajectories: ReadonlyArray<Ended>, passThreshold: number): EvaluationSummary => {
  const groups = Object.values(Array.groupBy(trajectories.filter(isCompleted), ({ task }) => String(task.index)))
  const outcomes = groups.map((group) => group.map(({ outcome }) => outcome))
  const byTask = outcomes.map((own, at) => ({
    index: groups[at]![0].task.index,
    episodes: own.length,
    passed: own.filter((outcome) => outcome >= passThreshold).length,
    outcome: mean(own)
  }))
  // Failures can leave a task with fewer than k episodes, and then it has no unbiased estimate.
  const meanPassAt = (k: number): number =>
    mean(byTask.filter(({ episodes }) => episodes >= k).map(({ episodes, passed }) => passAtK(episodes, passed, k)))
  const most = byTask.reduce((highest, { episodes }) => Math.max(highest, episodes), 0)
  return {
    outcome: mean(outcomes.flat()),
    interval: outcomeInterval(outcomes),
    episodes: outcomes.flat().length,
    tasks: new Set(trajectories.map(({ task }) => task.index)).size,
    passAtK: Object.fromEntries(sizesUpTo(most).map((k) => [k, meanPassAt(k)])),
    mixedGroups: groups.filter(hasMixedOutcomes).length / groups.length,
    endings: countEndings(trajectories),
    byTask
  }
}

/** `summary`, with its comparison to the evaluation called `name`, if they have a task in common. */
export const compare = (name: string, baseline: EvaluationSummary, summary: EvaluationSummary): EvaluationSummary => {
  const earlier = new Map(baseline.byTask.map(({ index, outcome }) => [index, outcome]))
  const gains = summary.byTask.flatMap(({ index, outcome }) =>
    earlier.has(index) ? outcome - earlier.get(index)! : []
  )
  if (gains.length === 0) return summary
  const against = {
    name,
    difference: mean(gains),
    interval: meanInterval(gains),
    tasks: gains.length,
    better: gains.filter((gain) => gain > 1e-12).length,
    worse: gains.filter((gain) => gain < -1e-12).length
  }
  return { ...summary, against }
}

const estimate = (value: number, interval: Interval): string =>
  `${value.toFixed(3)} (${interval ? `95% interval ${interval.map((end) => end.toFixed(3)).join(" to ")}` : "one task gives no interval"})`

/** A few lines for a person to read. */
export const describe = (name: string, summary: EvaluationSummary): string => {
  const { against, endings, episodes, interval, mixedGroups, outcome, tasks } = summary
  const passes = Object.entries(summary.passAtK).map(([k, chance]) => `pass@${k} ${chance.toFixed(3)}`)
  const ends = Object.entries(endings).flatMap(([ending, count]) => (count > 0 ? `${count} ${ending}` : []))
  return [
    `${name}: outcome ${estimate(outcome, interval)}, over ${episodes} episodes of ${tasks} tasks`,
    `  ${passes.join(", ")}`,
    `  ${(100 * mixedGroups).toFixed(0)}% of tasks have mixed outcomes`,
    `  endings: ${ends.join(", ")}`,
    ...(against
      ? [
          `  against ${against.name}: ${against.difference > 0 ? "+" : ""}${estimate(against.difference, against.interval)}; ` +
            `of ${against.tasks} tasks, ${against.better} better and ${against.worse} worse`
        ]
      : [])
  ].join("\n")
}
