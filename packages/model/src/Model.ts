import { currentDevice, deviceMemory, isPacking, type Packing } from "@effect-grpo/compute/internal"
import {
  AdapterError,
  type ModelFormatError,
  type ComputeError,
  Gpu,
  InputError,
  Learner,
  ModelFiles,
  type ModelFilesError,
  Policy,
  type Precision,
  type Quantization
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
import { forDevice } from "./checkpoint/quantize.ts"
import { isDtype, type StoredTensor } from "./checkpoint/safetensors.ts"
import { hasOwnHead, neededTensors, readStoredTensors, type StoredTensors } from "./checkpoint/tensors.ts"
import { makeLearner } from "./learner/learner.ts"
import { footprint, weightsOf } from "./memory/footprint.ts"
import { type Allowances, describePlan, type MemoryOptions, type MemoryPlan, planMemory } from "./memory/plan.ts"
import { ActivationCache } from "./reuse/ActivationCache.ts"
import { makePolicy } from "./sampler/policy.ts"

export { describePlan, type MemoryPlan }

/** The shape of a new adapter. */
export interface LoraOptions {
  /** 16 by default. */
  readonly r?: number | undefined
  /** The rank by default. */
  readonly alpha?: number | undefined
  /** Module names, such as `q_proj`. By default, every projection of attention, DeltaNet and the dense or shared MLPs. */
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
  /** Packs the frozen projections as they load: `q8` in 8.5 bits a weight, and `nf4` in 4.5. By default, `none`. */
  readonly quantize?: Quantization | "none" | undefined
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
  quantize: Schema.optional(Schema.Literals(["none", "q8", "nf4"])),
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

const packingOf = ({ quantize = "none" }: Options): Packing | undefined =>
  ({ none: undefined, q8: "Q8", nf4: "NF4" } as const)[quantize]

/** Until `tensors` tell, a quantised checkpoint is taken to have packed all that it could. */
const planFor = Effect.fnUntraced(function* (
  decoder: Decoder,
  shape: AdapterShape,
  options: Options,
  tensors?: ReadonlyArray<StoredTensor>
): Effect.fn.Return<Pick<Prepared, "plan" | "allowances">, LoadError, Gpu> {
  const device = yield* currentDevice
  const known =
    tensors &&
    new Map(tensors.flatMap(({ dtype, name }) => (isDtype(dtype) || isPacking(dtype) ? [[name, dtype]] : [])))
  const weights = weightsOf(decoder, decoder.isQuantised ? "NF4" : packingOf(options), known)
  const { pinnedAdapters } = options
  const setting = {
    footprint: (microBatchRows: number) =>
      footprint(decoder, shape, device, microBatchRows, { pinnedAdapters, weights }),
    quantised: { ...(!decoder.isQuantised && { q8: weightsOf(decoder, "Q8") }), nf4: weightsOf(decoder, "NF4") },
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
  if (decoder.isQuantised && options.quantize === "q8") {
    return yield* new InputError({
      message: `${(yield* ModelFiles).id} is stored in NF4, so it cannot be quantised to q8.`,
      remedy: "Leave quantize (--quantize) out, or use the unquantised model."
    })
  }
  const { projections } = decoder.manifest
  const saved =
    options.adapter === undefined
      ? undefined
      : yield* readAdapter(findAdapter(options.adapter) ?? options.adapter, projections)
  const shape = yield* adapterShape(projections, options.lora ?? {}, saved?.shape)
  yield* checkPrecision(yield* currentDevice, options.precision)
  return { decoder, saved, shape, ...(yield* planFor(decoder, shape, options)) }
})

/** As in transformers, a stored head wins over a config that ties it. */
const untieStoredHead = Effect.fnUntraced(function* (
  decoder: Decoder,
  stored: StoredTensors
): Effect.fn.Return<Decoder, LoadError, ModelFiles> {
  const { hidden, manifest, vocabulary } = decoder
  if (manifest.shapes.has(headName) || !(yield* hasOwnHead(stored))) return decoder
  yield* warnOfConfig(`tie_word_embeddings has no effect: the stored ${headName} is not the embedding, and is used`)
  return { ...decoder, head: manifest.matrix(headName, vocabulary, hidden) }
})

interface Matched extends Prepared {
  /** As they are stored, and as the device will hold them. */
  readonly tensors: ReadonlyArray<StoredTensor>
  readonly held: ReadonlyArray<StoredTensor>
}

/** Reads the checkpoint's headers, and plans again if they show weights that the config did not. */
const matchTensors = Effect.fnUntraced(function* (
  prepared: Prepared,
  options: Options
): Effect.fn.Return<Matched, LoadError, ModelFiles | Gpu> {
  const stored = yield* readStoredTensors
  const decoder = yield* untieStoredHead(prepared.decoder, stored)
  const tensors = yield* neededTensors(decoder.manifest, stored)
  const held = tensors.map((tensor) =>
    forDevice(tensor, decoder.manifest.packable.has(tensor.name) ? packingOf(options) : undefined)
  )
  const planned = yield* planFor(decoder, prepared.shape, options, decoder.isQuantised ? held : undefined)
  if (planned.plan.bytes.weights === prepared.plan.bytes.weights) return { ...prepared, decoder, tensors, held }
  yield* Effect.logInfo(describePlan(planned.plan))
  return { ...prepared, ...planned, decoder, tensors, held }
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
      const { allowances, decoder, held, plan, saved, shape, tensors } = yield* matchTensors(prepared, options)

      const device = yield* currentDevice
      const arithmetic = yield* makeArithmetic(device, options.precision)
      if (arithmetic.precision === "mixed") yield* Effect.logInfo("Computing in mixed precision.")
      device.pool.budgetBytes = allowances.bufferBytes
      const arena = device.arena()
      yield* Effect.addFinalizer(() => Effect.sync(() => arena.release()))
      yield* loadWeights(arena, decoder.manifest, held)
      const adapter = yield* device.run(() => new Adapter(arena, shape))
      yield* saved
        ? loadAdapter(device, adapter, saved)
        : device.run(() => adapter.initialise(arena, options.seed ?? 42))

      const files = yield* ModelFiles
      const { id: model, revision } = files
      const digests = yield* Effect.cached(Effect.provideService(fingerprint(tensors), ModelFiles, files))
      const lora = { r: shape.r, alpha: shape.alpha, targets: shape.targets, from: options.adapter ?? null }
      const { quantize = "none" } = options
      const info = {
        model,
        revision,
        lora,
        ...(quantize !== "none" && { quantize }),
        contextLength: plan.contextLength,
        device: (yield* Gpu).info
      }
      const activationCache = new ActivationCache(device, decoder.manifest, allowances)
      yield* Effect.addFinalizer(() => Effect.sync(() => activationCache.clear()))
      const network = { device, decoder, adapter, pinned: new Map(), plan: allowances, activationCache, arithmetic }
      return Context.make(Policy, yield* makePolicy(network)).pipe(
        Context.add(Learner, makeLearner(network, arena, info, digests))
      )
    })
  )
