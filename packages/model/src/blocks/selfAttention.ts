import {
  type Attended,
  attention,
  attentionBackward,
  columns,
  outputGate,
  outputGateBackward,
  type Projected,
  queriesAndKeys,
  queriesAndKeysBackward,
  unchanged
} from "@effect-grpo/compute/internal"
import type { AttentionKind, Manifest } from "../checkpoint/Manifest.ts"
import type { Step, Sublayer } from "./Block.ts"
import { linear } from "./linear.ts"
import type { NormOptions } from "./norm.ts"

export interface AttentionOptions extends Pick<Projected, "values"> {
  readonly hidden: number
  readonly kind: AttentionKind
  readonly inputBias: boolean
  readonly outputBias: boolean
  /** If given, each query and key head is normalised before it is rotated. */
  readonly headNorm: NormOptions | undefined
  /** `q_proj` also makes a gate for each value of the result. */
  readonly gated?: boolean | undefined
  /** Scores are not divided by √d. It needs `headNorm`, whose weight makes up for that. */
  readonly unscaled?: boolean
  /** An earlier block, whose keys and values it reads in place of making its own. */
  readonly sharesWith?: string | undefined
}

export const selfAttention = (manifest: Manifest, block: string, options: AttentionOptions): Sublayer => {
  const { gated = false, headNorm, hidden, inputBias, outputBias, sharesWith, unscaled } = options
  const { heads } = options.kind
  const kind = manifest.attention(options.kind)
  const queriesOnly = sharesWith !== undefined
  const [wide, narrow] = [heads.queries * heads.size, heads.keyValues * heads.size]
  const outputs = {
    q_proj: gated ? 2 * wide : wide,
    ...(!queriesOnly && { k_proj: narrow, ...(options.values !== "from keys" && { v_proj: narrow }) })
  }
  const inputsOf = linear(manifest, { block, inputs: hidden, outputs, bias: inputBias })
  const scale = unscaled ? Math.sqrt(heads.size) : undefined
  const queryWeight = headNorm && manifest.vector(`${block}.q_norm.weight`, [heads.size], { ...headNorm, scale })
  const keyWeight =
    headNorm && !queriesOnly ? manifest.vector(`${block}.k_norm.weight`, [heads.size], headNorm) : undefined
  if (queriesOnly) for (const name of ["k_proj", "v_proj", "k_norm"]) manifest.unread.add(`${block}.${name}.weight`)
  const outputOf = linear(manifest, { block, inputs: wide, outputs: { o_proj: hidden }, bias: outputBias })
  const keys = manifest.table(`${sharesWith ?? block}.keys`, options.kind)
  const values = manifest.table(`${sharesWith ?? block}.values`, options.kind)
  manifest.caches(block, { o: wide, logSums: heads.queries })
  manifest.keeps(gated ? 2 * wide : wide)
  manifest.passesThrough((gated ? 5 : 3) * wide + 2 * (narrow + heads.queries))

  return (pass, x, plus) => {
    const { arena, layouts, reuse, rotary, slots } = pass
    const inputs = inputsOf(pass, x)
    const norm = headNorm && { queryWeight: queryWeight!(), keyWeight: keyWeight?.(), epsilon: headNorm.epsilon }
    const projected = {
      heads,
      gated,
      values: options.values,
      queriesOnly,
      projected: inputs.y,
      rotary: rotary[kind]!,
      slots,
      norm
    }
    const tables = pass.tables(keys, values)
    const q = queriesAndKeys(arena, projected, tables)
    const { logSums, o } = reuse.results(pass, block, q, (rows, own) => {
      const into = { o: arena.empty(rows.rows, wide), logSums: arena.empty(rows.rows, heads.queries) }
      tables.forEach(({ k, v }, bank) => attention(arena, own[kind]![bank]!, rows, k, v, into))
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
      const gradients = attentionBackward(arena, layouts[kind]![0]!, context.viewers[kind]!, attended, dO, dTables)
      queriesAndKeysBackward(arena.device, projected, gradients, dInputs)
      return inputs.backward(context, dInputs)
    }
    return { y: output.y, backward }
  }
}
