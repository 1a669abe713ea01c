/** From episodes to a summary, and from two summaries to a paired comparison. */
import type { EvaluationSummary } from "@effect-grpo/core"
import { type Figures, mean } from "@effect-grpo/core/internal"
import { Array, Record, Struct } from "effect"
import { countEndings, type Ended, hasMixedOutcomes, isCompleted } from "../rollout/outcomes.ts"
import { type Interval, meanInterval, outcomeInterval, passAtK } from "./statistics.ts"

/** The powers of two below `most`, and itself. */
const sizesUpTo = (most: number): ReadonlyArray<number> => [
  ...Array.range(0, Math.log2(most))
    .map((power) => 2 ** power)
    .filter((size) => size < most),
  most
]

/** Over the episodes that a reward applied to. */
const meanReward = (episodes: ReadonlyArray<Ended>): Pick<Figures, "reward"> => {
  const scored = episodes.filter(isCompleted).filter(({ rewards = {} }) => Object.keys(rewards).length > 0)
  const isShaped = scored.some(
    ({ outcome, reward, rewards }) => reward !== outcome || Object.keys(rewards!).join() !== "outcome"
  )
  return isShaped ? { reward: mean(scored.map(({ reward }) => reward!)) } : {}
}

const summariseAll = (trajectories: ReadonlyArray<Ended>, passThreshold: number): EvaluationSummary => {
  const groups = Object.values(Array.groupBy(trajectories.filter(isCompleted), ({ task }) => String(task.index)))
  const outcomes = groups.map((group) => group.map(({ outcome }) => outcome))
  const byTask = outcomes.map((own, at) => ({
    index: groups[at]![0].task.index,
    episodes: own.length,
    passed: own.filter((outcome) => outcome >= passThreshold).length,
    outcome: mean(own),
    ...(groups[at]![0].task.source && { environment: groups[at]![0].task.source.name })
  }))
  // Failures can leave a task with fewer than k episodes, and then it has no unbiased estimate.
  const meanPassAt = (k: number): number =>
    mean(byTask.filter(({ episodes }) => episodes >= k).map(({ episodes, passed }) => passAtK(episodes, passed, k)))
  const most = byTask.reduce((highest, { episodes }) => Math.max(highest, episodes), 0)
  return {
    outcome: mean(outcomes.flat()),
    interval: outcomeInterval(outcomes),
    ...meanReward(trajectories),
    episodes: outcomes.flat().length,
    tasks: new Set(trajectories.map(({ task }) => task.index)).size,
    passAtK: Object.fromEntries(sizesUpTo(most).map((k) => [k, meanPassAt(k)])),
    mixedGroups: groups.filter(hasMixedOutcomes).length / groups.length,
    endings: countEndings(trajectories),
    byTask
  }
}

/** At least one episode must not have failed. */
export const summarise = (trajectories: ReadonlyArray<Ended>, passThreshold: number): EvaluationSummary => {
  const summary = summariseAll(trajectories, passThreshold)
  if (trajectories[0]!.task.source === undefined) return summary
  const byName = Record.filter(
    Array.groupBy(trajectories, ({ task }) => task.source!.name),
    (own) => own.some(isCompleted)
  )
  const byEnvironment = Record.map(byName, (own) =>
    Struct.omit(summariseAll(own, passThreshold), ["byTask", "endings"])
  )
  return { ...summary, byEnvironment }
}

type ByTask = EvaluationSummary["byTask"]

const paired = (name: string, baseline: ByTask, own: ByTask): Pick<Figures, "against"> => {
  const earlier = new Map(baseline.map(({ index, outcome }) => [index, outcome]))
  const gains = own.flatMap(({ index, outcome }) => (earlier.has(index) ? outcome - earlier.get(index)! : []))
  if (gains.length === 0) return {}
  const against = {
    name,
    difference: mean(gains),
    interval: meanInterval(gains),
    tasks: gains.length,
    better: gains.filter((gain) => gain > 1e-12).length,
    worse: gains.filter((gain) => gain < -1e-12).length
  }
  return { against }
}

/** `summary`, with its comparison to the evaluation called `name`, if they have a task in common. */
export const compare = (name: string, baseline: EvaluationSummary, summary: EvaluationSummary): EvaluationSummary => {
  const { byEnvironment, byTask } = summary
  const compared = (figures: Figures, own: string): Figures => ({
    ...figures,
    ...paired(
      name,
      baseline.byTask,
      byTask.filter(({ environment }) => environment === own)
    )
  })
  return {
    ...summary,
    ...paired(name, baseline.byTask, byTask),
    ...(byEnvironment && { byEnvironment: Record.map(byEnvironment, compared) })
  }
}

const estimate = (value: number, interval: Interval): string =>
  `${value.toFixed(3)} (${interval ? `95% interval ${interval.map((end) => end.toFixed(3)).join(" to ")}` : "one task gives no interval"})`

const headline = (name: string, { episodes, interval, outcome, reward, tasks }: Figures): string =>
  `${name}: outcome ${estimate(outcome, interval)}, ${reward === undefined ? "" : `reward ${reward.toFixed(3)}, `}over ${episodes} episodes of ${tasks} tasks`

/** A few lines for a person to read. */
export const describe = (name: string, summary: EvaluationSummary): string => {
  const { against, byEnvironment = {}, endings, mixedGroups } = summary
  const passes = Object.entries(summary.passAtK).map(([k, chance]) => `pass@${k} ${chance.toFixed(3)}`)
  const ends = Object.entries(endings).flatMap(([ending, count]) => (count > 0 ? `${count} ${ending}` : []))
  return [
    headline(name, summary),
    ...Object.entries(byEnvironment).map(([own, figures]) => `  ${headline(own, figures)}`),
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
