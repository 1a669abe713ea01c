import { ModelFormatError, ModelFiles, type ModelFilesError } from "@effect-grpo/core"
import { Effect, Schema } from "effect"
import { type Config, readConfig, readDecoderConfig } from "../checkpoint/config.ts"
import { ropeType, supportsRope } from "../checkpoint/rope.ts"
import type { Decoder } from "./decoder.ts"
import { llama } from "./llama.ts"
import { qwen2 } from "./qwen2.ts"
import { qwen3 } from "./qwen3.ts"
import { qwen35 } from "./qwen35.ts"

/** By `model_type`. */
export const architectures: ReadonlyMap<string, (config: Config) => Decoder> = new Map(
  Object.entries({ llama, qwen2, qwen3, qwen3_5: qwen35, qwen3_5_text: qwen35 })
)

/** A setting that would change the model's results, were it ignored. */
const unsupportedFeature = (config: Config): string | undefined => {
  if (config.quantization_config) return "quantised weights"
  if (config.use_sliding_window) return "sliding-window attention"
  if ((config.hidden_act ?? "silu") !== "silu") return `the activation "${config.hidden_act}"`
  if (!supportsRope(config)) return `"${ropeType(config)}" rotary scaling`
  const layer = config.layer_types?.find((type) => type !== "full_attention" && type !== "linear_attention")
  if (layer !== undefined) return `layers of the type "${layer}"`
  if (config.layer_types && config.layer_types.length < config.num_hidden_layers) return "layers without a type"
  const [keys, values] = [config.linear_num_key_heads ?? 16, config.linear_num_value_heads ?? 32]
  return values % keys === 0 ? undefined : `${values} value heads over ${keys} key heads`
}

/** The model that `config.json` describes, without its weights. */
export const chooseArchitecture: Effect.Effect<Decoder, ModelFormatError | ModelFilesError, ModelFiles> = Effect.gen(
  function* () {
    const { id } = yield* ModelFiles
    const unsupported = (feature: string): ModelFormatError =>
      new ModelFormatError({
        reason: "Unsupported",
        message: `${id} uses ${feature}, which is not supported.`,
        remedy: `Use a plain, unquantised model whose model_type is one of: ${[...architectures.keys()].join(", ")}.`
      })

    const { model_type: type } = yield* readConfig(Schema.Struct({ model_type: Schema.String }))
    const architecture = architectures.get(type)
    if (architecture === undefined) return yield* unsupported(`the architecture "${type}"`)
    const config = yield* readDecoderConfig
    const feature = unsupportedFeature(config)
    if (feature) return yield* unsupported(feature)

    const decoder = architecture(config)
    const { keyValues, queries, size } = decoder.heads
    if (queries % keyValues !== 0 || size % 2 !== 0 || size === 0) {
      return yield* unsupported(`${queries} query heads of size ${size} over ${keyValues} key heads`)
    }
    return decoder
  }
)
