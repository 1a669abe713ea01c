/** The rotary frequencies that a config asks for. */
import type { Config } from "./config.ts"

type Rope = NonNullable<Config["rope_parameters"]>

const scalings: Readonly<Record<string, (frequency: number, rope: Rope) => number>> = {
  default: (frequency) => frequency,
  linear: (frequency, { factor }) => frequency / (factor ?? 1),
  /** Slow frequencies are divided by the factor, fast ones are kept, and those between are blended. */
  llama3: (frequency, rope) => {
    const low = rope.low_freq_factor ?? 1
    const high = rope.high_freq_factor ?? 4
    const turns = ((rope.original_max_position_embeddings ?? 8192) * frequency) / (2 * Math.PI)
    const kept = Math.min(1, Math.max(0, (turns - low) / (high - low)))
    return frequency * (kept + (1 - kept) / (rope.factor ?? 8))
  }
}

/** transformers 5 lets the older key win when a file has both. */
const ropeOf = (config: Config): Rope => config.rope_scaling ?? config.rope_parameters ?? {}

export const ropeType = (config: Config): string => ropeOf(config).rope_type ?? ropeOf(config).type ?? "default"

export const supportsRope = (config: Config): boolean => Object.hasOwn(scalings, ropeType(config))

/** Rounded where transformers rounds: at position 4,000, one unit in the last place is 2e-4 radians. */
export const ropeFrequencies = (config: Config, rotated: number): Float32Array => {
  const rope = ropeOf(config)
  const base = rope.rope_theta ?? config.rope_theta ?? 10_000
  return Float32Array.from({ length: Math.ceil(rotated / 2) }, (_, pair) =>
    scalings[ropeType(config)]!(Math.fround(1 / Math.fround(base ** Math.fround((2 * pair) / rotated))), rope)
  )
}
