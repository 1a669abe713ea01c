import { ModelFormatError, ModelFiles, type ModelFilesError } from "@effect-grpo/core"
import { Effect, Schema } from "effect"
import { type Config, readConfig, readDecoderConfig, warnOfConfig } from "../checkpoint/config.ts"
import { ignoredSettings, unsupportedFeature } from "./checkConfig.ts"
import type { Decoder } from "./decoder.ts"
import { gemma4 } from "./gemma4.ts"
import { llama } from "./llama.ts"
import { mistral } from "./mistral.ts"
import { qwen2 } from "./qwen2.ts"
import { qwen3 } from "./qwen3.ts"
import { qwen35 } from "./qwen35.ts"
import { qwen35Moe, qwen3Moe } from "./qwenMoe.ts"

/** The types of the models that also see, and so have a `text_config`. */
const nesting = { qwen3_5: qwen35, qwen3_5_moe: qwen35Moe, gemma4 }

/** By `model_type`. */
export const architectures: ReadonlyMap<string, (config: Config) => Decoder> = new Map([
  ...Object.entries({ llama, mistral, qwen2, qwen3, qwen3_moe: qwen3Moe, ...nesting }),
  ...Object.entries(nesting).map(([type, architecture]) => [`${type}_text`, architecture] as const)
])

const Kind = Schema.Struct({ model_type: Schema.String, text_config: Schema.optional(Schema.Unknown) })

/** The model that `config.json` describes, without its weights. */
export const chooseArchitecture: Effect.Effect<Decoder, ModelFormatError | ModelFilesError, ModelFiles> = Effect.gen(
  function* () {
    const { id } = yield* ModelFiles
    const unsupported = (feature: string): ModelFormatError =>
      new ModelFormatError({
        reason: "Unsupported",
        message: `config.json of ${id} asks for ${feature}, which is not supported.`,
        remedy: `Use a plain model, unquantised or in bitsandbytes' NF4, whose model_type is one of: ${[...architectures.keys()].join(", ")}.`
      })

    const { model_type: type, text_config: nested } = yield* readConfig(Kind)
    const architecture = architectures.get(type)
    if (architecture === undefined) return yield* unsupported(`the architecture "${type}" (model_type)`)
    if (nested && !Object.hasOwn(nesting, type))
      return yield* unsupported(`a text_config in a model of the type "${type}"`)
    const config = yield* readDecoderConfig
    const feature = unsupportedFeature(type, config)
    if (feature) return yield* unsupported(feature)
    yield* Effect.forEach(ignoredSettings(type, config), warnOfConfig)

    const decoder = architecture(config)
    for (const { heads } of decoder.manifest.attentionKinds) {
      const { keyValues, queries, size } = heads
      if (queries % keyValues !== 0 || size % 2 !== 0 || size === 0)
        return yield* unsupported(`${queries} query heads of size ${size} over ${keyValues} key heads`)
    }
    // For Gemma 4 as it is published, that class loads the whole model, with its vision and audio towers.
    return type === "gemma4" ? { ...decoder, keyForm: "language-model" } : decoder
  }
)
