import { currentDevice, deviceMemory } from "@effect-grpo/compute/internal"
import {
  AdapterError,
  type ModelFormatError,
  type ComputeError,
  Gpu,
  type InputError,
  Learner,
  ModelFiles,
  type ModelFilesError,
  Policy,
  type Precision
} from "@effect-grpo/core"
import { Context, Effect, Layer, Schema } from "effect"
import { Adapter, type AdapterShape } from "./adapter/Adapter.ts"
import { warnOfAdapterBesideModel } from "./adapter/besideModel.ts"
import { findAdapter, loadAdapter, readAdapter, type SavedAdapter } from "./adapter/peft.ts"
import { selectProjections, targetsFor } from "./adapter/targets.ts"
import { chooseArchitecture } from "./architectures/choose.ts"
import type { Decoder } from "./architectures/decoder.ts"
import { checkPrecision, makeArithmetic } from "./Arithmetic.ts"
import { checkOptions } from "./checkOptions.ts"
import { warnOfConfig } from "./checkpoint/config.ts"
import { fingerprint } from "./checkpoint/fingerprint.ts"
import { loadWeights } from "./checkpoint/load.ts"
import { headName, type Projection } from "./checkpoint/Manifest.ts"
import { hasOwnHead, neededTensors, readStoredTensors, type StoredTensors } from "./checkpoint/tensors.ts"
import { makeLearner } from "./learner/learner.ts"
import { footprint } from "./memory/footprint.ts"
import { type Allowances, describePlan, type MemoryOptions, type MemoryPlan, planMemory } from "./memory/plan.ts"
import { ActivationCache } from "./reuse/ActivationCache.ts"
import { makePolicy } from "./sampler/policy.ts"

export type { MemoryPlan }

/** The shape of a new adapter. */
export interface LoraOptions {
  /** 16 by default. */
  readonly r?: number | undefined
  /** The rank by default. */
  readonly alpha?: number | undefined
  /** Module names, such as `q_proj`. By default, every projection in the decoder. */
  readonly targets?: ReadonlyArray<string> | undefined
}

/** The adapter, and what the memory is planned for. */
export interface Options extends MemoryOptions {
  readonly lora?: LoraOptions | undefined
  /** A folder that peft or a run saved. It supplies rank, alpha and targets, and training continues from it. */
  readonly adapter?: string | undefined
  /** Fixes a new adapter's starting values. 42 by default, as for training. */
  readonly seed?: number | undefined
  /** `auto`, the default, takes `mixed` on a GPU where that is right and faster, and follows a state that is restored. */
  readonly precision?: Precision | "auto" | undefined
}

/** Why a model could not be planned or loaded. */
export type LoadError = AdapterError | ModelFormatError | ComputeError | InputError | ModelFilesError

const Positive = Schema.Finite.check(Schema.isGreaterThan(0))
const Count = Schema.optional(Schema.Int.check(Schema.isGreaterThan(0)))
const Options = Schema.Struct({
  lora: Schema.optional(
    Schema.Struct({
      r: Count,
      alpha: Schema.optional(Positive),
      targets: Schema.optional(Schema.NonEmptyArray(Schema.String))
    })
  ),
  adapter: Schema.optional(Schema.String),
  seed: Schema.optional(Schema.Int.check(Schema.isBetween({ minimum: 0, maximum: 2 ** 32 - 1 }))),
  precision: Schema.optional(Schema.Literals(["auto", "f32", "mixed"])),
  contextLength: Count,
  completionLength: Count,
  sequences: Count,
  pinnedAdapters: Schema.optional(Schema.Int.check(Schema.isGreaterThanOrEqualTo(0))),
  memoryBytes: Schema.optional(Positive),
  activationBytes: Schema.optional(Schema.Finite.check(Schema.isGreaterThanOrEqualTo(0)))
})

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

interface Prepared {
  readonly decoder: Decoder
  readonly saved: SavedAdapter | undefined
  readonly shape: AdapterShape
  readonly plan: MemoryPlan
  readonly allowances: Allowances
}

const planFor = Effect.fnUntraced(function* (
  decoder: Decoder,
  shape: AdapterShape,
  options: Options
): Effect.fn.Return<Pick<Prepared, "plan" | "allowances">, LoadError, Gpu> {
  const device = yield* currentDevice
  const setting = {
    footprint: (microBatchRows: number) => footprint(decoder, shape, device, microBatchRows, options.pinnedAdapters),
    modelContext: decoder.contextLength,
    deviceBytes: yield* deviceMemory((yield* Gpu).info),
    software: device.software
  }
  return yield* Effect.fromResult(planMemory(setting, options))
})

/** Everything that can be settled without the weights. */
const prepare = Effect.fnUntraced(function* (
  options: Options
): Effect.fn.Return<Prepared, LoadError, ModelFiles | Gpu> {
  yield* checkOptions("A model setting", Options, options, "; lora has r, alpha and targets")
  const decoder = yield* chooseArchitecture
  const { projections } = decoder.manifest
  const saved =
    options.adapter === undefined
      ? undefined
      : yield* readAdapter(findAdapter(options.adapter) ?? options.adapter, projections)
  const shape = yield* adapterShape(projections, options.lora ?? {}, saved?.shape)
  yield* checkPrecision(yield* currentDevice, options.precision)
  return { decoder, saved, shape, ...(yield* planFor(decoder, shape, options)) }
})

/** As in transformers, a stored head wins over a config that ties it. It takes memory that the first plan lacks. */
const untieStoredHead = Effect.fnUntraced(function* (
  prepared: Prepared,
  stored: StoredTensors,
  options: Options
): Effect.fn.Return<Prepared, LoadError, ModelFiles | Gpu> {
  const { hidden, manifest, vocabulary } = prepared.decoder
  if (manifest.shapes.has(headName) || !(yield* hasOwnHead(stored))) return prepared
  yield* warnOfConfig(`tie_word_embeddings has no effect: the stored ${headName} is not the embedding, and is used`)
  const decoder = { ...prepared.decoder, head: manifest.matrix(headName, vocabulary, hidden) }
  const planned = yield* planFor(decoder, prepared.shape, options)
  yield* Effect.logInfo(describePlan(planned.plan))
  return { ...prepared, decoder, ...planned }
})

/** The memory that `layer` would take, from `config.json` alone. It fails as `layer` would when that cannot fit. */
export const plan = (options: Options = {}): Effect.Effect<MemoryPlan, LoadError, ModelFiles | Gpu> =>
  Effect.map(prepare(options), ({ plan }) => plan)

/** Loads the model once, with a LoRA adapter, as both the sampler and the learner. */
export const layer = (options: Options = {}): Layer.Layer<Policy | Learner, LoadError, ModelFiles | Gpu> =>
  Layer.effectContext(
    Effect.gen(function* () {
      yield* warnOfAdapterBesideModel(options.adapter)
      const prepared = yield* prepare(options)
      yield* Effect.logInfo(describePlan(prepared.plan))
      const stored = yield* readStoredTensors
      const { allowances, decoder, plan, saved, shape } = yield* untieStoredHead(prepared, stored, options)
      const tensors = yield* neededTensors(decoder.manifest, stored)

      const device = yield* currentDevice
      const arithmetic = yield* makeArithmetic(device, options.precision)
      if (arithmetic.precision === "mixed") yield* Effect.logInfo("Computing in mixed precision.")
      device.pool.budgetBytes = allowances.bufferBytes
      const arena = device.arena()
      yield* Effect.addFinalizer(() => Effect.sync(() => arena.release()))
      yield* loadWeights(arena, decoder.manifest, tensors)
      const adapter = yield* device.run(() => new Adapter(arena, shape))
      yield* saved
        ? loadAdapter(device, adapter, saved)
        : device.run(() => adapter.initialise(arena, options.seed ?? 42))

      const files = yield* ModelFiles
      const { id: model, revision } = files
      const digests = yield* Effect.cached(Effect.provideService(fingerprint(tensors), ModelFiles, files))
      const lora = { r: shape.r, alpha: shape.alpha, targets: shape.targets, from: options.adapter ?? null }
      const info = { model, revision, lora, contextLength: plan.contextLength, device: (yield* Gpu).info }
      const activationCache = new ActivationCache(device, decoder.manifest, allowances)
      yield* Effect.addFinalizer(() => Effect.sync(() => activationCache.clear()))
      const network = { device, decoder, adapter, pinned: new Map(), plan: allowances, activationCache, arithmetic }
      return Context.make(Policy, yield* makePolicy(network)).pipe(
        Context.add(Learner, makeLearner(network, arena, info, digests))
      )
    })
  )
