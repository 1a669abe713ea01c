/** Statistics of a step's episodes, under TRL's names where it has one. Failed episodes count only as endings. */
import type {
  Gradient,
  Group,
  GrpoRow,
  LossSettings,
  Metrics,
  RewardScaling,
  Score,
  Trajectory
} from "@effect-grpo/core"
import { deviation, importanceOf, lossOf, mean, rowsByEpisode, transcriptsOf } from "@effect-grpo/core/internal"
import { Number, Record } from "effect"
import { logprobGap } from "../rollout/logprobGap.ts"
import { countEndings, hasMixedOutcomes, isCompleted } from "../rollout/outcomes.ts"
import type { BatchGradient } from "./gradient.ts"
import type { Rollout } from "./rollouts.ts"
import type { Resolved } from "./settings.ts"

type Values = ReadonlyArray<number>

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

const sampledLength = (episode: Trajectory): number => Number.sumAll(transcriptsOf(episode).flatMap(({ mask }) => mask))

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

export const countTokens = (groups: ReadonlyArray<Group>): Record<"prompt" | "sampled" | "tool", number> => {
  const episodes = groups.flatMap(({ trajectories }) => trajectories).filter(isCompleted)
  const rows = episodes.flatMap(transcriptsOf)
  const prompt = Number.sumAll(rows.map((row) => Math.max(0, row.mask.indexOf(1))))
  const sampled = Number.sumAll(episodes.map(sampledLength))
  return { prompt, sampled, tool: Number.sumAll(rows.map((row) => row.tokens.length)) - prompt - sampled }
}

const prefixed = (prefix: string, metrics: Metrics): Metrics => Record.mapKeys(metrics, (name) => `${prefix}/${name}`)

const episodeMetrics = (groups: ReadonlyArray<Group>, scaling: RewardScaling): Metrics => {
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

/** For each environment of a mix that the step played. */
const mixMetrics = (groups: ReadonlyArray<Group>): Metrics =>
  Object.assign(
    {},
    ...[...Map.groupBy(groups, ({ task }) => task.source?.name)].map(([name, own]) => {
      if (name === undefined) return {}
      const all = own.flatMap(({ trajectories }) => trajectories)
      const scored = all.filter(isCompleted)
      return prefixed(`environments/${name}`, {
        episodes: scored.length,
        failed: all.length - scored.length,
        ...(scored.length > 0 && {
          outcome: mean(scored.map(({ outcome }) => outcome)),
          reward: mean(scored.map(({ reward }) => reward))
        })
      })
    })
  )

/** How far the learner has moved from the adapter that sampled the trained tokens. */
const lagMetrics = ({ logprobs, rows }: BatchGradient, { importanceBounds }: Resolved): Metrics => {
  const logRatios = rows.flatMap(({ mask, sampled }, row) =>
    mask.flatMap((bit, at) => (bit === 1 ? logprobs[row]![at]! - sampled![at]! : []))
  )
  return prefixed("sampling", {
    "importance_sampling_ratio/mean": mean(logRatios.map(Math.exp)),
    masked_ratio: mean(logRatios.map((d) => (importanceOf(Math.exp(d), importanceBounds) === 0 ? 1 : 0))),
    kl: mean(logRatios.map((d) => Math.expm1(d) - d))
  })
}

/** Shares of the trained tokens or, where a ratio is the whole episode's, of the episodes. */
const clipMetrics = (rows: ReadonlyArray<GrpoRow>, { clipped, tokens }: Gradient, loss: LossSettings): Metrics => {
  const episodes = rowsByEpisode(rows)
  const shares = (side: "low" | "high"): Values =>
    episodes.flatMap((own) => {
      const count = Number.sumAll(own.flatMap((row) => rows[row]!.mask))
      return count > 0 ? Number.sumAll(own.map((row) => clipped[row]![side])) / count : []
    })
  const overall = (side: "low" | "high"): number =>
    loss.importanceSamplingLevel === "sequence"
      ? Number.sumAll(shares(side)) / episodes.length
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

export const rolloutMetrics = ({ kept, played }: Rollout, settings: Resolved): Metrics => ({
  ...episodeMetrics(played, settings.scaleRewards),
  ...mixMetrics(played),
  ...prefixed("endings", countEndings(played.flatMap(({ trajectories }) => trajectories))),
  ...prefixed("tokens", countTokens(played)),
  ...(settings.dynamicSampling && { "groups/dropped": played.length - kept.length }),
  ...(played[0]?.logprobGap !== undefined && { logprob_gap: played[0].logprobGap })
})

/** Only a gradient under the adapter that sampled its rows has a gap to measure. A lagged step's is measured as it plays. */
export const gradientMetrics = (gradient: BatchGradient | undefined, settings: Resolved): Metrics =>
  gradient === undefined
    ? {}
    : {
        ...(settings.beta > 0 && { kl: gradient.kl / gradient.tokens }),
        ...(settings.numIterations > 1 && clipMetrics(gradient.rows, gradient, lossOf(settings))),
        "time/gradient": gradient.seconds,
        ...(!gradient.stale && settings.maxStaleness > 0 && lagMetrics(gradient, settings)),
        ...(!gradient.stale && !gradient.lagged && { logprob_gap: logprobGap(gradient.rows, gradient.logprobs) })
      }
