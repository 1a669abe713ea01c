import type { Config } from "../checkpoint/config.ts"
import { type Decoder, decoder } from "./decoder.ts"
import { laterLayersWindow } from "./windows.ts"

/** Qwen2 and Qwen2.5: queries, keys and values have biases. */
export const qwen2 = (config: Config): Decoder =>
  decoder(config, { attentionInputBias: true, window: laterLayersWindow(config) })
