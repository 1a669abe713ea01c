/** From played groups to what the learner differentiates, and from its tokens back to a step's sums. */
import { Effect } from "effect"
import { InputError } from "./errors.ts"
import type { GradientOptions, Group } from "./Groups.ts"
import type { Gradient } from "./Learner.ts"
import type { GrpoRow, TokenLoss } from "./losses.ts"
import type { TokenRow } from "./schema/messages.ts"

/** The episodes that did not fail, in group and then episode order. */
export const grpoRows = (
  groups: ReadonlyArray<Group>,
  advantages: ReadonlyArray<ReadonlyArray<number>>,
  { maskTruncatedCompletions, stale }: Omit<GradientOptions, "loss">
): ReadonlyArray<GrpoRow> =>
  groups.flatMap(({ trajectories }, group) =>
    trajectories.flatMap(({ clipped, ending, logprobs, mask, tokens }, episode) =>
      ending === "failed"
        ? []
        : {
            tokens,
            mask: clipped && maskTruncatedCompletions ? mask.map(() => 0) : mask,
            advantage: advantages[group]![episode]!,
            ...(stale && { sampled: logprobs })
          }
    )
  )

export const requireSampledTokens = (groups: ReadonlyArray<Group>): Effect.Effect<void, InputError> =>
  groups.some(({ trajectories }) => trajectories.some(({ ending, mask }) => ending !== "failed" && mask.includes(1)))
    ? Effect.void
    : Effect.fail(
        new InputError({
          message: "The episodes hold no sampled tokens, so there is nothing to train on.",
          remedy: "Train with the local model's agent; one without tokens can only be evaluated."
        })
      )

export interface ScoredToken extends TokenLoss {
  /** Its row, and its place there. */
  readonly index: number
  readonly position: number
  readonly logprob: number
  readonly entropy: number
}

export const sumTokens = (
  rows: ReadonlyArray<Pick<TokenRow, "tokens">>,
  scored: ReadonlyArray<ScoredToken>
): Omit<Gradient, "handle"> => {
  const logprobs = rows.map(({ tokens }) => tokens.map(() => 0))
  const clipped = rows.map(() => ({ low: 0, high: 0 }))
  const sums = { loss: 0, entropy: 0, kl: 0 }
  for (const token of scored) {
    logprobs[token.index]![token.position] = token.logprob
    if (token.clipped) clipped[token.index]![token.clipped]++
    sums.loss += token.loss
    sums.entropy += token.entropy
    sums.kl += token.kl ?? 0
  }
  return { tokens: scored.length, ...sums, logprobs, clipped }
}
