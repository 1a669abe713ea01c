import type { Config } from "../checkpoint/config.ts"
import { type Decoder, decoder } from "./decoder.ts"

/** Llama, and so SmolLM2. */
export const llama = (config: Config): Decoder =>
  decoder(config, {
    attentionInputBias: config.attention_bias === true,
    attentionOutputBias: config.attention_bias === true,
    mlpBias: config.mlp_bias === true
  })
