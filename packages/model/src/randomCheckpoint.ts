import { Schema } from "effect"
import { llama } from "./architectures/llama.ts"
import { Config } from "./checkpoint/config.ts"
import { encodeSafetensors } from "./checkpoint/safetensors.ts"

/** A tensor's values by place. A vector is one row. */
export type Values = (row: number, col: number) => number

/**
 * `config.json` and `model.safetensors` of an untrained Llama. `random` gives values in [0, 1). The tensors in `fixed`
 * take their values from there instead.
 */
export const randomLlama = (
  sizes: Config,
  random: () => number,
  fixed: Readonly<Record<string, Values>> = {}
): Readonly<Record<string, string | Uint8Array>> => {
  const tensors = [...llama(Schema.decodeSync(Config)(sizes)).manifest.shapes].map(([name, shape]) => {
    const [rows, cols] = shape[1] === undefined ? [1, shape[0]] : [shape[0], shape[1]]
    // A variance of 1 / cols keeps every layer's output near the size of its input.
    const usual: Values =
      shape[1] === undefined ? () => (name.endsWith(".bias") ? 0 : 1) : () => (2 * random() - 1) * Math.sqrt(3 / cols)
    const values = fixed[name] ?? usual
    const data = Float32Array.from({ length: rows * cols }, (_, at) => values(Math.floor(at / cols), at % cols))
    return { name, dtype: "F32" as const, shape, data }
  })
  return {
    "config.json": JSON.stringify({ architectures: ["LlamaForCausalLM"], model_type: "llama", ...sizes }, null, 2),
    "model.safetensors": encodeSafetensors(tensors)
  }
}
