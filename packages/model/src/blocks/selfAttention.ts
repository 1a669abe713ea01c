import {
  type Attended,
  attention,
  attentionBackward,
  columns,
  type Heads,
  outputGate,
  outputGateBackward,
  queriesAndKeys,
  queriesAndKeysBackward,
  unchanged
} from "@effect-grpo/compute/internal"
import type { Manifest } from "../checkpoint/Manifest.ts"
import type { Step, Sublayer } from "./Block.ts"
import { linear } from "./linear.ts"
import type { NormOptions } from "./norm.ts"

export interface AttentionOptions {
  readonly hidden: number
  readonly heads: Heads
  readonly inputBias: boolean
  readonly outputBias: boolean
  /** If given, each query and key head is normalised before it is rotated. */
  readonly headNorm: NormOptions | undefined
  /** `q_proj` also makes a gate for each value of the result. */
  readonly gated: boolean
}

export const selfAttention = (manifest: Manifest, block: string, options: AttentionOptions): Sublayer => {
  const { gated, headNorm, heads, hidden, inputBias, outputBias } = options
  const [wide, narrow] = [heads.queries * heads.size, heads.keyValues * heads.size]
  const outputs = { q_proj: gated ? 2 * wide : wide, k_proj: narrow, v_proj: narrow }
  const inputsOf = linear(manifest, { block, inputs: hidden, outputs, bias: inputBias })
  const [queryWeight, keyWeight] = (headNorm ? ["q", "k"] : []).map((letter) =>
    manifest.vector(`${block}.${letter}_norm.weight`, [heads.size], headNorm?.zeroCentred)
  )
  const outputOf = linear(manifest, { block, inputs: wide, outputs: { o_proj: hidden }, bias: outputBias })
  const keys = manifest.table(`${block}.keys`, narrow)
  const values = manifest.table(`${block}.values`, narrow)
  manifest.caches(block, { o: wide, logSums: heads.queries })
  manifest.keeps(gated ? 2 * wide : wide)
  manifest.passesThrough((gated ? 5 : 3) * wide + 2 * (narrow + heads.queries))

  return (pass, x, plus) => {
    const { arena, layouts, reuse, rotary, slots } = pass
    const inputs = inputsOf(pass, x)
    const norm = headNorm && { queryWeight: queryWeight!(), keyWeight: keyWeight!(), epsilon: headNorm.epsilon }
    const projected = { heads, gated, projected: inputs.y, rotary, slots, norm }
    const tables = pass.tables(keys, values)
    const q = queriesAndKeys(arena, projected, tables)
    const { logSums, o } = reuse.results(pass, block, q, (rows, own) => {
      const into = { o: arena.empty(rows.rows, wide), logSums: arena.empty(rows.rows, heads.queries) }
      tables.forEach(({ k, v }, bank) => attention(arena, own[bank]!, rows, k, v, into))
      return into
    })
    const output = outputOf(pass, gated ? outputGate(o, inputs.y, heads.size) : unchanged(columns(o)), plus)

    const backward: Step["backward"] = (context, dy) => {
      const dInputs = arena.empty(inputs.y.rows, inputs.y.cols)
      const dResult = output.backward(context, dy)
      const dO = gated ? outputGateBackward(arena, { o, projected: inputs.y }, heads.size, dResult, dInputs) : dResult
      // Only the sampler has texture tables or several banks, and it never goes backward.
      const attended = { q, k: tables[0]!.k, v: tables[0]!.v, o, logSums } as Attended
      const dTables = { dK: context.dTable(keys), dV: context.dTable(values) }
      const gradients = attentionBackward(arena, layouts[0]!, context.viewers, attended, dO, dTables)
      queriesAndKeysBackward(arena.device, projected, gradients, dInputs)
      return inputs.backward(context, dInputs)
    }
    return { y: output.y, backward }
  }
}
