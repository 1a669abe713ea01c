import { Schema } from "effect"
import { llama } from "./architectures/llama.ts"
import { Config } from "./checkpoint/config.ts"
import { encodeSafetensors } from "./checkpoint/safetensors.ts"

/** `config.json` and `model.safetensors` of an untrained Llama. `random` gives values in [0, 1). */
export const randomLlama = (sizes: Config, random: () => number): Readonly<Record<string, string | Uint8Array>> => {
  const tensors = [...llama(Schema.decodeSync(Config)(sizes)).manifest.shapes].map(([name, shape]) => {
    const [rows, cols] = shape
    // A variance of 1 / cols keeps every layer's output near the size of its input.
    const data =
      cols === undefined
        ? new Float32Array(rows).fill(1)
        : Float32Array.from({ length: rows * cols }, () => (2 * random() - 1) * Math.sqrt(3 / cols))
    return { name, dtype: "F32" as const, shape, data }
  })
  return {
    "config.json": JSON.stringify({ architectures: ["LlamaForCausalLM"], model_type: "llama", ...sizes }, null, 2),
    "model.safetensors": encodeSafetensors(tensors)
  }
}
