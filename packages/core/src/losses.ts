/**
 * The GRPO family, as TRL defines it. With ℓ a token's log-probability, A its episode's advantage and ρ the ratio of its
 * probability to the sampler's, a step's loss is
 *
 *   Σ over episodes of weight · Σ over its tokens of importance · (term + β·KL), divided by the normaliser
 *
 * The importance is 1 unless an older adapter sampled the episode. Then ρ starts at 1 in the batch's first iteration,
 * and the importance is the ratio of the token's probability in that iteration to the sampler's.
 */
import { defaultsOf } from "./schema/setting.ts"
import { defaultBounds, lossOf, type LossSettings, lossSettings, type LossType } from "./schema/settings.ts"
import type { GrpoRow } from "./schema/trajectories.ts"

export const defaultLoss: LossSettings = lossOf(defaultsOf(lossSettings))

/** What one token adds to the sums. */
export interface TokenLoss {
  readonly loss: number
  /** ∂loss/∂ℓ. */
  readonly derivative: number
  readonly kl?: number
  readonly clipped?: "low" | "high" | undefined
}

type Term = (token: Readonly<Record<"logprob" | "ratio" | "advantage", number>>, settings: LossSettings) => TokenLoss

/** −min(ρA, clip(ρ)·A). */
const clippedRatio: Term = ({ advantage, ratio }, { epsilon, epsilonHigh }) => {
  if (advantage > 0 && ratio > 1 + epsilonHigh)
    return { loss: -advantage * (1 + epsilonHigh), derivative: 0, clipped: "high" }
  if (advantage < 0 && ratio < 1 - epsilon) return { loss: -advantage * (1 - epsilon), derivative: 0, clipped: "low" }
  return { loss: -advantage * ratio, derivative: -advantage * ratio }
}

/** −min(ρ, cap)·A·ℓ, with no gradient through the first factor. */
const cappedWeight: Term = ({ advantage, logprob, ratio }, { epsilonHigh: cap }) => {
  const derivative = -advantage * Math.min(ratio, cap)
  return { loss: derivative * logprob, derivative, clipped: advantage > 0 && ratio > cap ? "high" : undefined }
}

interface Loss {
  readonly term: Term
  /** Of an episode with so many trained tokens. */
  readonly weight: (tokens: number) => number
  readonly normaliser: (step: Readonly<Record<"tokens" | "episodes" | "maxCompletionLength", number>>) => number
}

export const losses: Readonly<Record<LossType, Loss>> = {
  dapo: { term: clippedRatio, weight: () => 1, normaliser: ({ tokens }) => Math.max(1, tokens) },
  grpo: { term: clippedRatio, weight: (tokens) => 1 / Math.max(1, tokens), normaliser: ({ episodes }) => episodes },
  dr_grpo: { term: clippedRatio, weight: () => 1, normaliser: (step) => step.episodes * step.maxCompletionLength },
  cispo: { term: cappedWeight, weight: () => 1, normaliser: ({ tokens }) => Math.max(1, tokens) }
}

/** eᵈ − d − 1, where d = ℓ of the reference − ℓ. */
const divergence = (d: number, ratio: number, { useBiasCorrectionKl }: LossSettings): TokenLoss =>
  useBiasCorrectionKl
    ? { loss: ratio * (Math.expm1(d) - d), derivative: -ratio * d }
    : { loss: Math.expm1(d) - d, derivative: -Math.expm1(d) }

/** A ratio outside the bounds masks its token. No gradient goes through it. */
export const importanceOf = (ratio: number, [low, high] = defaultBounds): number =>
  ratio >= low && ratio <= high ? ratio : 0

/** Log-probabilities of a whole row, which some settings need before any of its tokens can be scored. */
export interface RowScores {
  /** Under the reference, if `beta` is above 0. */
  readonly reference?: ReadonlyArray<number> | undefined
  /** Under the present adapter, if `needsWholeRow`. */
  readonly present?: ReadonlyArray<number> | undefined
}

export const needsWholeRow = ({ advantage, sampled }: GrpoRow, settings: LossSettings): boolean =>
  settings.importanceSamplingLevel === "sequence" && sampled !== undefined && advantage !== 0

/** For each episode, the places of its rows. */
export const rowsByEpisode = (rows: ReadonlyArray<GrpoRow>): ReadonlyArray<ReadonlyArray<number>> => {
  const episodes: Array<Array<number>> = []
  for (const [at, { continues }] of rows.entries()) {
    if (continues && at > 0) episodes.at(-1)!.push(at)
    else episodes.push([at])
  }
  return episodes
}

/** For each row, the loss of a trained token from its position and ℓ. */
export const rowLosses = (
  rows: ReadonlyArray<GrpoRow>,
  settings: LossSettings,
  scores: ReadonlyArray<RowScores>
): ReadonlyArray<(position: number, logprob: number) => TokenLoss> =>
  rowsByEpisode(rows).flatMap((episode) => {
    const trained = episode.flatMap((row) => rows[row]!.mask.flatMap((bit, at) => (bit === 1 ? { row, at } : [])))
    const { term, weight } = losses[settings.lossType]
    const episodeWeight = weight(trained.length)
    // Each of n tokens has 1/n of the say in it, and all n terms use it, so a token's derivative is as for its own ratio.
    const episodeRatio = episode.every((row) => scores[row]!.present && rows[row]!.sampled)
      ? Math.exp(
          trained.reduce((sum, { at, row }) => sum + scores[row]!.present![at]! - rows[row]!.sampled![at]!, 0) /
            trained.length
        )
      : undefined
    return episode.map((row) => (position, logprob) => {
      const [{ advantage, lagged, sampled }, { reference }] = [rows[row]!, scores[row]!]
      const first = sampled?.[position] ?? logprob
      const scale =
        episodeWeight * (lagged ? importanceOf(Math.exp(first - lagged[position]!), settings.importanceBounds) : 1)
      const ratio = sampled ? Math.exp(logprob - sampled[position]!) : 1
      const own = term({ logprob, advantage, ratio: episodeRatio ?? ratio }, settings)
      const kl = reference ? divergence(reference[position]! - logprob, ratio, settings) : { loss: 0, derivative: 0 }
      return {
        loss: scale * (own.loss + settings.beta * kl.loss),
        derivative: scale * (own.derivative + settings.beta * kl.derivative),
        kl: kl.loss,
        clipped: own.clipped
      }
    })
  })
