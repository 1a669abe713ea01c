import type { Config } from "../checkpoint/config.ts"
import { type Decoder, decoder, type DecoderOptions } from "./decoder.ts"
import { laterLayersWindow } from "./windows.ts"

/** Qwen3: query and key heads are normalised, and their size does not follow from the model's width. */
export const qwen3 = (config: Config, more: DecoderOptions = {}): Decoder =>
  decoder(config, {
    headSize: 128,
    headNorms: true,
    attentionInputBias: config.attention_bias === true,
    attentionOutputBias: config.attention_bias === true,
    window: laterLayersWindow(config),
    ...more
  })
