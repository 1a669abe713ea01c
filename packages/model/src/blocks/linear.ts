import { loraBackward, loraForward, matmul, matmulBackward } from "@effect-grpo/compute/internal"
import type { Manifest } from "../checkpoint/Manifest.ts"
import type { Block } from "./Block.ts"

/** A frozen projection, with LoRA if the adapter targets it. */
export const linear = (manifest: Manifest, name: string, inputs: number, outputs: number, hasBias: boolean): Block => {
  const weight = manifest.projection({ name, inputs, outputs })
  const bias = hasBias ? manifest.vector(`${name}.bias`, [outputs]) : undefined
  return ({ arena, lora: adapterOf }, x) => {
    const lora = adapterOf(name)
    if (lora === undefined) {
      return {
        y: matmul(arena, x, weight(), { bias: bias?.() }),
        backward: (_, dy, into) => matmulBackward(arena, dy, weight(), { into })
      }
    }
    const { low, y } = loraForward(arena, x, weight(), lora, bias?.())
    return {
      y,
      backward: ({ gradient }, dy, into) => loraBackward(arena, { x, low }, weight(), lora, dy, gradient(name), into)
    }
  }
}
