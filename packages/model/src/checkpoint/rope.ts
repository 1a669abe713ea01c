/** The rotary frequencies that a config asks for. */
import { Predicate, Record } from "effect"
import type { Config } from "./config.ts"

type Rope = NonNullable<Config["rope_parameters"]>

interface Scaling {
  /** The keys that it reads. None has a default. */
  readonly keys: ReadonlyArray<string>
  readonly scale: (frequency: number, rope: Rope) => number
}

const scalings: Readonly<Record<string, Scaling>> = {
  default: { keys: [], scale: (frequency) => frequency },
  linear: { keys: ["factor"], scale: (frequency, { factor }) => frequency / factor! },
  /** Slow frequencies are divided by the factor, fast ones are kept, and those between are blended. */
  llama3: {
    keys: ["factor", "low_freq_factor", "high_freq_factor", "original_max_position_embeddings"],
    scale: (frequency, rope) => {
      const [low, high] = [rope.low_freq_factor!, rope.high_freq_factor!]
      const turns = (rope.original_max_position_embeddings! * frequency) / (2 * Math.PI)
      const kept = Math.min(1, Math.max(0, (turns - low) / (high - low)))
      return frequency * (kept + (1 - kept) / rope.factor!)
    }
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
  const read = [...alwaysRead, ...scalings[rope.rope_type]!.keys]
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
export const ropeFrequencies = (config: Config, rotated: number): Float32Array => {
  const rope = ropeOf(config)
  const base = rope.rope_theta
  return Float32Array.from({ length: Math.ceil(rotated / 2) }, (_, pair) =>
    scalings[rope.rope_type]!.scale(Math.fround(1 / Math.fround(base ** Math.fround((2 * pair) / rotated))), rope)
  )
}
