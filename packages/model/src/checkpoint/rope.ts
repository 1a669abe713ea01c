/** The rotary frequencies that a config asks for. */
import { Predicate, Record } from "effect"
import type { Config } from "./config.ts"

type Rope = NonNullable<Config["rope_parameters"]>

/** How a head turns with its position. Its cosines and sines are multiplied by `rotaryScale`. */
export interface Rotary {
  readonly frequencies: Float32Array
  readonly rotaryScale: number
}

interface Scaling {
  /** The keys that it needs, and those that have a default. */
  readonly keys: ReadonlyArray<string>
  readonly optional?: ReadonlyArray<string>
  /** For one `pair` of so many values that are `rotated`. */
  readonly scale: (frequency: number, rope: Rope, pair: number, rotated: number) => number
  readonly rotaryScale?: (rope: Rope) => number
}

const clamped = (share: number): number => Math.min(1, Math.max(0, share))

const scalings: Readonly<Record<string, Scaling>> = {
  default: { keys: [], scale: (frequency) => frequency },
  linear: { keys: ["factor"], scale: (frequency, { factor }) => frequency / factor! },
  /** Slow frequencies are divided by the factor, fast ones are kept, and those between are blended. */
  llama3: {
    keys: ["factor", "low_freq_factor", "high_freq_factor", "original_max_position_embeddings"],
    scale: (frequency, rope) => {
      const [low, high] = [rope.low_freq_factor!, rope.high_freq_factor!]
      const turns = (rope.original_max_position_embeddings! * frequency) / (2 * Math.PI)
      const kept = clamped((turns - low) / (high - low))
      return frequency * (kept + (1 - kept) / rope.factor!)
    }
  },
  /** Likewise, but blended by the pair's number, and with sharper attention. */
  yarn: {
    keys: ["factor", "original_max_position_embeddings"],
    optional: ["attention_factor", "beta_fast", "beta_slow", "mscale", "mscale_all_dim", "truncate"],
    scale: (frequency, rope, pair, rotated) => {
      const pairWith = (turns: number, round: (pair: number) => number): number => {
        const length = rope.original_max_position_embeddings! / (2 * Math.PI * turns)
        const exact = (rotated * Math.log(length)) / (2 * Math.log(rope.rope_theta!))
        return rope.truncate === false ? exact : round(exact)
      }
      const low = Math.max(0, pairWith(rope.beta_fast ?? 32, Math.floor))
      const high = Math.min(rotated - 1, pairWith(rope.beta_slow ?? 1, Math.ceil))
      const divided = clamped((pair - low) / (high - low || 0.001))
      return frequency * (1 - divided + divided / rope.factor!)
    },
    rotaryScale: ({ attention_factor: given, factor, mscale, mscale_all_dim: overAll }) => {
      const by = (weight: number): number => 1 + 0.1 * weight * Math.log(Math.max(1, factor!))
      return given ?? (mscale && overAll ? by(mscale) / by(overAll) : by(1))
    }
  },
  /** The whole head has frequencies, of which only the fastest share is kept. */
  proportional: {
    keys: [],
    optional: ["factor"],
    scale: (frequency, { factor, partial_rotary_factor: share }, pair, rotated) =>
      pair < Math.floor(((share ?? 1) * rotated) / 2) ? frequency / (factor ?? 1) : 0
  }
}

/** transformers 5 lets the older key replace the newer one whole, unless it is empty. */
const ropeKey = (config: Config): "rope_scaling" | "rope_parameters" =>
  Record.isEmptyReadonlyRecord(config.rope_scaling ?? {}) ? "rope_parameters" : "rope_scaling"

/** The settings in force, from wherever the file has them. */
export const ropeOf = (config: Config): Rope & { readonly rope_type: string; readonly rope_theta: number } => {
  const rope = config[ropeKey(config)] ?? {}
  const type = rope.rope_type ?? rope.type ?? "default"
  return {
    ...rope,
    type,
    rope_type: type,
    rope_theta: rope.rope_theta ?? config.rope_theta ?? 10_000,
    partial_rotary_factor: rope.partial_rotary_factor ?? config.partial_rotary_factor,
    original_max_position_embeddings:
      config.original_max_position_embeddings ?? rope.original_max_position_embeddings ?? config.max_position_embeddings
  }
}

export const unsupportedRope = (config: Config): string | undefined => {
  const [key, rope] = [ropeKey(config), ropeOf(config)]
  if (!Object.hasOwn(scalings, rope.rope_type)) return `"${rope.rope_type}" rotary scaling (${key})`
  const layerType = Object.keys(rope).find((name) => Predicate.isObject(rope[name]))
  if (layerType !== undefined) return `rotary settings by the type of layer (${key}.${layerType})`
  const missing = scalings[rope.rope_type]!.keys.find((name) => Predicate.isNullish(rope[name]))
  return missing && `"${rope.rope_type}" rotary scaling without ${key}.${missing}`
}

const alwaysRead = ["rope_type", "type", "rope_theta", "partial_rotary_factor"]

/** The keys whose values are not in force. Those of `mrope` concern images: for text, every axis has one position. */
export const overriddenRopeKeys = (config: Config): ReadonlyArray<string> => {
  const rope = ropeOf(config)
  const { keys, optional = [] } = scalings[rope.rope_type]!
  const read = [...alwaysRead, ...keys, ...optional]
  const { partial_rotary_factor, rope_parameters, rope_scaling, rope_theta } = config
  return Object.entries<Rope | null | undefined>({
    "": { rope_theta, partial_rotary_factor },
    "rope_parameters.": rope_parameters,
    "rope_scaling.": rope_scaling
  }).flatMap(([prefix, stated]) =>
    Object.entries(stated ?? {})
      .filter(([key, value]) => Predicate.isNotNullish(value) && !(read.includes(key) && value === rope[key]))
      .filter(([key]) => !key.startsWith("mrope_"))
      .map(([key]) => prefix + key)
  )
}

/** Rounded where transformers rounds: at position 4,000, one unit in the last place is 2e-4 radians. */
export const rotaryOf = (config: Config, rotated: number): Rotary => {
  const rope = ropeOf(config)
  const { rotaryScale, scale } = scalings[rope.rope_type]!
  const frequencies = Float32Array.from({ length: Math.ceil(rotated / 2) }, (_, pair) =>
    scale(Math.fround(1 / Math.fround(rope.rope_theta ** Math.fround((2 * pair) / rotated))), rope, pair, rotated)
  )
  return { frequencies, rotaryScale: rotaryScale?.(rope) ?? 1 }
}

/** YaRN is added to a published config whose `max_position_embeddings` stays as it was, and reaches beyond that. */
export const contextLengthOf = (config: Config): number => {
  const { factor, original_max_position_embeddings: original, rope_type: type } = ropeOf(config)
  return Math.max(config.max_position_embeddings, type === "yarn" ? Math.floor(factor! * original!) : 0)
}
