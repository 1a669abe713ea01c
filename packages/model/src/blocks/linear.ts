import { loraBackward, loraInput, matmul, matmulBackward } from "@effect-grpo/compute/internal"
import type { Manifest, Product } from "../checkpoint/Manifest.ts"
import type { Sublayer } from "./Block.ts"

/** Frozen projections of one input, with LoRA on those that the adapter targets. Their results lie side by side. */
export const linear = (manifest: Manifest, product: Product): Sublayer => {
  const { bias, name, weight } = manifest.product(product)
  return (pass, activation, plus) => {
    const { arena, reuse } = pass
    const lora = pass.lora(name)
    using scratch = arena.device.arena()
    const { x, ...extras } = loraInput(arena, scratch, activation, lora)
    return {
      y: reuse.product(arena, name, (rows) => matmul(arena, x, weight(), { ...extras, ...rows, bias: bias?.(), plus })),
      backward: ({ gradient }, dy) =>
        lora
          ? loraBackward(arena, { x, ...extras }, weight(), lora, dy, gradient(name))
          : matmulBackward(arena, dy, weight())
    }
  }
}
