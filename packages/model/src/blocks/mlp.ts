import { swiglu, swigluBackward } from "@effect-grpo/compute/internal"
import type { Manifest } from "../checkpoint/Manifest.ts"
import type { Adding } from "./Block.ts"
import { linear } from "./linear.ts"

/** down(silu(gate(x))·up(x)). */
export const mlp = (manifest: Manifest, name: string, hidden: number, wide: number, bias: boolean): Adding => {
  const gateOf = linear(manifest, `${name}.gate_proj`, hidden, wide, bias)
  const upOf = linear(manifest, `${name}.up_proj`, hidden, wide, bias)
  const downOf = linear(manifest, `${name}.down_proj`, wide, hidden, bias)
  manifest.keeps(wide)
  manifest.passesThrough(3 * wide)
  return (pass, x, plus) => {
    const gate = gateOf(pass, x)
    const up = upOf(pass, x)
    const down = downOf(pass, swiglu(pass.arena, gate.y, up.y), plus)
    return {
      y: down.y,
      backward: (context, dy, into) => {
        const { dGate, dUp } = swigluBackward(pass.arena, gate.y, up.y, down.backward(context, dy))
        return up.backward(context, dUp, gate.backward(context, dGate, into))
      }
    }
  }
}
