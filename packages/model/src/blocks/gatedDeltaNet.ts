import {
  columns,
  convolution,
  convolutionBackward,
  type DeltaHeads,
  deltaInputs,
  deltaInputsBackward,
  deltaRule,
  deltaRuleBackward,
  gatedNorm,
  gatedNormBackward,
  qkvWidth
} from "@effect-grpo/compute/internal"
import type { Manifest } from "../checkpoint/Manifest.ts"
import type { Sublayer } from "./Block.ts"
import { linear } from "./linear.ts"

export interface DeltaNetOptions {
  readonly hidden: number
  readonly heads: DeltaHeads
  readonly convolutionWidth: number
  readonly epsilon: number
}

/** out(silu(z(x))·norm(deltaRule(convolution(qkv(x))))). It has a state of fixed size instead of keys and values. */
export const gatedDeltaNet = (manifest: Manifest, block: string, options: DeltaNetOptions): Sublayer => {
  const { convolutionWidth, epsilon, heads, hidden } = options
  const [channels, wide] = [qkvWidth(heads), heads.values * heads.valueSize]
  const outputs = { in_proj_qkv: channels, in_proj_z: wide, in_proj_a: heads.values, in_proj_b: heads.values }
  const inputsOf = linear(manifest, { block, inputs: hidden, outputs })
  const outputOf = linear(manifest, { block, inputs: wide, outputs: { out_proj: hidden } })
  const normWeight = manifest.vector(`${block}.norm.weight`, [heads.valueSize])
  const taps = manifest.vector(`${block}.conv1d.weight`, [channels, 1, convolutionWidth])
  const logRate = manifest.vector(`${block}.A_log`, [heads.values])
  const bias = manifest.vector(`${block}.dt_bias`, [heads.values])
  const history = manifest.state(`${block}.history`, (convolutionWidth - 1) * channels)
  const state = manifest.state(`${block}.state`, wide * heads.keySize)
  manifest.keeps(2 * channels + 3 * wide + 2 * heads.values)
  manifest.passesThrough(2 * channels + 5 * wide + heads.values * (4 * heads.keySize + 2))
  manifest.hasRowsOf(Math.max(2 * wide, 4 * heads.values * heads.keySize))

  return (pass, x, plus) => {
    const { arena, scan, states } = pass
    const inputs = inputsOf(pass, x)
    const convolved = convolution(arena, scan, inputs.y, channels, taps(), states(history))
    const projections = { x: convolved, ab: columns(inputs.y, channels + wide), logRate: logRate(), bias: bias() }
    const delta = deltaRule(arena, heads, scan, { ...deltaInputs(arena, heads, projections), states: states(state) })
    const norm = { o: delta.o, z: columns(inputs.y, channels, wide), weight: normWeight(), epsilon }
    const output = outputOf(pass, gatedNorm(norm), plus)
    return {
      y: output.y,
      backward: (context, dy) => {
        const dInputs = arena.empty(inputs.y.rows, inputs.y.cols)
        const dO = gatedNormBackward(arena, norm, output.backward(context, dy), dInputs)
        const dDelta = deltaRuleBackward(arena, heads, scan, delta, dO, context.dStates(state))
        const dConvolved = deltaInputsBackward(arena, heads, projections, delta.gates, dDelta, dInputs)
        convolutionBackward(arena.device, scan, dConvolved, taps(), context.dStates(history), dInputs)
        return inputs.backward(context, dInputs)
      }
    }
  }
}
