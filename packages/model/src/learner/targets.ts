/** The output head and the loss, in chunks, and only on the rows that predict a target. */
import {
  activate,
  gatherRows,
  logitChunkRows,
  logSoftmax,
  scatterRows,
  targetLogprobs,
  targetLogprobsBackward,
  type Tensor,
  truncate
} from "@effect-grpo/compute/internal"
import type { Sampling, ScoredToken, TokenLoss } from "@effect-grpo/core/internal"
import { Array as Arr } from "effect"
import { logitsOf, type Network, notANumber } from "../Network.ts"
import type { MicroBatch } from "./microBatches.ts"
import type { RowTarget } from "./prefixTree.ts"

export interface Scoring {
  readonly loss: (logprob: number, target: RowTarget) => TokenLoss
  readonly sampling: Sampling
}

/** The gradient of `y` goes into the same rows of `dy`, if there is one. */
export const scoreTargets = async (
  { decoder, device }: Network,
  y: Tensor,
  microBatch: MicroBatch,
  { loss, sampling }: Scoring,
  dy?: Tensor
): Promise<ReadonlyArray<ScoredToken>> => {
  const scored: Array<ScoredToken> = []
  for (const chunk of Arr.chunksOf(microBatch.targets, logitChunkRows(device, decoder.vocabulary))) {
    using arena = device.arena()
    const rows = arena.indices(chunk.map(([row]) => row))
    const targets = chunk.map(([, own]) => own)
    const x = gatherRows(arena, y, rows)
    const normed = activate(arena, decoder.finalNorm.of(x))
    const head = logitsOf(arena, decoder, normed)
    const distribution = logSoftmax(arena, head.logits, sampling.temperature)
    const picked = targetLogprobs(
      arena,
      distribution,
      targets.map((own) => own.map(({ token }) => token))
    )
    const results = await device.read(picked.results)
    if (!results.every(Number.isFinite)) throw notANumber()
    const own = targets.flat().map((target, at) => {
      const logprob = results[2 * at]!
      return { ...target, logprob, entropy: results[2 * at + 1]!, ...loss(logprob, target) }
    })
    if (dy) {
      const dLogits = targetLogprobsBackward(
        arena,
        truncate(arena, distribution, sampling),
        picked,
        own.map(({ derivative }) => derivative)
      )
      scatterRows(device, decoder.finalNorm.backward(arena, x, head.backward(dLogits)), rows, dy)
    }
    for (const target of own) scored.push(target)
  }
  return scored
}
