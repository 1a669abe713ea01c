import {
  convolution,
  convolutionBackward,
  type DeltaHeads,
  deltaInputs,
  deltaInputsBackward,
  deltaRule,
  deltaRuleBackward,
  qkvWidth,
  swiglu,
  swigluBackward
} from "@effect-grpo/compute/internal"
import type { Manifest } from "../checkpoint/Manifest.ts"
import type { Adding, Block } from "./Block.ts"
import { linear } from "./linear.ts"
import { norm } from "./norm.ts"

export interface DeltaNetOptions {
  readonly hidden: number
  readonly heads: DeltaHeads
  readonly convolutionWidth: number
  readonly epsilon: number
}

/** out(silu(z(x))·norm(deltaRule(convolution(qkv(x))))). It has a state of fixed size instead of keys and values. */
export const gatedDeltaNet = (manifest: Manifest, name: string, options: DeltaNetOptions): Adding => {
  const { convolutionWidth, epsilon, heads, hidden } = options
  const [channels, wide] = [qkvWidth(heads), heads.values * heads.valueSize]
  const project = (kind: string, outputs: number): Block =>
    linear(manifest, `${name}.in_proj_${kind}`, hidden, outputs, false)
  const qkvOf = project("qkv", channels)
  const zOf = project("z", wide)
  const aOf = project("a", heads.values)
  const bOf = project("b", heads.values)
  const outputOf = linear(manifest, `${name}.out_proj`, wide, hidden, false)
  const normOf = norm(manifest, `${name}.norm`, heads.valueSize, { epsilon })
  const taps = manifest.vector(`${name}.conv1d.weight`, [channels, 1, convolutionWidth])
  const logRate = manifest.vector(`${name}.A_log`, [heads.values])
  const bias = manifest.vector(`${name}.dt_bias`, [heads.values])
  const history = manifest.state(`${name}.history`, (convolutionWidth - 1) * channels)
  const state = manifest.state(`${name}.state`, wide * heads.keySize)
  manifest.keeps(2 * channels + 4 * wide + 2 * heads.values)
  manifest.passesThrough(2 * channels + 6 * wide + heads.values * (4 * heads.keySize + 2))

  return (pass, x, plus) => {
    const { arena, scan, states } = pass
    const [qkv, z, a, b] = [qkvOf(pass, x), zOf(pass, x), aOf(pass, x), bOf(pass, x)]
    const convolved = convolution(arena, scan, qkv.y, taps(), states(history))
    const projections = { x: convolved, a: a.y, b: b.y, logRate: logRate(), bias: bias() }
    const delta = deltaRule(arena, heads, scan, { ...deltaInputs(arena, heads, projections), states: states(state) })
    const normed = normOf(pass, delta.o)
    const output = outputOf(pass, swiglu(arena, z.y, normed.y), plus)
    return {
      y: output.y,
      backward: (context, dy, into) => {
        const { dGate: dZ, dUp } = swigluBackward(arena, z.y, normed.y, output.backward(context, dy))
        const dO = normed.backward(context, dUp)
        const dDelta = deltaRuleBackward(arena, heads, scan, delta, dO, context.dStates(state))
        const { da, db, dx: dConvolved } = deltaInputsBackward(arena, heads, projections, delta.gates, dDelta)
        const dQkv = convolutionBackward(arena, scan, dConvolved, taps(), context.dStates(history))
        const dx = z.backward(context, dZ, qkv.backward(context, dQkv, into))
        return b.backward(context, db, a.backward(context, da, dx))
      }
    }
  }
}
