/** One round of the sampler: compute what the waiting sequences lack, and draw a token for each that is ready. */
import {
  type Arena,
  type Drawn,
  gatherRows,
  logitChunkRows,
  logSoftmax,
  matmul,
  sample,
  scatterRows
} from "@effect-grpo/compute/internal"
import type { SampleKey } from "@effect-grpo/core"
import { computeAll, type Memory, type Reuse } from "../blocks/Block.ts"
import { begin, infer, type Network } from "../Network.ts"
import { planBatch, type Round } from "./batch.ts"
import { type Cursor, finalStates, type PrefixCache } from "./PrefixCache.ts"

export interface SequenceState extends Cursor {
  readonly key: SampleKey
  readonly tokens: Array<number>
  isPrompt: boolean
}

const compute = async (
  network: Network,
  cache: PrefixCache,
  arena: Arena,
  batch: Round,
  reuse: Reuse
): Promise<void> => {
  const slots = arena.indices(batch.nodes.map(({ slot }) => slot))
  const memory: Memory = {
    remember: (name, rows) => {
      const table = cache.table(name)
      scatterRows(network.device, rows, slots, table)
      return table
    },
    states: (name) => cache.states.tables.get(name),
    reuse
  }
  const { pass, x } = begin(network, arena, batch, memory, false)
  await infer(network, pass, x, "sampler")
  pass.remember(finalStates, network.decoder.finalNorm(pass, x).y)
}

/** `sequences` are those of `waiting` that there is memory for. Each has followed the cache. */
export const playRound = async (
  network: Network,
  cache: PrefixCache,
  arena: Arena,
  sequences: ReadonlyArray<SequenceState>,
  waiting: ReadonlyArray<SequenceState>,
  temperature: number
): Promise<ReadonlyMap<SequenceState, Drawn>> => {
  const { decoder, device, plan } = network
  if (cache.isRecurrent) for (const sequence of sequences) cache.advanceTip(sequence)
  // Sequences that trail another need only the output head. Serving them first lets them catch up and share its rows.
  const someTrail = sequences.some((sequence) => cache.follow(sequence))
  const batch = someTrail ? undefined : planBatch(cache, sequences, waiting, plan.batchRows)
  const ready = sequences
    .filter((sequence) => cache.follow(sequence))
    .slice(0, logitChunkRows(device.limits.bindingBytes, decoder.vocabulary))
  // Read before anything is awaited, since a sequence can be closed at any time.
  const tips = ready.map(({ path }) => path.at(-1)!)
  const slots = [...new Set(tips.map(({ slot }) => slot))]
  const draws = ready.map(({ key, path }) => ({
    row: slots.indexOf(path.at(-1)!.slot),
    key: [key.seed, key.step, key.group, key.episode, path.length] as const
  }))

  const recording = sequences.some(({ key }) => key.step > 0) ? network.recording : undefined
  if (batch) await compute(network, cache, arena, batch, recording?.record(batch.nodes) ?? computeAll)
  if (ready.length === 0) return new Map()
  const logits = matmul(
    arena,
    gatherRows(arena, cache.tokens.tables.get(finalStates), arena.indices(slots)),
    decoder.head()
  )
  const drawn = await sample(arena, logSoftmax(arena, logits, temperature), draws)
  drawn.forEach((next, index) => recording?.recordDraw(tips[index]!, next, temperature))
  return new Map(ready.map((sequence, index) => [sequence, drawn[index]!]))
}
