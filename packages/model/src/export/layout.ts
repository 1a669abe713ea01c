/** The files of a checkpoint, which a merged model keeps so that it loads wherever its base did. */
import type { Dtype } from "@effect-grpo/compute/internal"
import { Json, type ModelFormatError, type ModelFile, ModelFiles, type ModelFilesError } from "@effect-grpo/core"
import { readModelText } from "@effect-grpo/core/internal"
import { Effect, Option, Record, Result } from "effect"
import { joinNf4 } from "../checkpoint/bitsandbytes.ts"
import { missingFile } from "../checkpoint/config.ts"
import { unpacked } from "../checkpoint/quantize.ts"
import { type Index, readShards, type Shards } from "../checkpoint/shards.ts"

/** What tokenizers, processors and generation read. `ModelFiles` opens by name, and cannot list. */
const companionNames = [
  "generation_config.json",
  "tokenizer.json",
  "tokenizer_config.json",
  "tokenizer.model",
  "special_tokens_map.json",
  "added_tokens.json",
  "vocab.json",
  "merges.txt",
  "chat_template.jinja",
  "chat_template.json",
  "additional_chat_templates/default.jinja",
  "additional_chat_templates/tool_use.jinja",
  "preprocessor_config.json",
  "video_preprocessor_config.json",
  "processor_config.json",
  "LICENSE",
  "LICENSE.txt"
]

export interface Layout extends Shards {
  readonly config: string
  readonly companions: ReadonlyMap<string, ModelFile>
}

const withoutScheme = (config: Json.Json): Json.Json =>
  Json.isObject(config)
    ? new Map(
        [...config].flatMap(([key, value]) => (key === "quantization_config" ? [] : [[key, withoutScheme(value)]]))
      )
    : config

/** An update cannot be added to codes, so an NF4 checkpoint becomes a plain one with the same values. */
const withoutNf4 = Effect.fnUntraced(function* (
  layout: Layout
): Effect.fn.Return<Layout, ModelFormatError | ModelFilesError> {
  const { config, index, shards } = layout
  const joined = yield* joinNf4([...shards.values()].flat())
  if (!joined.some(({ dtype }) => dtype === "NF4")) return layout
  const plain = new Map(joined.map((tensor) => [tensor.name, tensor.dtype === "NF4" ? unpacked(tensor) : tensor]))
  return {
    ...layout,
    config: Json.stringify(withoutScheme(Result.getOrThrow(Json.parse(config)))),
    index: index && {
      ...index,
      contents: {
        ...index.contents,
        weight_map: Record.filter(index.contents.weight_map, (_, name) => plain.has(name))
      }
    },
    shards: new Map([...shards].map(([name, own]) => [name, own.flatMap((tensor) => plain.get(tensor.name) ?? [])]))
  }
})

export const readLayout: Effect.Effect<Layout, ModelFormatError | ModelFilesError, ModelFiles> = Effect.gen(
  function* () {
    const { open } = yield* ModelFiles
    const config = yield* readModelText("config.json")
    if (Option.isNone(config)) return yield* missingFile("config.json")

    const companions = new Map<string, ModelFile>()
    for (const name of companionNames) {
      const file = yield* open(name)
      if (Option.isSome(file)) companions.set(name, file.value)
    }

    return yield* withoutNf4({ config: config.value, companions, ...(yield* readShards()) })
  }
)

const torchNames: Readonly<Record<Dtype, string>> = { BF16: "bfloat16", F16: "float16", F32: "float32" }

/** Edits the text, in nested configs too. Parsing it would turn 1.0 into 1, which transformers' checks tell apart. */
export const configIn = (dtype: Dtype, config: string): string =>
  config.replaceAll(/("(?:torch_)?dtype"\s*:\s*)"\w+"/g, `$1"${torchNames[dtype]}"`)

export const indexOfSize = (size: number, index: Index): string =>
  `${JSON.stringify({ ...index, metadata: { ...index.metadata, total_size: size } }, null, 2)}\n`
