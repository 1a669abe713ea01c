/** What a model takes on the device, in bytes, from its config alone. */
import {
  ceilDiv,
  type Limits,
  logitChunkRows,
  type Packing,
  weightBytes,
  type WeightType
} from "@effect-grpo/compute/internal"
import { Number } from "effect"
import type { AdapterShape } from "../adapter/Adapter.ts"
import type { Decoder } from "../architectures/decoder.ts"
import { heldAs } from "../checkpoint/quantize.ts"
import { cacheableBytes } from "../reuse/Pages.ts"

export interface MemoryUse {
  readonly weights: number
  /** With its gradient, the optimiser's two moments, the KL term's reference and those that are pinned. */
  readonly adapter: number
  /** Keys and values: the sampler's, and the learner's with their gradients. */
  readonly cache: number
  /** Recurrent states, likewise. */
  readonly state: number
  readonly activations: number
  readonly logits: number
  /** The driver and its compiled kernels, and on a software driver the rest of the process. */
  readonly runtime: number
}

export const totalOf = (use: MemoryUse): number => Number.sumAll(Object.values(use))

export interface Load {
  /** In the longest sequence. */
  readonly tokens: number
  /** That the sampler holds at once. */
  readonly sequences: number
  /** Whose activations the learner may keep. The sampler's activation cache takes its memory from the same allowance. */
  readonly keptTokens: number
}

export interface Footprint {
  readonly batchRows: number
  /** What the sampler holds for a token and for a sequence, and what the learner holds for a token that it keeps. */
  readonly tokenBytes: number
  readonly sequenceBytes: number
  readonly keptTokenBytes: number
  /** What the sampler caches for a token. */
  readonly cacheableTokenBytes: number
  /** One layer of a whole micro-batch, on its way back. */
  readonly workingBytes: number
  /** Each table must fit one binding. */
  readonly mostTokens: number
  readonly mostSequences: number
  readonly mostPageRows: number
  readonly longestSequence: number
  readonly use: (load: Load) => MemoryUse
}

export interface DeviceFacts {
  readonly limits: Pick<Limits, "bindingBytes">
  readonly tuning: { readonly batchRows: number; readonly chunkBytes: number }
}

/** A sequence's own, its prompt's, and that of the place where its prompt leaves the others'. */
export const statesPerSequence = 3

const bytesOf = (widths: Iterable<number>): number => 4 * Number.sumAll(widths)

/** `known` has the types of matrices whose headers have been read. */
export const weightsOf = (
  { dtype, manifest }: Decoder,
  packing?: Packing,
  known?: ReadonlyMap<string, WeightType>
): number =>
  Number.sumAll(
    Array.from(manifest.shapes, ([name, shape]) => {
      if (shape.length !== 2) return 4 * Number.multiplyAll(shape)
      const usual = packing && manifest.packable.has(name) ? heldAs(dtype, shape[1]!, packing) : dtype
      return weightBytes(shape[0]!, shape[1]!, known?.get(name) ?? usual)
    })
  )

export const footprint = (
  decoder: Decoder,
  { projections, r }: AdapterShape,
  device: DeviceFacts,
  microBatchRows = Infinity,
  { pinnedAdapters = 0, weights = weightsOf(decoder) } = {}
): Footprint => {
  const { hidden, layers, logitCap, manifest, vocabulary } = decoder
  const { bindingBytes } = device.limits
  const fitting = (widths: Iterable<number>): number => Math.floor(bindingBytes / 4 / Math.max(1, ...widths))
  const batchRows = Math.max(
    1,
    Math.min(microBatchRows, device.tuning.batchRows, 2 ** Math.floor(Math.log2(fitting([manifest.widest]))))
  )
  const adapter = (5 + pinnedAdapters) * bytesOf(projections.map(({ inputs, outputs }) => r * (inputs + outputs)))
  const tableBytes = bytesOf(manifest.tables.values())
  const stateBytes = bytesOf(manifest.states.values())
  const tokenBytes = tableBytes + 4 * hidden
  const keptTokenBytes = 4 * (manifest.activations + r * projections.length)
  const cacheableTokenBytes = cacheableBytes(manifest.cacheable, false) + cacheableBytes(manifest.cacheable, true)
  const mostTokens = fitting([hidden, ...manifest.tables.values()])
  const mostStates = stateBytes === 0 ? Infinity : fitting(manifest.states.values())

  const use = ({ keptTokens, sequences, tokens }: Load): MemoryUse => {
    const rows = Math.min(batchRows, sequences * tokens)
    // Short sequences share a micro-batch, and a long one leaves room for the others' last micro-batches.
    const stacked = Math.min(sequences * tokens, tokens + batchRows)
    // A micro-batch keeps whole layers.
    const unit = rows / layers.length
    const kept = Math.min(unit * Math.floor(keptTokens / unit), stacked)
    // A micro-batch that is read from the cache keeps little, so caching and keeping seldom take their most at the same time.
    const caching = sequences * tokens * cacheableTokenBytes + Math.min(kept, rows) * keptTokenBytes
    const held = Math.max(Math.max(0, kept - unit) * keptTokenBytes, Math.min(keptTokens * keptTokenBytes, caching))
    // The layer on its way back, which is one of those kept if any are. Its ranks have values and gradients too.
    const working = 4 * rows * (manifest.working + (2 * r * projections.length) / layers.length)
    return {
      weights,
      adapter,
      cache: sequences * tokens * tokenBytes + 2 * stacked * tableBytes,
      state: (statesPerSequence * sequences + 2 * ceilDiv(tokens, batchRows)) * stateBytes,
      activations: held + (stacked - kept) * 4 * hidden * layers.length + 4 * stacked * manifest.layerInputs + working,
      logits: (logitCap ? 8 : 4) * vocabulary * Math.min(rows, logitChunkRows(device, vocabulary)),
      runtime: 2 ** 29
    }
  }
  return {
    batchRows,
    tokenBytes,
    sequenceBytes: statesPerSequence * stateBytes,
    keptTokenBytes,
    cacheableTokenBytes,
    workingBytes: 4 * batchRows * manifest.working,
    mostTokens,
    mostPageRows: fitting([manifest.widest]),
    mostSequences: Math.floor(mostStates / statesPerSequence),
    longestSequence: mostStates < statesPerSequence ? 0 : Math.min(mostTokens, mostStates * batchRows),
    use
  }
}
