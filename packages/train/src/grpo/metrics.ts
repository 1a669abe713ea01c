/** Statistics of a step's episodes, under TRL's names where it has one. Failed episodes count only as endings. */
import type {
  Ending,
  Gradient,
  Group,
  GrpoRow,
  LossSettings,
  Metrics,
  RewardScaling,
  Score,
  Trajectory,
  Transcript
} from "@effect-grpo/core"
import { endings } from "@effect-grpo/core/internal"
import { Number, Record } from "effect"
import { isCompleted } from "../rollout/episode.ts"

type Values = ReadonlyArray<number>

export const mean = (values: Values): number => Number.sumAll(values) / values.length

/** The sample deviation (n − 1), and 0 for a single value. */
export const deviation = (values: Values): number => {
  const centre = mean(values)
  return Math.sqrt(Number.sumAll(values.map((value) => (value - centre) ** 2)) / Math.max(1, values.length - 1))
}

/** The tolerance of `torch.isclose`, which TRL uses for the same test. */
const hasNoSpread = (values: Values): boolean => deviation(values) <= 1e-8

const lengths = (name: string, values: Values): Metrics =>
  values.length === 0
    ? {}
    : {
        [`completions/mean_${name}`]: mean(values),
        [`completions/min_${name}`]: Math.min(...values),
        [`completions/max_${name}`]: Math.max(...values)
      }

const sampledLength = ({ mask }: Pick<Transcript, "mask">): number => Number.sumAll(mask)

export const hasMixedOutcomes = (group: ReadonlyArray<Trajectory>): boolean =>
  new Set(group.filter(isCompleted).map(({ outcome }) => outcome)).size > 1

/** Each named reward, over the episodes that it applies to. */
const rewardMetrics = (scores: ReadonlyArray<Score>): Metrics =>
  Object.fromEntries(
    [...new Set(scores.flatMap(({ rewards }) => Object.keys(rewards)))].flatMap((name) => {
      const values = scores.flatMap(({ rewards }) => rewards[name] ?? [])
      return [
        [`rewards/${name}/mean`, mean(values)],
        [`rewards/${name}/std`, deviation(values)]
      ]
    })
  )

export const countEndings = (trajectories: ReadonlyArray<Trajectory>): Record<Ending, number> =>
  Record.fromIterableWith(endings, (ending) => [
    ending,
    trajectories.filter((trajectory) => trajectory.ending === ending).length
  ]) as Record<Ending, number>

export const countTokens = (rows: ReadonlyArray<Transcript>): Record<"prompt" | "sampled" | "tool", number> => {
  const prompt = Number.sumAll(rows.map((row) => Math.max(0, row.mask.indexOf(1))))
  const sampled = Number.sumAll(rows.map(sampledLength))
  return { prompt, sampled, tool: Number.sumAll(rows.map((row) => row.tokens.length)) - prompt - sampled }
}

export const prefixed = (prefix: string, metrics: Metrics): Metrics =>
  Record.mapKeys(metrics, (name) => `${prefix}/${name}`)

export const episodeMetrics = (groups: ReadonlyArray<Group>, scaling: RewardScaling): Metrics => {
  const byGroup = groups.map((group) => group.trajectories.filter(isCompleted))
  const scored = byGroup.flat()
  if (scored.length === 0) return {}

  const rewards = scored.map((row) => row.reward)
  const compared = scaling === "batch" ? [rewards] : byGroup.map((group) => group.map((row) => row.reward))
  const calls = scored.flatMap((row) => row.calls)
  return {
    outcome: mean(scored.map((row) => row.outcome)),
    reward: mean(rewards),
    reward_std: deviation(rewards),
    frac_reward_zero_std: compared.filter(hasNoSpread).flat().length / scored.length,
    ...rewardMetrics(scored),
    frac_mixed_outcomes: byGroup.filter(hasMixedOutcomes).length / byGroup.filter(({ length }) => length > 0).length,
    ...lengths("length", scored.map(sampledLength)),
    ...lengths("terminated_length", scored.filter((row) => !row.clipped).map(sampledLength)),
    "completions/clipped_ratio": scored.filter((row) => row.clipped).length / scored.length,
    "tools/call_frequency": calls.length / scored.length,
    "tools/failure_frequency": calls.filter((call) => call.isError).length / Math.max(1, calls.length),
    "tools/automatic_call_frequency": mean(scored.map((row) => row.automaticCalls.length))
  }
}

/** The largest difference between the sampler's log-probability of a token and the learner's. */
export const logprobGap = (rows: ReadonlyArray<GrpoRow>, gradient: Gradient): number => {
  let gap = 0
  rows.forEach(({ mask, sampled }, row) => {
    sampled?.forEach(
      (logprob, at) => (gap = Math.max(gap, mask[at]! * Math.abs(logprob - gradient.logprobs[row]![at]!)))
    )
  })
  return gap
}

/** Shares of the trained tokens or, where a ratio is the whole episode's, of the episodes. */
export const clipMetrics = (
  rows: ReadonlyArray<GrpoRow>,
  { clipped, tokens }: Gradient,
  loss: LossSettings
): Metrics => {
  const counts = rows.map(sampledLength)
  const shares = (side: "low" | "high"): Values =>
    counts.flatMap((count, row) => (count > 0 ? clipped[row]![side] / count : []))
  const overall = (side: "low" | "high"): number =>
    loss.importanceSamplingLevel === "sequence"
      ? Number.sumAll(shares(side)) / rows.length
      : Number.sumAll(clipped.map((own) => own[side])) / tokens
  if (loss.lossType === "cispo") return { cispo_clip_ratio: overall("high") }
  return prefixed("clip_ratio", {
    low_mean: overall("low"),
    low_min: Math.min(...shares("low")),
    high_mean: overall("high"),
    high_max: Math.max(...shares("high")),
    region_mean: overall("low") + overall("high")
  })
}
