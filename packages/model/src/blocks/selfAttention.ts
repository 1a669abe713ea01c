import {
  type Attended,
  attention,
  attentionBackward,
  gateOutput,
  type Heads,
  queriesAndGatesBackward,
  rotate,
  rotateBackward,
  takeQueries,
  type Tensor
} from "@effect-grpo/compute/internal"
import { Struct } from "effect"
import type { Manifest } from "../checkpoint/Manifest.ts"
import type { Adding, Block, Step } from "./Block.ts"
import { chain, identity } from "./compose.ts"
import { linear } from "./linear.ts"
import { norm, type NormOptions } from "./norm.ts"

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

export const selfAttention = (manifest: Manifest, name: string, options: AttentionOptions): Adding => {
  const { gated, headNorm, heads, hidden, inputBias, outputBias } = options
  const [wide, narrow] = [heads.queries * heads.size, heads.keyValues * heads.size]
  const project = (letter: string, outputs: number): Block =>
    linear(manifest, `${name}.${letter}_proj`, hidden, outputs, inputBias)
  const normalise = (letter: string): Block =>
    headNorm ? norm(manifest, `${name}.${letter}_norm`, heads.size, headNorm) : identity
  const projectionOf = project("q", gated ? 2 * wide : wide)
  const queryOf = normalise("q")
  const keyOf = chain(project("k", narrow), normalise("k"))
  const valueOf = project("v", narrow)
  const outputOf = linear(manifest, `${name}.o_proj`, wide, hidden, outputBias)
  const keys = manifest.table(`${name}.keys`, narrow)
  const values = manifest.table(`${name}.values`, narrow)
  manifest.records(wide + heads.queries)
  manifest.keeps((headNorm ? wide + narrow : 0) + (gated ? 2 * wide : 0))
  manifest.passesThrough(2 * (wide + narrow + heads.queries) + (headNorm ? wide + narrow : 0) + (gated ? 3 * wide : 0))

  return (pass, x, plus) => {
    const { arena, layout, remember, reuse, rotary } = pass
    const projected = projectionOf(pass, x)
    const q = queryOf(pass, gated ? takeQueries(arena, projected.y, heads.size) : projected.y)
    const k = keyOf(pass, x)
    const v = valueOf(pass, x)
    for (const { y } of [q, k]) rotate(arena.device, y, rotary, heads.size)
    const seen = { k: remember(keys, k.y), v: remember(values, v.y) }
    const attended = {
      ...seen,
      q: q.y,
      ...reuse(pass, name, { q: q.y }, (rows, own) =>
        Struct.pick(attention(arena, own, rows.q, seen.k, seen.v), ["o", "logSums"])
      )
    }
    const gate = (o: Tensor): Tensor => (gated ? gateOutput(arena, o, projected.y, heads.size) : o)
    const result = gate(attended.o)
    const output = outputOf(pass, result, plus)

    const backward: Step["backward"] = (context, dy, into) => {
      const dResult = output.backward(context, dy)
      const tables = { dK: context.dRemembered(keys), dV: context.dRemembered(values) }
      // Only the sampler has staged tables, and it never goes backward.
      const { dQ } = attentionBackward(arena, layout, context.viewers, attended as Attended, gate(dResult), tables)
      const [dK, dV] = [context.ownRows(arena, tables.dK), context.ownRows(arena, tables.dV)]
      for (const turned of [dQ, dK]) rotateBackward(arena.device, turned, rotary, heads.size)
      const dQueries = q.backward(context, dQ)
      const dProjected = gated
        ? queriesAndGatesBackward(arena, { both: projected.y, y: result }, heads.size, dResult, dQueries)
        : dQueries
      return v.backward(context, dV, k.backward(context, dK, projected.backward(context, dProjected, into)))
    }
    return { y: output.y, backward }
  }
}
