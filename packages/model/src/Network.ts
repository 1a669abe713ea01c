/** A loaded model with its adapter, and the walk through its layers that sampler and learner share. */
import {
  type Arena,
  attentionLayout,
  type Branch,
  type Device,
  matmul,
  matmulBackward,
  rotaryTable,
  type Run,
  scanLayout,
  softCap,
  softCapBackward,
  type Tensor
} from "@effect-grpo/compute/internal"
import { ComputeError, ContextOverflow, InputError } from "@effect-grpo/core"
import { type Sampling, samplingOf, SamplingSchema } from "@effect-grpo/core/internal"
import { Array as Arr, Effect, Number as Num } from "effect"
import type { Adapter } from "./adapter/Adapter.ts"
import type { Decoder } from "./architectures/decoder.ts"
import type { Backward, Memory, Pass } from "./blocks/Block.ts"
import { checkOptions } from "./checkOptions.ts"
import type { Allowances } from "./memory/plan.ts"
import type { Arithmetic } from "./Arithmetic.ts"
import type { ActivationCache } from "./reuse/ActivationCache.ts"

export interface Network {
  readonly device: Device
  readonly decoder: Decoder
  readonly adapter: Adapter
  /** Factors in place of the adapter's. */
  readonly lora?: Pass["lora"]
  /** By the step that it plays, the same weights under an earlier adapter. */
  readonly pinned: Map<number, Network>
  readonly plan: Allowances
  readonly activationCache: ActivationCache
  readonly arithmetic: Arithmetic
}

/** The tokens to compute, branch after branch. */
export interface Batch {
  readonly tokens: ReadonlyArray<number>
  /** In the sampler, those in one bank of its cache lie together. */
  readonly branches: ReadonlyArray<Branch & { readonly bank?: number }>
  /** The same rows, as recurrent layers walk them. */
  readonly runs: ReadonlyArray<Run>
}

export const layoutsOf = (arena: Arena, { manifest }: Decoder, branches: Batch["branches"]): Pass["layouts"] => {
  const banks = Arr.isReadonlyArrayNonEmpty(branches) ? Arr.groupWith(branches, (a, b) => a.bank === b.bank) : []
  const rows = Num.sumAll(branches.map((branch) => branch.rows))
  return manifest.attentionKinds.map(({ heads }) => {
    let first = 0
    return banks.map((own) => {
      const layout = attentionLayout(arena, heads, own, { first, rows })
      for (const branch of own) first += branch.rows
      return layout
    })
  })
}

/** Starts a pass, and embeds its tokens. The uploads come first, since one after a dispatch costs a submission. */
export const begin = (
  { adapter, decoder, lora = (name) => adapter.lora(name) }: Network,
  arena: Arena,
  batch: Batch,
  memory: Memory,
  training: boolean
): { readonly pass: Pass; readonly x: Tensor } => {
  const { branches, runs, tokens } = batch
  const positions = branches.flatMap(({ path, rows }) =>
    Array.from({ length: rows }, (_, row) => path.length - rows + row)
  )
  const kinds = decoder.manifest.attentionKinds
  const frequencies = kinds.map((kind) => arena.upload(kind.frequencies, kind.frequencies.length))
  const [ids, layouts] = [arena.indices(tokens), layoutsOf(arena, decoder, branches)]
  const [scan, places] = [scanLayout(arena, runs, training), arena.indices(positions)]
  const rotary = kinds.map(({ rotaryScale }, kind) => rotaryTable(arena, places, frequencies[kind]!, rotaryScale))
  const { layerInputs, x } = decoder.embed(arena, ids)
  return { pass: { ...memory, arena, layouts, scan, rotary, layerInputs, lora }, x }
}

/** The output head, on rows that have been through the final norm. `backward` may overwrite its argument. */
export const logitsOf = (
  arena: Arena,
  { head, logitCap: cap }: Decoder,
  x: Tensor
): { readonly logits: Tensor; readonly backward: (dLogits: Tensor) => Tensor } => {
  const raw = matmul(arena, x, head())
  return {
    logits: cap ? softCap(arena, raw, cap) : raw,
    backward: (dLogits) =>
      matmulBackward(arena, cap ? softCapBackward(arena.device, raw, cap, dLogits) : dLogits, head())
  }
}

/** Takes `x` through every layer, and keeps only the result. */
export const infer = async ({ decoder, device }: Network, pass: Pass, x: Tensor): Promise<Tensor> => {
  const [own, held] = [pass.arena.child(), pass.arena.child()]
  let y = x
  for (const layer of decoder.layers) {
    y = layer({ ...pass, arena: own }, y).y
    held.release()
    held.adopt(own, y)
    own.release()
    await device.pace()
  }
  return y
}

export interface Trace {
  readonly y: Tensor
  /** Takes the gradient of `y` back through every layer, in place. */
  readonly backward: (context: Backward, dy: Tensor) => Promise<void>
}

/**
 * Takes `x` through every layer for training. The last `keptShare` of them keep their activations. The others keep
 * only their input, and are computed again on the way back.
 */
export const trace = async (
  { decoder, device }: Network,
  pass: Pass,
  x: Tensor,
  keptShare: number,
  computedRows: number
): Promise<Trace> => {
  const undo: Array<(context: Backward, dy: Tensor) => void> = []
  let y = x
  device.meter.count("forward", computedRows)
  for (const [index, layer] of decoder.layers.entries()) {
    const recompute = decoder.layers.length - index > keptShare * decoder.layers.length
    const input = y
    const own = { ...pass, arena: pass.arena.child() }
    const step = layer({ ...own, forwardOnly: recompute }, input)
    y = recompute ? pass.arena.adopt(own.arena, step.y) : step.y
    if (recompute) own.arena.release()
    undo.unshift((context, dy) => {
      if (recompute) device.meter.count("recompute", computedRows / decoder.layers.length)
      const { backward } = recompute ? layer(own, input) : step
      backward(context, dy)
      own.arena.release()
    })
    await device.pace()
  }
  return {
    y,
    backward: async (context, dy) => {
      device.meter.count("backward", x.rows)
      for (const layer of undo) {
        layer(context, dy)
        await device.pace()
      }
    }
  }
}

export const notANumber = (): ComputeError =>
  new ComputeError({
    reason: "Internal",
    message: "The model's output is not a number.",
    remedy: "If training diverged, lower the learning rate; otherwise check the weights and the adapter."
  })

/** Checks `tokens` as the end of a sequence that already holds `before`. */
export const checkTokens = (
  { decoder, plan: { contextLength: limit } }: Network,
  tokens: ReadonlyArray<number>,
  before = 0
): Effect.Effect<void, ContextOverflow | InputError> => {
  const { vocabulary } = decoder
  const total = before + tokens.length
  if (total > limit) {
    return Effect.fail(
      new ContextOverflow({
        tokens: total,
        limit,
        message: `A sequence of ${total} tokens does not fit the model's context of ${limit}.`,
        remedy:
          limit < decoder.contextLength
            ? `Shorten it, or raise contextLength (--context-length). With the memory for it, the model takes ${decoder.contextLength}.`
            : "Shorten it, or use a model with a longer context."
      })
    )
  }
  const at = tokens.findIndex((token) => !Number.isInteger(token) || token < 0 || token >= vocabulary)
  if (at < 0) return Effect.void
  return Effect.fail(
    new InputError({
      message: `Token ${before + at} is ${tokens[at]}, and the model's ids run from 0 to ${vocabulary - 1}.`,
      remedy: "Use ids from this model's own tokenizer."
    })
  )
}

export const checkSampling = (sampling: Sampling): Effect.Effect<unknown, InputError> => {
  const { temperature } = sampling
  if (!(temperature > 0 && Number.isFinite(temperature)))
    return Effect.fail(
      new InputError({ message: `The temperature is ${temperature}.`, remedy: "Use a number above 0." })
    )
  return checkOptions("A sampling option", SamplingSchema, samplingOf(sampling))
}
