import { loraBackward, loraForward, matmul, matmulBackward } from "@effect-grpo/compute/internal"
import type { Manifest } from "../checkpoint/Manifest.ts"
import type { Block } from "./Block.ts"

/** A frozen projection, with LoRA if the adapter targets it. */
export const linear = (manifest: Manifest, name: string, inputs: number, outputs: number, hasBias: boolean): Block => {
  const weight = manifest.projection({ name, inputs, outputs })
  const bias = hasBias ? manifest.vector(`${name}.bias`, [outputs]) : undefined
  return (pass, x) => {
    const { arena, reuse } = pass
    const lora = pass.lora(name)
    if (lora === undefined) {
      return {
        ...reuse(pass, name, x, (rows) => ({ y: matmul(arena, rows, weight(), { bias: bias?.() }) })),
        backward: (_, dy, into) => matmulBackward(arena, dy, weight(), { into })
      }
    }
    const { low, y } = reuse(pass, name, x, (rows) => loraForward(arena, rows, weight(), lora, bias?.()))
    return {
      y,
      backward: ({ gradient }, dy, into) => loraBackward(arena, { x, low }, weight(), lora, dy, gradient(name), into)
    }
  }
}
