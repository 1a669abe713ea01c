/** Shares a device's memory between sampler and learner, or says which setting keeps the model from fitting. */
import { ComputeError, InputError } from "@effect-grpo/core"
import { Result } from "effect"
import type { PageRows } from "../reuse/Pages.ts"
import { type Footprint, type MemoryUse, totalOf } from "./footprint.ts"

export interface MemoryOptions {
  /** The most tokens in a sequence, prompt included. By default, as many as the model and the memory allow. */
  readonly contextLength?: number | undefined
  /** Without a `contextLength`, the plan is for sequences of this many tokens, and at least that many must fit. */
  readonly completionLength?: number | undefined
  /** How many sequences are open at once: the episodes of the steps that play together. 8 by default. Those that do not fit wait. */
  readonly sequences?: number | undefined
  /** How many earlier adapters the sampler holds: with `maxStaleness` above 0, one more than that. None by default. */
  readonly pinnedAdapters?: number | undefined
  /** The memory to plan for. By default, nine tenths of the device's, or no limit where that cannot be told. */
  readonly memoryBytes?: number | undefined
  /** Memory for activations: the sampler's, and those kept for the backward pass. What exceeds it is recomputed. */
  readonly activationBytes?: number | undefined
}

/** What sampler and learner must stay within. */
export interface Allowances {
  readonly contextLength: number
  readonly batchRows: number
  /** The cache has so many banks, each with room for so many distinct tokens. */
  readonly banks: number
  readonly bankTokens: number
  readonly cachedSequences: number
  /**
   * What the sampler's activation cache and the learner's kept activations share, while the cache holds so many tokens and the
   * longest sequence has so many. So memory that is set aside for a long sequence is not idle while there is none.
   */
  readonly activationBytes: (cachedTokens: number, longest: number) => number
  readonly keptTokenBytes: number
  readonly pageRows: PageRows
  /** What a card's buffers may take, whether in use or kept for the next step. */
  readonly bufferBytes: number | undefined
}

/** What a model will take of its device. */
export interface MemoryPlan {
  /** The peak, while so many sequences of so many tokens are sampled at once and then trained on. */
  readonly tokens: number
  readonly sequences: number
  readonly bytes: MemoryUse
  readonly totalBytes: number
  /** Null where the device's memory cannot be told. */
  readonly availableBytes: number | null
  /** The longest sequence that will be accepted. */
  readonly contextLength: number
}

export interface Setting {
  /** For micro-batches of at most so many rows. */
  readonly footprint: (microBatchRows: number) => Footprint
  readonly modelContext: number
  readonly deviceBytes: number | undefined
  readonly software: boolean
  /** The weights' bytes with each value of `quantize` that is worth suggesting, best first. */
  readonly quantised?: Readonly<Record<string, number>>
}

/** An unknown amount of memory may be little. */
const modestActivationBytes = 2 ** 30
/** A CPU's is shared with the environments and everything else, so activations get what the weights leave of this. */
const hostBytes = 8 * 2 ** 30
/** Nor more than it takes to cache so many tokens whole. On a CPU, what is left out then costs little time. */
const hostTokens = 6144
const usualLength = 4096
/** So that a device whose memory is unknown is not given banks without end. */
const mostBanks = 16

const size = (bytes: number): string =>
  bytes >= 2 ** 30 ? `${(bytes / 2 ** 30).toFixed(2)} GiB` : `${Math.ceil(bytes / 2 ** 20)} MiB`

const itemised = (use: MemoryUse): string =>
  Object.entries(use)
    .map(([name, bytes]) => `${name} ${size(bytes)}`)
    .join(", ")

/** The plan as the line that is logged when a model loads. */
export const describePlan = ({ availableBytes, bytes, contextLength, ...plan }: MemoryPlan): string =>
  `Memory plan for ${plan.sequences} × ${plan.tokens} tokens at once: ${size(plan.totalBytes)}` +
  `${availableBytes === null ? "" : ` of ${size(availableBytes)}`} (${itemised(bytes)}). ` +
  `A sequence may reach ${contextLength} tokens.`

/** The largest whole number up to `most` that passes, or 0. */
const largest = (most: number, passes: (value: number) => boolean): number => {
  let [low, high] = [0, most]
  while (low < high) {
    const middle = Math.ceil((low + high) / 2)
    if (passes(middle)) low = middle
    else high = middle - 1
  }
  return low
}

type Planned = Result.Result<{ readonly plan: MemoryPlan; readonly allowances: Allowances }, ComputeError | InputError>

const planFor = (
  footprint: Footprint,
  { deviceBytes, modelContext, quantised = {}, software }: Setting,
  options: MemoryOptions,
  usualContext?: number
): Planned => {
  const { activationBytes, completionLength, contextLength: chosen, sequences = 8 } = options
  if (chosen !== undefined && chosen > modelContext) {
    return Result.fail(
      new InputError({
        message: `contextLength is ${chosen}, and the model's context is ${modelContext}.`,
        remedy: "Lower contextLength (--context-length), or leave it out."
      })
    )
  }
  const available = options.memoryBytes ?? 0.9 * (deviceBytes ?? Infinity)
  const keeping = (bytes: number): number => Math.floor(bytes / footprint.keptTokenBytes)
  /** One sequence at a time, with nothing kept that could be recomputed unless that was asked for. */
  const least = (tokens: number, kept = activationBytes ?? 0): MemoryUse =>
    footprint.use({ tokens, sequences: 1, keptTokens: keeping(kept) })
  const longestWithin = (bytes: number): number =>
    largest(Math.min(modelContext, footprint.longestSequence), (tokens) => totalOf(least(tokens)) <= bytes)

  const longest = longestWithin(available)
  const required = Math.min(modelContext, chosen ?? usualContext ?? completionLength ?? 1)
  if (longest < required) {
    const isBinding = totalOf(least(required)) <= available
    const length =
      chosen === undefined ? "completionLength (--max-completion-length)" : "contextLength (--context-length)"
    const { adapter, weights } = least(1)
    const [quantize, needed] =
      Object.entries(quantised)
        .map(([name, bytes]) => [name, totalOf(least(required)) - weights + bytes] as const)
        .find(([, total]) => total <= available) ?? []
    const smaller = !isBinding && needed ? `With --quantize ${quantize} (quantize) it needs ${size(needed)}.` : ""
    const remedies = [
      [
        !isBinding && totalOf(least(required, 0)) <= available,
        "Lower activationBytes (--activation-memory), or leave it out."
      ],
      [longest > 0, `Lower ${length}: at most ${longest} tokens fit, prompt included. ${smaller}`.trim()],
      [smaller !== "", smaller],
      [!isBinding && totalOf(least(1)) - adapter < available, "Lower lora.r (--lora-r), or adapt fewer projections."],
      [true, "Use a smaller model, or a larger device. memoryBytes (--device-memory) overrides the amount of memory."]
    ] as const
    return Result.fail(
      new ComputeError({
        reason: isBinding ? "TooLarge" : "OutOfMemory",
        message: isBinding
          ? `One layer's cache for a sequence of ${required} tokens does not fit one of the device's bindings.`
          : `One sequence of ${required} tokens needs ${size(totalOf(least(required)))} (${itemised(least(required))}), and there is ${size(available)}.`,
        remedy: remedies.find(([applies]) => applies)![1]
      })
    )
  }

  const tokens = Math.min(longest, chosen ?? completionLength ?? usualLength)
  // Room for the longest sequence is set aside, so by default it gets only half of what the model leaves.
  const contextLength =
    chosen ??
    usualContext ??
    Math.max(Math.min(longest, 2 * tokens), longestWithin((totalOf(least(1)) + available) / 2))
  const spare = available - totalOf(least(contextLength))
  const { cacheableTokenBytes, sequenceBytes, tokenBytes } = footprint
  const onHost = Math.min(
    spare / 2,
    Math.max(modestActivationBytes, hostBytes - least(1).weights),
    Math.max(modestActivationBytes / 2, hostTokens * cacheableTokenBytes)
  )
  // A card's activations are given whatever is free at the time, and so nothing is set aside for them.
  const reserved = activationBytes ?? (spare === Infinity ? modestActivationBytes : software ? onHost : undefined)
  /** One sequence is the longest, and each of the others adds so many tokens to the cache. */
  const totalFor = (count: number, own: number): number =>
    totalOf(footprint.use({ tokens: contextLength, sequences: count, keptTokens: keeping(reserved ?? 0) })) -
    (count - 1) * (contextLength - own) * tokenBytes
  // The cache holds a prompt once, however many share it. So sequences may run if half the spare memory has their states.
  const canRun = (count: number): boolean =>
    totalFor(count, tokens) <= available || totalFor(count, 0) + (count - 1) * sequenceBytes <= available
  const atOnce = Math.max(1, largest(Math.min(sequences, footprint.mostSequences), canRun))
  const cachedTokens = contextLength + Math.floor(Math.max(0, available - totalFor(atOnce, 0)) / tokenBytes)
  const wantedBanks = Math.min(mostBanks, Math.ceil(cachedTokens / footprint.mostTokens))
  const bankTokens = Math.min(footprint.mostTokens, Math.max(contextLength, Math.floor(cachedTokens / wantedBanks)))
  const banks = Math.min(wantedBanks, Math.floor(cachedTokens / bankTokens))

  const activationRoom: Allowances["activationBytes"] = (cached, length) => {
    const others = totalOf(footprint.use({ tokens: length, sequences: atOnce, keptTokens: 0 }))
    const free = Math.max(0, available - others - (cached - atOnce * length) * tokenBytes)
    // Each kind of layer has buffers of its own sizes, and a card keeps them all if that costs it little.
    return reserved === undefined ? free - Math.min(2 * footprint.workingBytes, free / 8) : Math.min(reserved, free)
  }
  const planned = Math.min(atOnce, banks * Math.floor(bankTokens / tokens))
  const bytes = footprint.use({
    tokens,
    sequences: planned,
    keptTokens: keeping(activationRoom(planned * tokens, tokens))
  })
  return Result.succeed({
    plan: {
      tokens,
      sequences: planned,
      bytes,
      totalBytes: totalOf(bytes),
      availableBytes: available === Infinity ? null : available,
      contextLength
    },
    allowances: {
      contextLength,
      batchRows: footprint.batchRows,
      banks,
      bankTokens,
      cachedSequences: sequenceBytes === 0 ? Infinity : atOnce,
      activationBytes: activationRoom,
      keptTokenBytes: footprint.keptTokenBytes,
      bufferBytes: software || available === Infinity ? undefined : available - bytes.weights - bytes.runtime,
      pageRows: { least: Math.min(footprint.batchRows / 2, atOnce * contextLength), most: footprint.mostPageRows }
    }
  })
}

/** Longer micro-batches than this save dispatches, which is worth neither a shorter context nor keeping a sequence waiting. */
const modestMicroBatchRows = 2048

export const planMemory = (setting: Setting, options: MemoryOptions): Planned =>
  Result.map(planFor(setting.footprint(modestMicroBatchRows), setting, options), (modest) => {
    const longer = Result.getOrElse(
      planFor(setting.footprint(Infinity), setting, options, modest.plan.contextLength),
      () => modest
    )
    return longer.allowances.cachedSequences < modest.allowances.cachedSequences ? modest : longer
  })
