import { currentDevice } from "@effect-grpo/compute/internal"
import {
  AdapterError,
  type CheckpointError,
  type ComputeError,
  Gpu,
  InputError,
  Learner,
  ModelFiles,
  type ModelFilesError,
  Policy
} from "@effect-grpo/core"
import { Context, Effect, Layer, Schema } from "effect"
import { Adapter, type AdapterShape } from "./adapter/Adapter.ts"
import { loadAdapter, readAdapter } from "./adapter/peft.ts"
import { selectProjections, targetsFor } from "./adapter/targets.ts"
import { chooseArchitecture } from "./architectures/choose.ts"
import { loadWeights } from "./checkpoint/load.ts"
import type { Projection } from "./checkpoint/Manifest.ts"
import { makeLearner } from "./learner/learner.ts"
import { makePolicy } from "./sampler/policy.ts"

export interface LoraOptions {
  /** 16 by default. */
  readonly r?: number | undefined
  /** The rank by default. */
  readonly alpha?: number | undefined
  /** Module names, such as `q_proj`. By default, every projection in the decoder. */
  readonly targets?: ReadonlyArray<string> | undefined
}

export interface Options {
  readonly lora?: LoraOptions | undefined
  /** A folder that peft or a run saved. It supplies rank, alpha and targets, and training continues from it. */
  readonly adapter?: string | undefined
  /** Fixes a new adapter's starting values. 42 by default, as for training. */
  readonly seed?: number | undefined
  /** Memory for a backward pass's activations, 2 GiB by default. A longer row is recomputed layer by layer. */
  readonly activationBytes?: number | undefined
}

export type LoadError = AdapterError | CheckpointError | ComputeError | InputError | ModelFilesError

const Positive = Schema.Finite.check(Schema.isGreaterThan(0))
const Options = Schema.Struct({
  lora: Schema.optional(
    Schema.Struct({
      r: Schema.optional(Schema.Int.check(Schema.isGreaterThan(0))),
      alpha: Schema.optional(Positive),
      targets: Schema.optional(Schema.NonEmptyArray(Schema.String))
    })
  ),
  adapter: Schema.optional(Schema.String),
  seed: Schema.optional(Schema.Int.check(Schema.isBetween({ minimum: 0, maximum: 2 ** 32 - 1 }))),
  activationBytes: Schema.optional(Positive)
})

const checkOptions = (options: Options): Effect.Effect<unknown, InputError> =>
  Effect.mapError(
    Schema.decodeUnknownEffect(Options)(options, { onExcessProperty: "error" }),
    ({ message }) =>
      new InputError({
        message: `A model setting is not valid: ${message.replaceAll(/\s+/g, " ")}`,
        remedy: "Correct it. The settings are lora (r, alpha, targets), adapter, seed and activationBytes."
      })
  )

/** What `lora` leaves out comes from the saved adapter, and what it states must agree with it. */
const adapterShape = Effect.fnUntraced(function* (
  all: ReadonlyArray<Projection>,
  lora: LoraOptions,
  saved: AdapterShape | undefined
): Effect.fn.Return<AdapterShape, AdapterError> {
  const projections = yield* selectProjections(all, lora.targets ?? saved?.targets)
  const r = lora.r ?? saved?.r ?? 16
  const shape = { r, alpha: lora.alpha ?? saved?.alpha ?? r, targets: targetsFor(all, projections), projections }
  const conflict = (["r", "alpha", "targets"] as const).find(
    (key) => saved && String(saved[key]) !== String(shape[key])
  )
  if (conflict === undefined) return shape
  return yield* new AdapterError({
    reason: "Mismatch",
    message: `LoRA's ${conflict} is set to ${String(shape[conflict])}, and the saved adapter's is ${String(saved![conflict])}.`,
    remedy: "Leave the LoRA settings out when you continue from an adapter."
  })
})

/** Loads the model once, with a LoRA adapter, as both the sampler and the learner. */
export const layer = (options: Options = {}): Layer.Layer<Policy | Learner, LoadError, ModelFiles | Gpu> =>
  Layer.effectContext(
    Effect.gen(function* () {
      yield* checkOptions(options)
      const decoder = yield* chooseArchitecture
      const { projections } = decoder.manifest
      const saved = options.adapter === undefined ? undefined : yield* readAdapter(options.adapter, projections)
      const shape = yield* adapterShape(projections, options.lora ?? {}, saved?.shape)

      const device = yield* currentDevice
      const arena = device.arena()
      yield* Effect.addFinalizer(() => Effect.sync(() => arena.release()))
      yield* loadWeights(arena, decoder.manifest)
      const adapter = yield* device.run(() => new Adapter(arena, shape))
      yield* saved
        ? loadAdapter(device, adapter, saved)
        : device.run(() => adapter.initialise(arena, options.seed ?? 42))

      const { id: model, revision } = yield* ModelFiles
      const lora = { r: shape.r, alpha: shape.alpha, targets: shape.targets, from: options.adapter ?? null }
      const info = { model, revision, lora, contextLength: decoder.contextLength, device: (yield* Gpu).info }
      const network = { device, decoder, adapter }
      return Context.make(Policy, yield* makePolicy(network)).pipe(
        Context.add(Learner, makeLearner(network, arena, info, options.activationBytes ?? 2 ** 31))
      )
    })
  )
