/** The output head and the loss, in chunks, and only on the rows that predict a target. */
import {
  gatherRows,
  logitChunkRows,
  logSoftmax,
  type Loss,
  matmul,
  matmulBackward,
  scatterRows,
  type Tensor,
  tokenLoss,
  tokenLossBackward
} from "@effect-grpo/compute/internal"
import { Array as Arr } from "effect"
import type { Backward, Pass } from "../blocks/Block.ts"
import { type Network, notANumber } from "../Network.ts"
import type { Piece } from "./pieces.ts"
import type { RowTarget } from "./prefixTree.ts"

export interface Scoring {
  readonly loss: Loss
  readonly temperature: number
}

export interface ScoredTarget extends RowTarget {
  readonly logprob: number
  readonly loss: number
  readonly entropy: number
}

/** With `backward`, the gradient of `y` goes into the same rows of `dy`. */
export const scoreTargets = async (
  { decoder, device }: Network,
  pass: Pass,
  y: Tensor,
  piece: Piece,
  { loss, temperature }: Scoring,
  backward?: { readonly context: Backward; readonly dy: Tensor }
): Promise<ReadonlyArray<ScoredTarget>> => {
  const scored: Array<ScoredTarget> = []
  for (const chunk of Arr.chunksOf(piece.targets, logitChunkRows(device.limits.bindingBytes, decoder.vocabulary))) {
    using arena = device.arena()
    const rows = arena.indices(chunk.map(([row]) => row))
    const targets = chunk.map(([, own]) => own)
    const normed = decoder.finalNorm({ ...pass, arena }, gatherRows(arena, y, rows))
    const distribution = logSoftmax(arena, matmul(arena, normed.y, decoder.head()), temperature)
    const losses = tokenLoss(arena, distribution, targets, loss)
    if (backward) {
      const dNormed = matmulBackward(arena, tokenLossBackward(arena, distribution, losses), decoder.head())
      scatterRows(device, normed.backward(backward.context, dNormed), rows, backward.dy)
    }
    const results = await device.read(losses.results)
    // An update would spread it through the adapter, which would then be saved over the last good one.
    if (!results.every(Number.isFinite)) throw notANumber()
    targets.flat().forEach((target, at) => {
      scored.push({ ...target, logprob: results[4 * at]!, loss: results[4 * at + 1]!, entropy: results[4 * at + 2]! })
    })
  }
  return scored
}
