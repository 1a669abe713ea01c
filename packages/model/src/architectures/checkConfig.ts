/** The keys of `config.json` that the decoder would otherwise pass over in silence. */
import { Record } from "effect"
import type { Config } from "../checkpoint/config.ts"
import { overriddenRopeKeys, ropeOf, unsupportedRope } from "../checkpoint/rope.ts"

const isHybrid = (modelType: string): boolean => modelType.startsWith("qwen3_5")

/** A setting that would change the model's results, were it ignored. */
export const unsupportedFeature = (modelType: string, config: Config): string | undefined => {
  const { hidden_act: activation, layer_types: types, num_hidden_layers: layers } = config
  if (config.quantization_config) return "quantised weights (quantization_config)"
  if (config.use_sliding_window) return "sliding-window attention (use_sliding_window)"
  if (config.is_causal === false) return "attention in both directions (is_causal)"
  if (config.configuration_files) return "a config for each version of transformers (configuration_files)"
  if (!Record.isEmptyReadonlyRecord(config.per_layer_config ?? {})) return "settings by layer (per_layer_config)"
  if (!["silu", "swish"].includes(activation ?? "silu")) return `the activation "${activation}" (hidden_act)`
  const layer = types?.find(
    (type) => type !== "full_attention" && !(type === "linear_attention" && isHybrid(modelType))
  )
  if (layer !== undefined) return `layers of the type "${layer}" (layer_types)`
  if (types && types.length !== layers) return `${types.length} layer_types with a num_hidden_layers of ${layers}`
  const [keys, values] = [config.linear_num_key_heads ?? 16, config.linear_num_value_heads ?? 32]
  if (values % keys !== 0) return `${values} value heads over ${keys} key heads (linear_num_value_heads)`
  return unsupportedRope(config)
}

/** A clause for each setting of a supported config that has no effect. */
export const ignoredSettings = (modelType: string, config: Config): ReadonlyArray<string> => {
  const { full_attention_interval: interval, layer_types: types } = config
  const overridden = overriddenRopeKeys(config)
  const { partial_rotary_factor: share, rope_theta: theta, rope_type: ropeType } = ropeOf(config)
  const clauses = [
    overridden.length > 0 &&
      `${overridden.join(", ")} has no effect: the rotary type is "${ropeType}", with a rope_theta of ${theta}`,
    !isHybrid(modelType) && (share ?? 1) < 1 && "partial_rotary_factor has no effect on this model_type",
    interval &&
      types?.some((type, layer) => (type === "full_attention") !== ((layer + 1) % interval === 0)) &&
      "full_attention_interval has no effect beside layer_types",
    // Qwen2 and Qwen3 state a window that `use_sliding_window` leaves off.
    !["qwen2", "qwen3"].includes(modelType) &&
      config.sliding_window &&
      "sliding_window has no effect on this model_type",
    config.attention_dropout && "attention_dropout has no effect: training here uses no dropout",
    config.auto_map && `auto_map has no effect: its code is not run, and the model is read as a plain ${modelType}`
  ]
  return clauses.filter((clause) => typeof clause === "string")
}
