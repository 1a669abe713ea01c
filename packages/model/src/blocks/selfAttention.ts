import { attention, attentionBackward, type Heads, rotate, rotateBackward } from "@effect-grpo/compute/internal"
import type { Manifest } from "../checkpoint/Manifest.ts"
import type { Block } from "./Block.ts"
import { chain } from "./compose.ts"
import { linear } from "./linear.ts"
import { norm } from "./norm.ts"

export interface AttentionOptions {
  readonly hidden: number
  readonly heads: Heads
  readonly inputBias: boolean
  readonly outputBias: boolean
  /** If given, each query and key head is normalised before it is rotated. */
  readonly headNormEpsilon: number | undefined
}

export const selfAttention = (manifest: Manifest, name: string, options: AttentionOptions): Block => {
  const { headNormEpsilon, heads, hidden, inputBias, outputBias } = options
  const project = (letter: string, count: number): Block =>
    linear(manifest, `${name}.${letter}_proj`, hidden, count * heads.size, inputBias)
  const normalised = (letter: string, count: number): Block =>
    headNormEpsilon === undefined
      ? project(letter, count)
      : chain(project(letter, count), norm(manifest, `${name}.${letter}_norm`, heads.size, headNormEpsilon))
  const queryOf = normalised("q", heads.queries)
  const keyOf = normalised("k", heads.keyValues)
  const valueOf = project("v", heads.keyValues)
  const outputOf = linear(manifest, `${name}.o_proj`, heads.queries * heads.size, hidden, outputBias)

  return (pass, x) => {
    const { arena, layout, remember, rotary } = pass
    const q = queryOf(pass, x)
    const k = keyOf(pass, x)
    const v = valueOf(pass, x)
    for (const { y } of [q, k]) rotate(arena.device, y, rotary, heads.size)
    const attended = attention(arena, layout, q.y, remember(`${name}.keys`, k.y), remember(`${name}.values`, v.y))
    const output = outputOf(pass, attended.o)
    return {
      y: output.y,
      backward: (context, dy, into) => {
        const { dK, dQ, dV } = attentionBackward(arena, layout, context.viewers, attended, output.backward(context, dy))
        for (const turned of [dQ, dK]) rotateBackward(arena.device, turned, rotary, heads.size)
        return v.backward(context, dV, k.backward(context, dK, q.backward(context, dQ, into)))
      }
    }
  }
}
