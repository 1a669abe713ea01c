import { activate, add } from "@effect-grpo/compute/internal"
import type { Manifest } from "../checkpoint/Manifest.ts"
import type { Block, Sublayer } from "./Block.ts"
import { normed } from "./compose.ts"
import { type ExpertOptions, routedExperts } from "./experts.ts"
import { linear } from "./linear.ts"
import { type Norm, norm } from "./norm.ts"

/**
 * Gemma 4's x + after(norm(mlp(before(x))) + norm(experts(norm(x)))), whose router has a norm of its own too. Its dx
 * takes the place of `dy`.
 */
export const mlpBesideExperts = (
  manifest: Manifest,
  layer: string,
  [before, mlp, after]: readonly [Norm, Sublayer, Norm],
  { epsilon, ...options }: ExpertOptions & { readonly epsilon: number }
): Block => {
  const { count, hidden } = options
  const own = (name: string): Norm => norm(manifest, `${layer}.${name}`, hidden, { epsilon })
  const dense = normed(mlp, own("post_feedforward_layernorm_1"))
  const [intoExperts, afterExperts] = [own("pre_feedforward_layernorm_2"), own("post_feedforward_layernorm_2")]
  const intoRouter = norm(manifest, `${layer}.router`, hidden, { epsilon, scale: hidden ** -0.5 }, "scale")
  const router = linear(manifest, { block: `${layer}.router`, inputs: hidden, outputs: { proj: count }, routes: true })
  const scales = manifest.vector(`${layer}.router.per_expert_scale`, [count])
  const experts = routedExperts(manifest, `${layer}.experts`, { ...options, scales })
  manifest.keeps(5 * hidden)
  manifest.passesThrough(4 * hidden)
  return (pass, x) => {
    const { arena } = pass
    const logits = router(pass, intoRouter.of(x))
    const routed = experts(pass, activate(arena, intoExperts.of(x)), logits.y)
    const sum = dense(pass, before.of(x), activate(arena, afterExperts.of(routed.y)))
    return {
      y: add(arena, x, activate(arena, after.of(sum.y))),
      backward: (context, dy) => {
        const dSum = after.backward(arena, sum.y, dy)
        const { dLogits, dx } = routed.backward(afterExperts.backward(arena, routed.y, dSum))
        before.backward(arena, x, sum.backward(context, dSum), dy)
        intoRouter.backward(arena, x, logits.backward(context, dLogits), dy)
        return intoExperts.backward(arena, x, dx, dy)
      }
    }
  }
}
