/** The keys of `config.json` that the decoder would otherwise pass over in silence. */
import { Predicate, Record } from "effect"
import type { Config } from "../checkpoint/config.ts"
import { overriddenRopeKeys, ropeOf, unsupportedRope } from "../checkpoint/rope.ts"
import { keySourceOf, layerTypesOf, withRopeOf } from "./gemma4Config.ts"
import { windowOf } from "./windows.ts"

const isHybrid = (modelType: string): boolean => modelType.startsWith("qwen3_5")
const isGemma = (modelType: string): boolean => modelType.startsWith("gemma4")
/** These state a window that `use_sliding_window` may leave off. */
const hasOptionalWindow = (modelType: string): boolean => ["qwen2", "qwen3", "qwen3_moe"].includes(modelType)
const hasWindow = (modelType: string, config: Config): boolean =>
  isGemma(modelType) || modelType === "mistral" || (hasOptionalWindow(modelType) && config.use_sliding_window === true)

/** One for each way in which the model's layers rotate. */
const ropeConfigs = (modelType: string, config: Config): ReadonlyArray<Config> =>
  isGemma(modelType) ? [...new Set(layerTypesOf(config))].map((type) => withRopeOf(config, type)) : [config]

const unsupportedScheme = ({ quantization_config: scheme }: Config): string | undefined => {
  if (!scheme) return undefined
  const { bnb_4bit_quant_type: type = "fp4", load_in_4bit: isFourBit, quant_method: method = "bitsandbytes" } = scheme
  if (method === "bitsandbytes" && isFourBit && type === "nf4") return undefined
  const name =
    method !== "bitsandbytes" ? JSON.stringify(method) : `bitsandbytes' ${isFourBit ? String(type) : "8 bits"}`
  return `weights quantised with ${name} (quantization_config)`
}

const unsupportedLayers = (modelType: string, config: Config): string | undefined => {
  const { layer_types: types, num_hidden_layers: layers } = config
  const slides = hasWindow(modelType, config) && windowOf(config) !== undefined && modelType !== "qwen3_moe"
  const known = [
    // Mistral's window is in every layer, whatever is listed.
    !(slides && modelType === "mistral") && "full_attention",
    slides && "sliding_attention",
    isHybrid(modelType) && "linear_attention"
  ]
  const layer = types?.find((type) => !known.includes(type))
  if (layer !== undefined) return `layers of the type "${layer}" (layer_types)`
  if (types && types.length !== layers) return `${types.length} layer_types with a num_hidden_layers of ${layers}`
  const byLayer = Object.values(config.per_layer_config ?? {}).flatMap(Record.keys)
  if (byLayer.some((key) => !isGemma(modelType) || !["head_dim", "num_key_value_heads"].includes(key)))
    return "settings by layer (per_layer_config)"
  const window = hasWindow(modelType, config) ? (windowOf(config) ?? 1) : 1
  return Number.isInteger(window) && window > 0 ? undefined : `a window of ${JSON.stringify(window)} (sliding_window)`
}

const unsupportedGemma = (config: Config): string | undefined => {
  const { enable_moe_block: hasExperts, hidden_size_per_layer_input: width, vocab_size_per_layer_input: known } = config
  if (config.use_bidirectional_attention === "all") return "attention in both directions (use_bidirectional_attention)"
  if (config.rope_scaling) return "one rotary scaling for all types of layer (rope_scaling)"
  if (layerTypesOf(config).some((_, index) => keySourceOf(config, index) === -1))
    return "layers that share the keys of no earlier one (num_kv_shared_layers)"
  if (width !== 0 && (known ?? 262_144) < config.vocab_size)
    return "fewer per-layer inputs than tokens (vocab_size_per_layer_input)"
  const missing = (["num_experts", "top_k_experts", "moe_intermediate_size"] as const).find((key) => !config[key])
  return hasExperts && missing ? `experts without ${missing}` : undefined
}

/** A setting that would change the model's results, were it ignored. */
export const unsupportedFeature = (modelType: string, config: Config): string | undefined => {
  if (config.use_sliding_window && !hasOptionalWindow(modelType)) return "sliding-window attention (use_sliding_window)"
  if (config.is_causal === false) return "attention in both directions (is_causal)"
  if (config.configuration_files) return "a config for each version of transformers (configuration_files)"
  const [key, ...names] = isGemma(modelType)
    ? (["hidden_activation", "gelu_pytorch_tanh"] as const)
    : (["hidden_act", "silu", "swish"] as const)
  if (config[key] && !names.some((name) => name === config[key])) return `the activation "${config[key]}" (${key})`
  if (!config.intermediate_size && !modelType.includes("moe")) return "MLPs of no stated width (intermediate_size)"
  const [keys, values] = [config.linear_num_key_heads ?? 16, config.linear_num_value_heads ?? 32]
  if (values % keys !== 0) return `${values} value heads over ${keys} key heads (linear_num_value_heads)`
  const [active, count] = [
    config.top_k_experts ?? config.num_experts_per_tok ?? 8,
    config.num_experts ?? config.num_local_experts
  ]
  if (count && active > count) return `${active} active experts out of ${count} (num_experts)`
  const isPartial = (own: Config): boolean =>
    !isHybrid(modelType) && ropeOf(own).rope_type === "yarn" && (ropeOf(own).partial_rotary_factor ?? 1) < 1
  if (ropeConfigs(modelType, config).some(isPartial)) return "YaRN on a part of each head (partial_rotary_factor)"
  if (isHybrid(modelType) && ropeOf(config).rope_type === "proportional")
    return '"proportional" rotary scaling (rope_type)'
  return (
    unsupportedScheme(config) ??
    unsupportedLayers(modelType, config) ??
    (isGemma(modelType) ? unsupportedGemma(config) : undefined) ??
    ropeConfigs(modelType, config).map(unsupportedRope).find(Predicate.isString)
  )
}

const ignoredRope = (modelType: string, config: Config): ReadonlyArray<string | false> => {
  const overridden = overriddenRopeKeys(config)
  const { partial_rotary_factor: share, rope_theta: theta, rope_type: type } = ropeOf(config)
  return [
    overridden.length > 0 &&
      `${overridden.join(", ")} has no effect: the rotary type is "${type}", with a rope_theta of ${theta}`,
    !isHybrid(modelType) &&
      type !== "proportional" &&
      (share ?? 1) < 1 &&
      "partial_rotary_factor has no effect on this model_type"
  ]
}

/** A clause for each setting of a supported config that has no effect. */
export const ignoredSettings = (modelType: string, config: Config): ReadonlyArray<string> => {
  const { full_attention_interval: interval, layer_types: types } = config
  const clauses = [
    ...ropeConfigs(modelType, config).flatMap((own) => ignoredRope(modelType, own)),
    interval &&
      types?.some((type, layer) => (type === "full_attention") !== ((layer + 1) % interval === 0)) &&
      "full_attention_interval has no effect beside layer_types",
    !hasOptionalWindow(modelType) &&
      !hasWindow(modelType, config) &&
      config.sliding_window &&
      "sliding_window has no effect on this model_type",
    config.attention_dropout && "attention_dropout has no effect: training here uses no dropout",
    config.auto_map && `auto_map has no effect: its code is not run, and the model is read as a plain ${modelType}`
  ]
  return clauses.filter((clause) => typeof clause === "string")
}
