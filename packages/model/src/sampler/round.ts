/** One round of the sampler: compute what the waiting sequences lack, and draw a token for each that is ready. */
import {
  activate,
  type Arena,
  type Draw,
  type Drawn,
  gatherInto,
  logitChunkRows,
  logSoftmax,
  type Replay,
  replayInputs,
  sample,
  scatterRows,
  truncate,
  uploadDraws
} from "@effect-grpo/compute/internal"
import type { SampleKey, SampleOptions } from "@effect-grpo/core"
import { isSameSampling, type Sampling, samplingOf } from "@effect-grpo/core/internal"
import { Array as Arr } from "effect"
import type { Memory } from "../blocks/Block.ts"
import { begin, infer, logitsOf, type Network } from "../Network.ts"
import { type CacheWriter, notCached } from "../reuse/ActivationCache.ts"
import { type Bank, finalStates } from "./Bank.ts"
import { planBatch, type Round } from "./batch.ts"
import type { Cursor, PrefixCache } from "./PrefixCache.ts"

export interface SequenceState extends Cursor {
  readonly key: SampleKey
  adapter: Sampler
  readonly tokens: Array<number>
  isPrompt: boolean
}

/** One for each adapter. They share the cache. */
export interface Sampler {
  readonly network: Network
  readonly cache: PrefixCache
  /** Of the last round in which every sequence had one token to compute. */
  readonly replay: Replay
}

const banksOf = (cache: PrefixCache, users: ReadonlyArray<{ readonly bank?: number }>): ReadonlyArray<Bank> =>
  Array.from(new Set(users.map(({ bank }) => bank)), (bank) => cache.banks[bank!]!)

const compute = async (
  { cache, network, replay }: Sampler,
  arena: Arena,
  batch: Round,
  writer: CacheWriter
): Promise<void> => {
  const { decoder, device } = network
  const banks = banksOf(cache, batch.branches)
  const memory: Memory = {
    slots: arena.indices(batch.slots),
    tables: (keys, values) =>
      banks.map((bank) => ({ k: bank.table(keys), v: bank.table(values), firstSlot: bank.firstSlot })),
    states: (name) => cache.states.tables.get(name),
    reuse: writer.reuse
  }
  const { pass, x } = begin(network, arena, batch, memory, false)
  const throughLayers = async (): Promise<void> => {
    using scratch = device.arena()
    const final = activate(scratch, decoder.finalNorm.of(await infer(network, { ...pass, arena: scratch }, x)))
    for (const bank of banks) scatterRows(device, final, pass.slots, bank.slots.tables.get(finalStates), bank.firstSlot)
  }
  device.meter.count("sampler", x.rows)
  if (x.rows > batch.branches.length) return throughLayers()

  // Asking for a table makes it grow, which must not be replayed.
  const { states, tables } = decoder.manifest
  const held = [
    banks.flatMap((bank) => [...tables.keys(), finalStates].map((name) => bank.table(name))),
    banks.map(({ firstSlot, slots }) => [firstSlot, slots.tables.rows]),
    [...states.keys()].map(memory.states)
  ]
  const layouts = pass.layouts.flat().map((layout) => replayInputs(layout, x.rows))
  await replay.run(
    [x, pass.layerInputs, pass.slots, pass.rotary, pass.scan, layouts, held, writer.replayInputs],
    throughLayers
  )
}

/** `sequences` are those of `waiting` that there is memory for, bank after bank. Each has followed the cache. */
export const playRound = async (
  sampler: Sampler,
  arena: Arena,
  sequences: ReadonlyArray<SequenceState>,
  waiting: ReadonlyMap<SequenceState, SampleOptions>
): Promise<ReadonlyMap<SequenceState, Drawn>> => {
  const { cache, network } = sampler
  const { decoder, device, plan, activationCache } = network
  if (cache.isRecurrent) for (const sequence of sequences) cache.advanceTip(sequence)
  // Sequences that trail another need only the output head. Serving them first lets them catch up and share its rows.
  const someTrail = sequences.some((sequence) => cache.follow(sequence))
  const batch = someTrail ? undefined : planBatch(cache, sequences, [...waiting.keys()], plan.batchRows)
  const ready = sequences
    .filter((sequence) => cache.follow(sequence))
    .slice(0, logitChunkRows(device, decoder.vocabulary))
  // Read before anything is awaited, since a sequence can be closed at any time.
  const tips = ready.map(({ path }) => path.at(-1)!)
  const tipSlots = ready.map(({ bank }, at) => cache.banks[bank]!.firstSlot + tips[at]!.slot)
  const distinct = [...new Set(tipSlots)]
  const [banks, slots] = [banksOf(cache, ready), arena.indices(distinct)]
  const options = ready.map((sequence) => waiting.get(sequence)!)
  const drawOf = (at: number): Draw => {
    const { key, path } = ready[at]!
    const episode = (key.episode + (options[at]!.salt ?? 0)) >>> 0
    return { row: distinct.indexOf(tipSlots[at]!), key: [key.seed, key.step, key.group, episode, path.length] }
  }
  const bySampling = Arr.dedupeWith<Sampling>(options.map(samplingOf), isSameSampling).map((sampling) => {
    const members = [...options.keys()].filter((at) => isSameSampling(options[at]!, sampling))
    return { sampling, members, draws: uploadDraws(arena, members.map(drawOf)) }
  })

  activationCache.beginRound(cache.rows, sequences.length, Math.max(...sequences.map(({ tokens }) => tokens.length)))
  // Step 0 is an evaluation's, which no learner follows, and a pinned adapter's activations are not the learner's.
  const isTraining = !network.lora && sequences.some(({ key }) => key.step > 0)
  if (batch) await compute(sampler, arena, batch, isTraining ? activationCache.write(arena, batch.nodes) : notCached)
  if (ready.length === 0) return new Map()

  const final = arena.empty(slots.rows, decoder.hidden)
  for (const bank of banks) gatherInto(device, bank.slots.tables.get(finalStates), slots, final, bank.firstSlot)
  const { logits } = logitsOf(arena, decoder, final)
  const drawn = new Map<SequenceState, Drawn>()
  for (const { draws, members, sampling } of bySampling) {
    const { temperature } = sampling
    const distribution = truncate(arena, logSoftmax(arena, logits, temperature || 1), sampling)
    const own = await sample(arena, distribution, draws, temperature === 0)
    for (const [at, next] of Arr.zip(members, own)) {
      if (isTraining) activationCache.writeDraw(tips[at]!, next, sampling)
      drawn.set(ready[at]!, next)
    }
  }
  return drawn
}
