import { type Gating, swiglu, swigluBackward } from "@effect-grpo/compute/internal"
import type { Manifest } from "../checkpoint/Manifest.ts"
import type { Sublayer } from "./Block.ts"
import { linear } from "./linear.ts"

/** down(silu(gate(x))·up(x)), or the same with GELU. */
export const mlp = (
  manifest: Manifest,
  block: string,
  hidden: number,
  wide: number,
  { bias = false, gating = "silu" as Gating } = {}
): Sublayer => {
  const outputs = { gate_proj: wide, up_proj: wide }
  const gateAndUp = linear(manifest, { block, inputs: hidden, outputs, bias, expendable: true })
  const down = linear(manifest, { block, inputs: wide, outputs: { down_proj: hidden }, bias })
  manifest.keeps(wide)
  manifest.passesThrough(3 * wide)
  return (pass, x, plus) => {
    const both = gateAndUp(pass, x)
    const { backward, y } = down(pass, swiglu(both.y, gating), plus)
    return {
      y,
      backward: (context, dy) =>
        both.backward(context, swigluBackward(pass.arena, both.y, backward(context, dy), gating))
    }
  }
}
