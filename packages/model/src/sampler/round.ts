/** One round of the sampler: compute what the waiting sequences lack, and draw a token for each that is ready. */
import {
  type Arena,
  type Branch,
  type Drawn,
  gatherRows,
  logitChunkRows,
  logSoftmax,
  matmul,
  sample
} from "@effect-grpo/compute/internal"
import type { SampleKey } from "@effect-grpo/core"
import { type Batch, begin, infer, type Network } from "../Network.ts"
import type { Node, PrefixCache } from "./PrefixCache.ts"

export interface SequenceState {
  readonly key: SampleKey
  readonly tokens: Array<number>
  /** The nodes of the tokens that have been computed. */
  readonly path: Array<Node>
}

/** A long prompt is taken in pieces, which bounds a round's memory and how long it holds up the others. */
const prefillRows = 512

const finalStates = "final"

/** Follows the cache as far as it goes. True when that is the whole sequence. */
const follow = (cache: PrefixCache, { path, tokens }: SequenceState): boolean => {
  while (path.length < tokens.length && cache.has(path, tokens[path.length]!)) cache.extend(path, tokens[path.length]!)
  return path.length === tokens.length
}

/** Claims slots for the tokens to compute. Every sequence advances by at least one. */
const planBatch = (cache: PrefixCache, sequences: ReadonlyArray<SequenceState>): Batch => {
  const tokens: Array<number> = []
  const branches: Array<Branch> = []
  for (const sequence of sequences) {
    if (follow(cache, sequence)) continue
    const { path } = sequence
    const fresh = sequence.tokens.slice(path.length, path.length + Math.max(1, prefillRows - tokens.length))
    for (const token of fresh) cache.extend(path, token)
    tokens.push(...fresh)
    branches.push({ path: path.map(({ slot }) => slot), rows: fresh.length })
  }
  return { tokens, branches }
}

const compute = async (network: Network, cache: PrefixCache, arena: Arena, batch: Batch): Promise<void> => {
  const slots = arena.indices(batch.branches.flatMap(({ path, rows }) => path.slice(-rows)))
  const { pass, x } = begin(network, arena, batch, (name, rows) => cache.store(name, rows, slots))
  await infer(network, pass, x)
  pass.remember(finalStates, network.decoder.finalNorm(pass, x).y)
}

export const playRound = async (
  network: Network,
  cache: PrefixCache,
  arena: Arena,
  sequences: ReadonlyArray<SequenceState>,
  temperature: number
): Promise<ReadonlyMap<SequenceState, Drawn>> => {
  const { decoder, device } = network
  // Sequences that trail another need only the output head. Serving them first lets them catch up and share its rows.
  const batch = sequences.some((sequence) => follow(cache, sequence)) ? undefined : planBatch(cache, sequences)
  const ready = sequences
    .filter((sequence) => follow(cache, sequence))
    .slice(0, logitChunkRows(device.limits.bindingBytes, decoder.vocabulary))
  // Read before anything is awaited, since a sequence can be closed at any time.
  const slots = [...new Set(ready.map(({ path }) => path.at(-1)!.slot))]
  const draws = ready.map(({ key, path }) => ({
    row: slots.indexOf(path.at(-1)!.slot),
    key: [key.seed, key.step, key.group, key.episode, path.length] as const
  }))

  if (batch) await compute(network, cache, arena, batch)
  if (ready.length === 0) return new Map()
  const logits = matmul(arena, gatherRows(arena, cache.table(finalStates), arena.indices(slots)), decoder.head())
  const drawn = await sample(arena, logSoftmax(arena, logits, temperature), draws)
  return new Map(ready.map((sequence, index) => [sequence, drawn[index]!]))
}
