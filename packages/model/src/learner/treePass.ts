/** One prefix tree through the model, micro-batch by micro-batch: its targets' losses and, if asked for, the adapter's gradient. */
import { type Arena, type Tensor, viewerTiles } from "@effect-grpo/compute/internal"
import type { ScoredToken } from "@effect-grpo/core/internal"
import { Array as Arr } from "effect"
import { type Backward, computeAll, type Memory } from "../blocks/Block.ts"
import { begin, infer, type Network, trace } from "../Network.ts"
import { readCached } from "../reuse/readCached.ts"
import { Tables } from "../Tables.ts"
import { cutMicroBatches, loads, type MicroBatch, spanEnd } from "./microBatches.ts"
import type { PrefixTree } from "./prefixTree.ts"
import { cachedPlaces } from "./cached.ts"
import { scoreTargets, type Scoring } from "./targets.ts"

/** Tables with room for the tallest stack of the micro-batches. */
interface Stack extends Disposable {
  readonly tokens: Tables
  readonly states: Tables
}

const stackFor = ({ decoder: { manifest }, device }: Network, microBatches: ReadonlyArray<MicroBatch>): Stack => {
  const tallest = (kind: "slots" | "states"): number =>
    microBatches.reduce((most, microBatch) => Math.max(most, spanEnd(microBatch[kind])), 0)
  const tokens = new Tables(device, manifest.tables, tallest("slots"))
  const states = new Tables(device, manifest.states, tallest("states"))
  return { tokens, states, [Symbol.dispose]: () => [tokens, states].forEach((tables) => tables[Symbol.dispose]()) }
}

const memoryOf = (arena: Arena, { states, tokens }: Stack, { slots }: MicroBatch, reuse = computeAll): Memory => ({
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
  const microBatches = cutMicroBatches(tree, network.plan.batchRows)
  using stack = stackFor(network, microBatches)
  const scored: Array<ReadonlyArray<ScoredToken>> = []
  for (const microBatch of microBatches) {
    using arena = network.device.arena()
    const { pass, x } = begin(network, arena, microBatch, memoryOf(arena, stack, microBatch), false)
    network.device.meter.count("forward", x.rows)
    scored.push(await scoreTargets(network, await infer(network, pass, x), microBatch, scoring))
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
  const { adapter, decoder, plan, activationCache } = network
  const microBatches = cutMicroBatches(tree, plan.batchRows)
  const longest = tree.branches.reduce((most, { path }) => Math.max(most, path.length), 0)
  const places = cachedPlaces(network, tree, longest)
  const keptTokens = activationCache.keptTokens(longest)
  using stack = stackFor(network, microBatches)
  using gradients = stackFor(network, microBatches)
  const scored: Array<ReadonlyArray<ScoredToken>> = []

  /** Takes a micro-batch forward, and gives what takes it back. */
  const forward = async (microBatch: MicroBatch, load: number): Promise<() => Promise<void>> => {
    const arena = owner.child()
    const rows = microBatch.tokens.length
    const own = places.slice(microBatch.firstNode, microBatch.firstNode + rows)
    const cached = readCached(arena, decoder, microBatch.branches, own)
    const computed = cached?.computed ?? rows
    const { pass, x } = begin(network, arena, microBatch, memoryOf(arena, stack, microBatch, cached?.reuse), true)
    // Reading a layer from the cache again costs little, so it is not worth much memory.
    const room = computed < rows / 2 ? Math.min(keptTokens, plan.batchRows) : keptTokens
    // Whatever is stacked on it has the first claim, since a prompt is recomputed once for all of its branches.
    const { backward, y } = await trace(network, pass, x, (room - load) / rows, computed)
    return async () => {
      const context: Backward = {
        viewers: pass.layouts.map(([layout]) => viewerTiles(arena, layout!)),
        gradient: (name) => adapter.lora(name, gradient)!,
        dTable: (name) => gradients.tokens.get(name),
        dStates: (name) => gradients.states.get(name)
      }
      const dy = arena.zeros(y.rows, y.cols)
      scored.push(await scoreTargets(network, y, microBatch, scoring, dy))
      await backward(context, dy)
      gradients.tokens.clear(microBatch.slots.first, microBatch.slots.count)
      gradients.states.clear(microBatch.states.first, microBatch.states.count)
      arena.release()
    }
  }

  const waiting: Array<() => Promise<void>> = []
  for (const [index, load] of loads(microBatches).entries()) {
    waiting.push(await forward(microBatches[index]!, load))
    while (waiting.length > (microBatches[index + 1]?.depth ?? 0)) await waiting.pop()!()
  }
  // Otherwise the last layers' work would be timed as whatever comes next.
  await network.device.finish()
  return scored.flat()
}
