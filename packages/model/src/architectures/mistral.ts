import type { Config } from "../checkpoint/config.ts"
import { type Decoder, decoder } from "./decoder.ts"
import { windowOf } from "./windows.ts"

/** Llama without biases, and with a window in every layer or in none. */
export const mistral = (config: Config): Decoder => decoder(config, { window: () => windowOf(config) })
