import { loraBackward, loraForward, matmul, matmulBackward } from "@effect-grpo/compute/internal"
import type { Manifest } from "../checkpoint/Manifest.ts"
import type { Adding } from "./Block.ts"

/** A frozen projection, with LoRA if the adapter targets it. */
export const linear = (manifest: Manifest, name: string, inputs: number, outputs: number, hasBias: boolean): Adding => {
  const weight = manifest.projection({ name, inputs, outputs })
  const bias = hasBias ? manifest.vector(`${name}.bias`, [outputs]) : undefined
  return (pass, x, plus) => {
    const { arena, reuse } = pass
    const lora = pass.lora(name)
    const operands = { x, ...(plus && { plus }) }
    if (lora === undefined) {
      return {
        ...reuse(pass, name, operands, (own) => ({
          y: matmul(arena, own.x, weight(), { bias: bias?.(), plus: own.plus })
        })),
        backward: (_, dy, into) => matmulBackward(arena, dy, weight(), { into })
      }
    }
    const { low, y } = reuse(pass, name, operands, (own) =>
      loraForward(arena, own.x, weight(), lora, { bias: bias?.(), plus: own.plus })
    )
    return {
      y,
      backward: ({ gradient }, dy, into) => loraBackward(arena, { x, low }, weight(), lora, dy, gradient(name), into)
    }
  }
}
