/** What Gemma 4's config says of each layer. */
import type { Config } from "../checkpoint/config.ts"
import type { AttentionKind } from "../checkpoint/Manifest.ts"
import { rotaryOf } from "../checkpoint/rope.ts"
import { windowOf } from "./windows.ts"

const usualRope = {
  sliding_attention: { rope_type: "default", rope_theta: 1e4 },
  full_attention: { rope_type: "proportional", rope_theta: 1e6, partial_rotary_factor: 0.25 }
}

export type LayerType = keyof typeof usualRope

/** Five in six slide by default, and the last never does. */
export const layerTypesOf = ({ layer_types: given, num_hidden_layers: length }: Config): ReadonlyArray<LayerType> =>
  Array.from({ length }, (_, index) =>
    index < length - 1 && (given ? given[index] === "sliding_attention" : (index + 1) % 6 !== 0)
      ? "sliding_attention"
      : "full_attention"
  )

/** The config, as if all its layers rotated as those of one type do. */
export const withRopeOf = (config: Config, type: LayerType): Config => ({
  ...config,
  rope_parameters: config.rope_parameters?.[type] ?? usualRope[type]
})

/** The hub's configs name the global layers' sizes, and transformers saves them by layer. */
export const attentionKindOf = (config: Config, index: number, type: LayerType): AttentionKind => {
  const { attention_k_eq_v: fromKeys, per_layer_config: byLayer } = config
  const isGlobal = type === "full_attention"
  const global = {
    head_dim: config.global_head_dim ?? 512,
    num_key_value_heads: fromKeys ? config.num_global_key_value_heads : undefined
  }
  const own = byLayer
    ? Object.entries(byLayer).find(([key]) => Number(key) === index)?.[1]
    : isGlobal
      ? global
      : undefined
  const size = own?.head_dim ?? config.head_dim ?? 256
  const keyValues = own?.num_key_value_heads ?? config.num_key_value_heads ?? 4
  const window = isGlobal ? undefined : windowOf(config, 512)
  return {
    ...rotaryOf(withRopeOf(config, type), size),
    heads: { queries: config.num_attention_heads, keyValues, size, window }
  }
}

/** For one of the last layers, the last layer of its type that has keys and values of its own; -1 if there is none. */
export const keySourceOf = (config: Config, index: number): number | undefined => {
  const [types, own] = [layerTypesOf(config), config.num_hidden_layers - (config.num_kv_shared_layers ?? 0)]
  return index < own ? undefined : types.slice(0, Math.max(0, own)).lastIndexOf(types[index]!)
}
