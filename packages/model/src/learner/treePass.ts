/** One prefix tree through the model, piece by piece: its targets' losses and, if asked for, the adapter's gradient. */
import { type Arena, type Tensor, viewerTiles } from "@effect-grpo/compute/internal"
import type { ScoredToken } from "@effect-grpo/core/internal"
import { Array as Arr } from "effect"
import { type Backward, computeAll, type Memory } from "../blocks/Block.ts"
import { begin, infer, type Network, trace } from "../Network.ts"
import { recall } from "../reuse/recall.ts"
import { Tables } from "../Tables.ts"
import { cutIntoPieces, loads, type Piece, spanEnd } from "./pieces.ts"
import type { PrefixTree } from "./prefixTree.ts"
import { recordedPlaces } from "./recorded.ts"
import { scoreTargets, type Scoring } from "./targets.ts"

/** Tables with room for the tallest stack of the pieces. */
interface Stack extends Disposable {
  readonly tokens: Tables
  readonly states: Tables
}

const stackFor = ({ decoder: { manifest }, device }: Network, pieces: ReadonlyArray<Piece>): Stack => {
  const tallest = (kind: "slots" | "states"): number =>
    pieces.reduce((most, piece) => Math.max(most, spanEnd(piece[kind])), 0)
  const tokens = new Tables(device, manifest.tables, tallest("slots"))
  const states = new Tables(device, manifest.states, tallest("states"))
  return { tokens, states, [Symbol.dispose]: () => [tokens, states].forEach((tables) => tables[Symbol.dispose]()) }
}

const memoryOf = (arena: Arena, { states, tokens }: Stack, { slots }: Piece, reuse = computeAll): Memory => ({
  reuse,
  slots: arena.indices(Arr.range(slots.first, spanEnd(slots) - 1)),
  tables: (keys, values) => [{ k: tokens.get(keys), v: tokens.get(values), firstSlot: 0 }],
  states: (name) => states.get(name)
})

export const scoreTree = async (
  network: Network,
  tree: PrefixTree,
  scoring: Scoring
): Promise<ReadonlyArray<ScoredToken>> => {
  const pieces = cutIntoPieces(tree, network.plan.batchRows)
  using stack = stackFor(network, pieces)
  const scored: Array<ReadonlyArray<ScoredToken>> = []
  for (const piece of pieces) {
    using arena = network.device.arena()
    const { pass, x } = begin(network, arena, piece, memoryOf(arena, stack, piece), false)
    network.device.meter.count("forward", x.rows)
    scored.push(await scoreTargets(network, await infer(network, pass, x), piece, scoring))
  }
  return scored.flat()
}

/** Also adds the gradient of the summed loss to `gradient`, which has the adapter's shape. */
export const trainTree = async (
  network: Network,
  owner: Arena,
  tree: PrefixTree,
  scoring: Scoring,
  gradient: Tensor
): Promise<ReadonlyArray<ScoredToken>> => {
  const { adapter, decoder, plan, recording } = network
  const pieces = cutIntoPieces(tree, plan.batchRows)
  const longest = tree.branches.reduce((most, { path }) => Math.max(most, path.length), 0)
  const places = recordedPlaces(network, tree, longest)
  const keptTokens = recording.keptTokens(longest)
  using stack = stackFor(network, pieces)
  using gradients = stackFor(network, pieces)
  const scored: Array<ReadonlyArray<ScoredToken>> = []

  /** Takes a piece forward, and gives what takes it back. */
  const forward = async (piece: Piece, load: number): Promise<() => Promise<void>> => {
    const arena = owner.child()
    const rows = piece.tokens.length
    const own = places.slice(piece.firstNode, piece.firstNode + rows)
    const recalled = recall(arena, decoder, piece.branches, own)
    const computed = recalled?.computed ?? rows
    const { pass, x } = begin(network, arena, piece, memoryOf(arena, stack, piece, recalled?.reuse), true)
    // Recalling a layer again costs little, so it is not worth much memory.
    const room = computed < rows / 2 ? Math.min(keptTokens, plan.batchRows) : keptTokens
    // Whatever is stacked on it has the first claim, since a prompt is recomputed once for all of its branches.
    const { backward, y } = await trace(network, pass, x, (room - load) / rows, computed)
    return async () => {
      const context: Backward = {
        viewers: viewerTiles(arena, pass.layouts[0]!),
        gradient: (name) => adapter.lora(name, gradient)!,
        dTable: (name) => gradients.tokens.get(name),
        dStates: (name) => gradients.states.get(name)
      }
      const dy = arena.zeros(y.rows, y.cols)
      scored.push(await scoreTargets(network, y, piece, scoring, dy))
      await backward(context, dy)
      gradients.tokens.clear(piece.slots.first, piece.slots.count)
      gradients.states.clear(piece.states.first, piece.states.count)
      arena.release()
    }
  }

  const waiting: Array<() => Promise<void>> = []
  for (const [index, load] of loads(pieces).entries()) {
    waiting.push(await forward(pieces[index]!, load))
    while (waiting.length > (pieces[index + 1]?.depth ?? 0)) await waiting.pop()!()
  }
  // Otherwise the last layers' work would be timed as whatever comes next.
  await network.device.finish()
  return scored.flat()
}
