/** From a learner's tokens to a step's sums. */
import type { Gradient } from "./Learner.ts"
import type { TokenLoss } from "./losses.ts"
import type { TokenRow } from "./schema/trajectories.ts"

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
