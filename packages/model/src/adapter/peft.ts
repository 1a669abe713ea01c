/** Adapters as peft saves them: a folder with a config and one safetensors file. */
import { byteLength, type Device, widen } from "@effect-grpo/compute/internal"
import { AdapterError, type CheckpointError, type ComputeError, type ModelFilesError } from "@effect-grpo/core"
import { Effect, Predicate, Schema } from "effect"
import { readFile } from "node:fs/promises"
import { join } from "node:path"
import type { Projection } from "../checkpoint/Manifest.ts"
import { dtypeOf, encodeSafetensors, readHeader, type StoredTensor } from "../checkpoint/safetensors.ts"
import type { Adapter, AdapterShape } from "./Adapter.ts"
import { matching, targetsFor } from "./targets.ts"

const configFile = "adapter_config.json"
const weightsFile = "adapter_model.safetensors"

const sides = ["a", "b"] as const
const keyOf = (name: string, side: "a" | "b"): string => `base_model.model.${name}.lora_${side.toUpperCase()}.weight`

const PeftConfig = Schema.fromJsonString(
  Schema.StructWithRest(
    Schema.Struct({
      peft_type: Schema.Literal("LORA"),
      r: Schema.Int.check(Schema.isGreaterThan(0)),
      lora_alpha: Schema.Finite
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

const isSet = (value: unknown): boolean =>
  Predicate.isObjectKeyword(value) ? Object.keys(value).length > 0 : Boolean(value)

/** The projections that the config promises, where a list of names says it all. */
const promised = (config: typeof PeftConfig.Type, all: ReadonlyArray<Projection>): ReadonlyArray<Projection> =>
  Schema.is(Schema.Array(Schema.String))(config.target_modules) &&
  Predicate.isNullish(config.layers_to_transform ?? config.exclude_modules)
    ? matching(all, config.target_modules)
    : []

export interface SavedAdapter {
  readonly shape: AdapterShape
  readonly tensors: ReadonlyMap<string, StoredTensor>
}

/** Reads an adapter, and checks that every tensor in it has a place in the model. */
export const readAdapter = Effect.fnUntraced(function* (
  folder: string,
  all: ReadonlyArray<Projection>
): Effect.fn.Return<SavedAdapter, AdapterError | CheckpointError | ModelFilesError> {
  const read = (name: string): Effect.Effect<Uint8Array, AdapterError> =>
    Effect.tryPromise({
      try: () => readFile(join(folder, name)),
      catch: (error) =>
        new AdapterError({
          reason: "NotFound",
          message: `${join(folder, name)} cannot be read (${(error as NodeJS.ErrnoException).code}).`,
          remedy: "Name a folder that peft saved, or the adapter/ folder of a run."
        })
    })
  const unsupported = (problem: string): AdapterError =>
    new AdapterError({
      reason: "Unsupported",
      message: `${join(folder, configFile)} is not a plain LoRA config: ${problem.replaceAll(/\s+/g, " ")}.`,
      remedy: "Use a plain adapter with one rank and one alpha, or merge this one into its model with peft."
    })
  const mismatch = (problem: string): AdapterError =>
    new AdapterError({
      reason: "Mismatch",
      message: `The adapter in ${folder} does not fit the model: ${problem}.`,
      remedy: "Use the model that the adapter was trained on, and an adapter of decoder projections only."
    })

  const config = yield* Schema.decodeEffect(PeftConfig)(new TextDecoder().decode(yield* read(configFile))).pipe(
    Effect.mapError(({ message }) => unsupported(message))
  )
  const method = otherMethods.find((setting) => isSet(config[setting]))
  if (method) return yield* unsupported(`it sets ${method}`)
  const start = config.init_lora_weights
  if (Predicate.isString(start) && rewritingStarts.test(start)) {
    return yield* unsupported(`its init_lora_weights, "${start}", changes the base weights`)
  }

  const bytes = yield* read(weightsFile)
  const stored = yield* readHeader({
    location: join(folder, weightsFile),
    size: bytes.length,
    read: (offset, length) => Effect.succeed(bytes.subarray(offset, offset + length))
  })
  const tensors = new Map(stored.map((tensor) => [tensor.name, tensor]))
  const required = new Set(promised(config, all))
  const projections = all.filter(
    (projection) => required.has(projection) || sides.some((side) => tensors.has(keyOf(projection.name, side)))
  )
  const expected = new Map(
    projections.flatMap(({ inputs, name, outputs }) => [
      [keyOf(name, "a"), `${config.r} × ${inputs}`],
      [keyOf(name, "b"), `${outputs} × ${config.r}`]
    ])
  )
  const stray = stored.find(({ name }) => !expected.has(name))
  if (stray) return yield* mismatch(`${stray.name} matches no projection`)
  if (stored.length === 0) return yield* mismatch("it holds no tensors")
  for (const [key, shape] of expected) {
    const found = tensors.get(key)?.shape.join(" × ") ?? "missing"
    if (found !== shape) return yield* mismatch(`${key} is ${found}, and should be ${shape}`)
  }
  return {
    shape: { r: config.r, alpha: config.lora_alpha, targets: targetsFor(all, projections), projections },
    tensors
  }
})

export const loadAdapter = Effect.fnUntraced(function* (
  device: Device,
  adapter: Adapter,
  { tensors }: SavedAdapter
): Effect.fn.Return<void, CheckpointError | ModelFilesError | ComputeError> {
  for (const { name } of adapter.shape.projections) {
    for (const side of sides) {
      const stored = tensors.get(keyOf(name, side))!
      const dtype = yield* dtypeOf(stored)
      const bytes = yield* stored.file.read(stored.offset, stored.length)
      const factor = adapter.factors(adapter.values, name)[side]
      yield* device.run((arena) => device.copy(widen(arena, factor.cols, dtype, bytes), factor))
    }
  }
})

/** `values` is a copy of the adapter's flat tensor. */
export const encodeAdapter = (
  adapter: Adapter,
  values: Float32Array,
  base: { readonly model: string; readonly revision: string | null }
): ReadonlyMap<string, Uint8Array> => {
  const { alpha, projections, r, targets } = adapter.shape
  const tensors = projections.flatMap(({ name }) =>
    sides.map((side) => {
      const factor = adapter.factors(adapter.values, name)[side]
      const data = values.subarray(factor.offset / 4, (factor.offset + byteLength(factor)) / 4)
      return { name: keyOf(name, side), dtype: "F32" as const, shape: [factor.rows, factor.cols], data }
    })
  )
  const config = {
    peft_type: "LORA",
    task_type: "CAUSAL_LM",
    base_model_name_or_path: base.model,
    revision: base.revision,
    r,
    lora_alpha: alpha,
    lora_dropout: 0,
    target_modules: targets,
    bias: "none",
    inference_mode: true
  }
  return new Map([
    [configFile, new TextEncoder().encode(`${JSON.stringify(config, null, 2)}\n`)],
    [weightsFile, encodeSafetensors(tensors)]
  ])
}
