/** Which layers attend within a window, as each family's config says it. */
import type { Config } from "../checkpoint/config.ts"

/** A config that leaves the key out has its family's window, and one that gives null has none. */
export const windowOf = (config: Config, usual = 4096): number | undefined =>
  config.sliding_window === undefined ? usual : ((config.sliding_window as number | null) ?? undefined)

/** Qwen2's and Qwen3's. */
export const laterLayersWindow =
  (config: Config) =>
  (index: number): number | undefined => {
    const slides = config.layer_types
      ? config.layer_types[index] === "sliding_attention"
      : index >= (config.max_window_layers ?? 28)
    return config.use_sliding_window && slides ? windowOf(config) : undefined
  }
