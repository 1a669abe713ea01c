/** A trained adapter for use elsewhere: under the keys that its reader expects, as GGUF, or merged. Each has a model card. */
import {
  AdapterError,
  type ModelFormatError,
  type ExportError,
  type InputError,
  ModelFiles,
  type ModelFilesError
} from "@effect-grpo/core"
import { Effect, Schema, Stream } from "effect"
import { warnOfAdapterBesideModel } from "../adapter/besideModel.ts"
import { type KeyForm, keyForms } from "../adapter/keyForm.ts"
import {
  type BaseModel,
  configFile,
  findAdapter,
  encodeSavedAdapter,
  readAdapter,
  readBaseModel,
  type SavedAdapter
} from "../adapter/peft.ts"
import { chooseArchitecture } from "../architectures/choose.ts"
import type { Decoder } from "../architectures/decoder.ts"
import { checkOptions } from "../checkOptions.ts"
import { readConfig } from "../checkpoint/config.ts"
import { writeFolder } from "./destination.ts"
import { encodeGgufAdapter } from "./ggufAdapter.ts"
import { mergedFiles } from "./merge.ts"
import { aboutQuantisation, modelCard } from "./modelCard.ts"

export type { BaseModel, KeyForm }

/** Which adapter to write, and where. */
export interface Folders {
  /** A run folder, or an adapter's. */
  readonly from: string
  /** A folder that is new or empty. */
  readonly to: string
}

/** Which adapter to write, where, and under which keys. */
export interface AdapterOptions extends Folders {
  /** By default, the form for `AutoModelForCausalLM`. `Qwen3_5ForConditionalGeneration` needs `language-model`. */
  readonly keyForm?: KeyForm | undefined
}

/** Which adapter to merge, where to, and in which dtype. */
export interface MergeOptions extends Folders {
  readonly dtype: "bf16" | "f16" | "f32"
}

/** Why an export could not be made. */
export type Failure = AdapterError | ModelFormatError | ExportError | InputError | ModelFilesError

const folders = { from: Schema.NonEmptyString, to: Schema.NonEmptyString }
const AdapterOptions = Schema.Struct({ ...folders, keyForm: Schema.optional(Schema.Literals(keyForms)) })
const MergeOptions = Schema.Struct({ ...folders, dtype: Schema.Literals(["bf16", "f16", "f32"]) })

const storedAs = { bf16: "BF16", f16: "F16", f32: "F32" } as const

/** Of the update's norm. Beyond it, the merged model is measurably not the one that was trained. */
const tolerableRounding = 0.1

const adapterFolder = (from: string): Effect.Effect<string, AdapterError> =>
  Effect.suspend(() => {
    const found = findAdapter(from)
    if (found !== undefined) return Effect.succeed(found)
    return Effect.fail(
      new AdapterError({
        reason: "NotFound",
        message: `${from} has neither ${configFile} nor adapter/${configFile}.`,
        remedy: "Name a run folder, or a folder that peft saved."
      })
    )
  })

/** The model that an adapter says it was trained on. Provide it as `ModelFiles` to `adapter` or `merged`. */
export const baseModel = Effect.fnUntraced(function* (from: string): Effect.fn.Return<BaseModel, AdapterError> {
  const base = yield* Effect.flatMap(adapterFolder(from), readBaseModel)
  if (base) return base
  return yield* new AdapterError({
    reason: "NotFound",
    message: `The adapter in ${from} does not name its base model.`,
    remedy: "Name the model yourself, with --model on the command line."
  })
})

interface Fitted extends SavedAdapter {
  readonly folder: string
  readonly decoder: Decoder
}

/** The adapter, checked against the model's config. No weights are fetched. */
const fittedAdapter = Effect.fnUntraced(function* (from: string): Effect.fn.Return<Fitted, Failure, ModelFiles> {
  const folder = yield* adapterFolder(from)
  const base = yield* readBaseModel(folder)
  const { id, revision } = yield* ModelFiles
  // A branch or a tag says nothing of the commit that it named at the time.
  if (base?.model === id && /^[0-9a-f]{40}$/.test(base.revision ?? "") && base.revision !== revision) {
    yield* Effect.logWarning(`The adapter was trained on ${id} at ${base.revision}, and this is ${revision}.`)
  }
  yield* warnOfAdapterBesideModel(folder)
  const decoder = yield* chooseArchitecture
  return { folder, decoder, ...(yield* readAdapter(folder, decoder.manifest.projections)) }
})

/** Only a model whose config nests its text model has modules under `language_model`. */
const checkKeyForm = Effect.fnUntraced(function* (form: KeyForm): Effect.fn.Return<void, Failure, ModelFiles> {
  if (form === "causal-lm") return
  const config = yield* readConfig(Schema.Struct({ text_config: Schema.optional(Schema.Unknown) }))
  if (config.text_config) return
  return yield* new AdapterError({
    reason: "Unsupported",
    message: `${(yield* ModelFiles).id} is a text-only model, so keys of the language-model form would match nothing in it.`,
    remedy: "Use the causal-lm form, or name the checkpoint with a vision tower that the adapter will be loaded into."
  })
})

/** Writes the adapter as peft saves one, in a key form, for the model of `ModelFiles`. */
export const adapter = Effect.fn("Export.adapter")(function* (
  options: AdapterOptions
): Effect.fn.Return<void, Failure, ModelFiles> {
  yield* checkOptions("An export setting", AdapterOptions, options)
  const { from, to } = options
  const saved = yield* fittedAdapter(from)
  const keyForm = options.keyForm ?? saved.decoder.keyForm ?? "causal-lm"
  yield* checkKeyForm(keyForm)
  const { id: model, revision } = yield* ModelFiles
  const card = yield* modelCard("peft", saved.folder, saved.shape, saved.decoder.isQuantised)
  const files = Effect.map(encodeSavedAdapter(saved, keyForm, { model, revision }), (files) => [
    card,
    ...[...files].map(([name, bytes]) => [name, Stream.succeed(bytes)] as const)
  ])
  yield* writeFolder(to, files)
})

/** Writes `adapter.gguf`, in f32, which llama.cpp applies to a GGUF file of the model of `ModelFiles`. */
export const gguf = Effect.fn("Export.gguf")(function* (options: Folders): Effect.fn.Return<void, Failure, ModelFiles> {
  yield* checkOptions("An export setting", Schema.Struct(folders), options)
  const saved = yield* fittedAdapter(options.from)
  const card = yield* modelCard("gguf", saved.folder, saved.shape, saved.decoder.isQuantised)
  const pieces = encodeGgufAdapter(saved, saved.decoder)
  yield* writeFolder(
    options.to,
    Effect.map(pieces, (bytes) => [card, ["adapter.gguf", Stream.fromIterable(bytes)] as const])
  )
})

/** Writes the model of `ModelFiles`, in its own layout, with the adapter added to its weights. It needs no GPU. */
export const merged = Effect.fn("Export.merged")(function* (
  options: MergeOptions
): Effect.fn.Return<void, Failure, ModelFiles> {
  yield* checkOptions("An export setting", MergeOptions, options)
  const { dtype, from, to } = options
  const rounding = { update: 0, error: 0 }
  const saved = yield* fittedAdapter(from)
  const card = yield* modelCard("merged", saved.folder, saved.shape, saved.decoder.isQuantised)
  yield* writeFolder(
    to,
    Effect.map(mergedFiles(saved, storedAs[dtype], rounding), (files) => [card, ...files])
  )

  for (const sentence of aboutQuantisation("merged", saved.folder, saved.decoder.isQuantised))
    yield* Effect.logInfo(sentence)
  const share = Math.sqrt(rounding.error / rounding.update)
  if (rounding.update > 0 && share > tolerableRounding) {
    yield* Effect.logWarning(
      `Rounding to ${dtype} moved the merged weights by ${Math.round(100 * share)}% of the adapter's own update. ` +
        "To keep the update whole, merge in f32, or use the adapter unmerged."
    )
  }
})
