/** An objective as a loss for each token. */
import type { Objective, TokenRow } from "@effect-grpo/core"
import {
  defaultLoss,
  defaultsOf,
  needsWholeRow,
  rowLosses,
  type Sampling,
  SamplingSchema,
  samplingOf,
  sumTokens,
  type TokenLoss
} from "@effect-grpo/core/internal"
import type { Network } from "../Network.ts"
import { type IndexedRow, prefixTree } from "./prefixTree.ts"
import type { Scoring } from "./targets.ts"
import { scoreTree } from "./treePass.ts"

export interface Prepared {
  readonly scoring: Scoring
  /** The rows that have a gradient, and the rest, which need no backward pass. */
  readonly trained: ReadonlyArray<IndexedRow>
  readonly idle: ReadonlyArray<IndexedRow>
}

const likelihood = (logprob: number): TokenLoss => ({ loss: -logprob, derivative: -1 })

const indexed = (rows: ReadonlyArray<TokenRow>): ReadonlyArray<IndexedRow> =>
  rows.map(({ mask, tokens }, index) => ({ tokens, mask, index }))

/** For each row, the log-probability of each masked token, and 0 elsewhere. */
export const logprobsOf = async (
  network: Network,
  rows: ReadonlyArray<TokenRow>,
  sampling: Sampling
): Promise<ReadonlyArray<ReadonlyArray<number>>> =>
  sumTokens(rows, await scoreTree(network, prefixTree(indexed(rows)), { sampling, loss: likelihood })).logprobs

/** Takes the forward passes that the loss needs beforehand. `reference` is the model that KL is measured from. */
export const prepareObjective = async (
  network: Network,
  reference: Network,
  objective: Objective
): Promise<Prepared> => {
  const all = indexed(objective.rows)
  if (objective._tag === "Sft")
    return { scoring: { sampling: defaultsOf(SamplingSchema.fields), loss: likelihood }, trained: all, idle: [] }

  const { loss: settings = defaultLoss, rows } = objective
  const sampling = samplingOf(objective)
  const referenced = settings.beta > 0 ? await logprobsOf(reference, rows, sampling) : []
  const whole = rows.filter((row) => needsWholeRow(row, settings))
  const scores = await logprobsOf(network, whole, sampling)
  const present = new Map(whole.map((row, at) => [row, scores[at]]))
  const losses = rowLosses(
    rows,
    settings,
    rows.map((row, at) => ({ reference: referenced[at], present: present.get(row) }))
  )
  const hasGradient = ({ index }: IndexedRow): boolean => settings.beta > 0 || rows[index]!.advantage !== 0
  return {
    scoring: { sampling, loss: (logprob, { index, position }) => losses[index]!(position, logprob) },
    trained: all.filter(hasGradient),
    idle: all.filter((row) => !hasGradient(row))
  }
}
