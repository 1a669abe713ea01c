/** One prefix tree through the model: its targets' losses and, if asked for, the adapter's gradient. */
import {
  type Arena,
  gatherRows,
  logitChunkRows,
  logSoftmax,
  type Loss,
  matmul,
  matmulBackward,
  scatterRows,
  type Tensor,
  tokenLoss,
  tokenLossBackward,
  viewerTiles
} from "@effect-grpo/compute/internal"
import { Array as Arr } from "effect"
import type { Backward, Pass } from "../blocks/Block.ts"
import { begin, infer, type Network, notANumber, trace } from "../Network.ts"
import type { PrefixTree, RowTarget } from "./prefixTree.ts"

export interface Scoring {
  readonly loss: Loss
  readonly temperature: number
}

export interface ScoredTarget extends RowTarget {
  readonly logprob: number
  readonly loss: number
  readonly entropy: number
}

/** The output head, in chunks, and only on the nodes that predict a target. */
const scoreTargets = async (
  { decoder, device }: Network,
  pass: Pass,
  y: Tensor,
  tree: PrefixTree,
  { loss, temperature }: Scoring,
  backward?: { readonly context: Backward; readonly dy: Tensor }
): Promise<ReadonlyArray<ScoredTarget>> => {
  const scored: Array<ScoredTarget> = []
  for (const chunk of Arr.chunksOf(tree.targets, logitChunkRows(device.limits.bindingBytes, decoder.vocabulary))) {
    using arena = device.arena()
    const nodes = arena.indices(chunk.map(([node]) => node))
    const targets = chunk.map(([, own]) => own)
    const normed = decoder.finalNorm({ ...pass, arena }, gatherRows(arena, y, nodes))
    const distribution = logSoftmax(arena, matmul(arena, normed.y, decoder.head()), temperature)
    const losses = tokenLoss(arena, distribution, targets, loss)
    if (backward) {
      const dNormed = matmulBackward(arena, tokenLossBackward(arena, distribution, losses), decoder.head())
      scatterRows(device, normed.backward(backward.context, dNormed), nodes, backward.dy)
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

export const scoreTree = async (
  network: Network,
  arena: Arena,
  tree: PrefixTree,
  scoring: Scoring
): Promise<ReadonlyArray<ScoredTarget>> => {
  const { pass, x } = begin(network, arena, tree)
  await infer(network, pass, x)
  return scoreTargets(network, pass, x, tree, scoring)
}

/** Also adds the gradient of the summed loss to `gradient`, which has the adapter's shape. */
export const trainTree = async (
  network: Network,
  arena: Arena,
  tree: PrefixTree,
  scoring: Scoring,
  gradient: Tensor,
  recompute: boolean
): Promise<ReadonlyArray<ScoredTarget>> => {
  const context: Backward = {
    viewers: viewerTiles(arena, tree.branches),
    gradient: (name) => network.adapter.factors(gradient, name)
  }
  const { pass, x } = begin(network, arena, tree)
  const { backward, y } = await trace(network, pass, x, recompute)
  const dy = arena.zeros(y.rows, y.cols)
  const scored = await scoreTargets(network, pass, y, tree, scoring, { context, dy })
  await backward(context, dy)
  return scored
}
