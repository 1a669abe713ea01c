/** Adapters as peft saves them: a folder with a config and one safetensors file. */
import { type Device, widen } from "@effect-grpo/compute/internal"
import { AdapterError, type ModelFormatError, type ComputeError, type ModelFilesError } from "@effect-grpo/core"
import { nullish } from "@effect-grpo/core/internal"
import { Effect, Predicate, Schema } from "effect"
import { readFile } from "node:fs/promises"
import { existsSync } from "node:fs"
import { join } from "node:path"
import type { Decoder } from "../architectures/decoder.ts"
import type { Projection } from "../checkpoint/Manifest.ts"
import {
  encodeSafetensors,
  inMemory,
  readHeader,
  readTensor,
  type StoredTensor,
  type TensorToStore
} from "../checkpoint/safetensors.ts"
import type { Adapter, AdapterShape } from "./Adapter.ts"
import { encodeFactors } from "./factors.ts"
import { inForm, type KeyForm, keyOf, type Side, sides } from "./keyForm.ts"
import { matching, targetsFor } from "./targets.ts"

export const configFile = "adapter_config.json"
export const weightsFile = "adapter_model.safetensors"

const hasForm = (form: KeyForm, { name }: StoredTensor): boolean =>
  name.startsWith(`base_model.model.${inForm(form, "model.layers.")}`)

const PeftConfig = Schema.fromJsonString(
  Schema.StructWithRest(
    Schema.Struct({
      peft_type: Schema.Literal("LORA"),
      r: Schema.Int.check(Schema.isGreaterThan(0)),
      lora_alpha: Schema.Finite,
      base_model_name_or_path: nullish(Schema.String),
      revision: nullish(Schema.String)
    }),
    [Schema.Record(Schema.String, Schema.Unknown)]
  )
)

/** Settings that make an adapter compute something other than (alpha / r)·B·A·x. */
const otherMethods = [
  "use_dora",
  "use_rslora",
  "use_qalora",
  "lora_bias",
  "fan_in_fan_out",
  "rank_pattern",
  "alpha_pattern",
  "layer_replication",
  "alora_invocation_tokens",
  "use_bdlora",
  "arrow_config",
  "kasa_config"
]
/** peft rewrites the base weights whenever it loads an adapter that was started in one of these ways. */
const rewritingStarts = /^(pissa|olora|corda|astra|loftq|lora_ga)/i

/** On a model with experts, peft writes patterns for their fused `gate_up_proj` even if it adapts none of them. */
const isSet = (value: unknown): boolean =>
  Predicate.isObjectKeyword(value) ? Object.keys(value).some((key) => !key.endsWith("gate_up_proj")) : Boolean(value)

/** The projections that the config promises, where a list of names says it all. */
const promised = (config: typeof PeftConfig.Type, all: ReadonlyArray<Projection>): ReadonlyArray<Projection> =>
  Schema.is(Schema.Array(Schema.String))(config.target_modules) &&
  Predicate.isNullish(config.layers_to_transform ?? config.exclude_modules)
    ? matching(all, config.target_modules)
    : []

/** The model that an adapter was trained on: a hub id and commit, or a folder and null. */
export interface BaseModel {
  /** A hub id or a folder. */
  readonly model: string
  /** Null for a folder, and where the adapter does not say. */
  readonly revision: string | null
}

export interface SavedAdapter {
  readonly shape: AdapterShape
  /** By the library's name for the projection, whichever form the file has. */
  readonly factors: ReadonlyMap<string, Readonly<Record<Side, StoredTensor>>>
}

const read = (folder: string, name: string): Effect.Effect<Uint8Array, AdapterError> =>
  Effect.tryPromise({
    try: () => readFile(join(folder, name)),
    catch: (error) =>
      new AdapterError({
        reason: "NotFound",
        message: `${join(folder, name)} cannot be read (${(error as NodeJS.ErrnoException).code}).`,
        remedy: "Name a folder that peft saved, or the folder of a run."
      })
  })

const readConfig = Effect.fnUntraced(function* (
  folder: string
): Effect.fn.Return<typeof PeftConfig.Type, AdapterError> {
  const unsupported = (problem: string): AdapterError =>
    new AdapterError({
      reason: "Unsupported",
      message: `${join(folder, configFile)} is not a plain LoRA config: ${problem.replaceAll(/\s+/g, " ")}.`,
      remedy: "Use a plain adapter with one rank and one alpha, or merge this one into its model with peft."
    })
  const config = yield* Schema.decodeEffect(PeftConfig)(new TextDecoder().decode(yield* read(folder, configFile))).pipe(
    Effect.mapError(({ message }) => unsupported(message))
  )
  const method = otherMethods.find((setting) => isSet(config[setting]))
  if (method) return yield* unsupported(`it sets ${method}`)
  const start = config.init_lora_weights
  if (Predicate.isString(start) && rewritingStarts.test(start)) {
    return yield* unsupported(`its init_lora_weights, "${start}", changes the base weights`)
  }
  return config
})

/** The folder itself if it is an adapter's, or its adapter if it is a run's. */
export const findAdapter = (folder: string): string | undefined =>
  [folder, join(folder, "adapter")].find((one) => existsSync(join(one, configFile)))

/** Undefined for an adapter of a model that was built in memory, which peft saves without a name. */
export const readBaseModel = (folder: string): Effect.Effect<BaseModel | undefined, AdapterError> =>
  Effect.map(readConfig(folder), ({ base_model_name_or_path: model, revision }) =>
    model ? { model, revision: revision ?? null } : undefined
  )

/** Reads an adapter in either key form, and checks that every tensor in it has a place in the model. */
export const readAdapter = Effect.fnUntraced(function* (
  folder: string,
  all: ReadonlyArray<Projection>
): Effect.fn.Return<SavedAdapter, AdapterError | ModelFormatError | ModelFilesError> {
  const mismatch = (
    problem: string,
    remedy = "Use the model that the adapter was trained on, and an adapter of decoder projections only."
  ): AdapterError =>
    new AdapterError({
      reason: "Mismatch",
      message: `The adapter in ${folder} does not fit the model: ${problem}.`,
      remedy
    })

  const config = yield* readConfig(folder)
  const bytes = yield* read(folder, weightsFile)
  const stored = yield* readHeader(inMemory(join(folder, weightsFile), bytes))
  if (stored.length === 0) return yield* mismatch("it holds no tensors")

  const plain = stored.find((tensor) => hasForm("causal-lm", tensor))
  const nested = stored.find((tensor) => hasForm("language-model", tensor))
  if (plain && nested) {
    return yield* mismatch(
      `it has keys of both forms, ${plain.name} and ${nested.name}`,
      "Keep the keys of one form: peft would load only those of its class, and drop the rest."
    )
  }
  const form = nested ? "language-model" : "causal-lm"

  const tensors = new Map(stored.map((tensor) => [tensor.name, tensor]))
  const required = new Set(promised(config, all))
  const projections = all.filter(
    (projection) => required.has(projection) || sides.some((side) => tensors.has(keyOf(form, projection.name, side)))
  )
  const expected = new Map(
    projections.flatMap(({ inputs, name, outputs }) => [
      [keyOf(form, name, "a"), `${config.r} × ${inputs}`],
      [keyOf(form, name, "b"), `${outputs} × ${config.r}`]
    ])
  )
  const stray = stored.find(({ name }) => !expected.has(name))
  if (stray?.name.includes(".experts."))
    return yield* mismatch(`${stray.name} adapts routed experts, which stay frozen here`)
  if (stray) return yield* mismatch(`${stray.name} matches no projection`)
  for (const [key, shape] of expected) {
    const found = tensors.get(key)?.shape.join(" × ") ?? "missing"
    if (found !== shape) return yield* mismatch(`${key} is ${found}, and should be ${shape}`)
  }
  const factor = (name: string, side: Side): StoredTensor => tensors.get(keyOf(form, name, side))!
  return {
    shape: { r: config.r, alpha: config.lora_alpha, targets: targetsFor(all, projections), projections },
    factors: new Map(projections.map(({ name }) => [name, { a: factor(name, "a"), b: factor(name, "b") }]))
  }
})

export const loadAdapter = Effect.fnUntraced(function* (
  device: Device,
  adapter: Adapter,
  { factors }: SavedAdapter
): Effect.fn.Return<void, ModelFormatError | ModelFilesError | ComputeError> {
  for (const { name } of adapter.shape.projections) {
    for (const side of sides) {
      const { data, dtype } = yield* readTensor(factors.get(name)![side])
      const factor = adapter.factors(adapter.values, name)[side]
      yield* device.run((arena) => device.copy(widen(arena, factor.cols, dtype, data), factor))
    }
  }
})

const encodeFiles = (
  { alpha, projections, r, targets: shortest }: AdapterShape,
  { keyForm: usual }: Pick<Decoder, "keyForm">,
  form: KeyForm,
  weights: Uint8Array,
  base: BaseModel
): ReadonlyMap<string, Uint8Array> => {
  // Gemma 4's towers have projections of the same short names, which peft cannot adapt.
  const targets = usual === "language-model" ? projections.map(({ name }) => name) : shortest
  const config = {
    peft_type: "LORA",
    task_type: "CAUSAL_LM",
    base_model_name_or_path: base.model,
    revision: base.revision,
    r,
    lora_alpha: alpha,
    lora_dropout: 0,
    target_modules: targets.map((target) => inForm(form, target)),
    bias: "none",
    inference_mode: true
  }
  return new Map([
    [configFile, new TextEncoder().encode(`${JSON.stringify(config, null, 2)}\n`)],
    [weightsFile, weights]
  ])
}

/** `values` is a copy of the adapter's flat tensor. */
export const encodeAdapter = (
  { adapter, decoder }: { readonly adapter: Adapter; readonly decoder: Decoder },
  values: Float32Array,
  base: BaseModel
): ReadonlyMap<string, Uint8Array> => {
  const form = decoder.keyForm ?? "causal-lm"
  return encodeFiles(adapter.shape, decoder, form, encodeFactors(adapter, values, form), base)
}

/** The files of a saved adapter under the keys of `form`. Its values keep their bytes. */
export const encodeSavedAdapter = Effect.fnUntraced(function* (
  { decoder, factors, shape }: SavedAdapter & { readonly decoder: Decoder },
  form: KeyForm,
  base: BaseModel
): Effect.fn.Return<ReadonlyMap<string, Uint8Array>, ModelFormatError | ModelFilesError> {
  const tensors: Array<TensorToStore> = []
  for (const [name, stored] of factors) {
    for (const side of sides) tensors.push({ ...(yield* readTensor(stored[side])), name: keyOf(form, name, side) })
  }
  return encodeFiles(shape, decoder, form, encodeSafetensors(tensors), base)
})
