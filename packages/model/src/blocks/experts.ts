/** Each token goes through a few of many frozen MLPs, which a frozen router picks. */
import {
  activate,
  add,
  type Arena,
  columns,
  combine,
  expertMatmul,
  expertMatmulBackward,
  gateRows,
  gateRowsBackward,
  gatherRows,
  type Gating,
  route,
  routeBackward,
  type Router,
  type Routing,
  rowProducts,
  swiglu,
  swigluBackward,
  type Tensor,
  unchanged
} from "@effect-grpo/compute/internal"
import type { Manifest } from "../checkpoint/Manifest.ts"
import type { Pass, Sublayer } from "./Block.ts"
import { linear } from "./linear.ts"
import { mlp } from "./mlp.ts"

export interface ExpertOptions extends Pick<Router, "active" | "renormalises"> {
  readonly hidden: number
  readonly count: number
  /** Of one expert. */
  readonly wide: number
  readonly gating?: Gating
  readonly scales?: () => Tensor
}

/** Its derivative is by `x` and by the router's `logits`. */
export type Experts = (
  pass: Pass,
  x: Tensor,
  logits: Tensor
) => { readonly y: Tensor; readonly backward: (dy: Tensor) => Record<"dLogits" | "dx", Tensor> }

interface Routed {
  readonly routing: Routing
  /** Each pair's gate and up, in sorted order. */
  readonly both: Tensor
}

/** Σ weight·down(f(gate(x))·up(x)), over a token's experts. */
export const routedExperts = (manifest: Manifest, block: string, options: ExpertOptions): Experts => {
  const { active, count, gating, hidden, renormalises, scales, wide } = options
  const gateAndUp = manifest.experts(count, { block, inputs: hidden, outputs: { gate_proj: wide, up_proj: wide } })
  const down = manifest.experts(count, { block, inputs: wide, outputs: { down_proj: hidden } })
  manifest.caches(block, { y: hidden })
  manifest.keeps(active * (2 * wide + 4))
  manifest.passesThrough(active * (4 * wide + hidden) + hidden + count)
  manifest.hasRowsOf(active * Math.max(hidden, 2 * wide))

  const begin = (arena: Arena, x: Tensor, logits: Tensor): Routed => {
    const routing = route(arena, logits, { active, renormalises, scales: scales?.() })
    using scratch = arena.device.arena()
    return { routing, both: expertMatmul(arena, gatherRows(scratch, x, routing.tokens), gateAndUp(), routing.starts) }
  }

  return (pass, x, logits) => {
    const { arena, reuse } = pass
    let kept: Routed | undefined
    const { y } = reuse.results(pass, block, x, (rows, _, own) => {
      const { both, routing } = begin(arena, rows, own(logits))
      if (rows === x) kept = { both, routing }
      using scratch = arena.device.arena()
      const results = expertMatmul(scratch, activate(scratch, swiglu(both, gating)), down(), routing.starts)
      return { y: combine(arena, routing, results) }
    })

    const backward: ReturnType<Experts>["backward"] = (dy) => {
      using scratch = arena.device.arena()
      const { both, routing } = kept ?? begin(scratch, x, logits)
      const { starts, tokens } = routing
      // Before the pair's weight, which is applied last. So the weight's own gradient needs no expert's result.
      using sorted = arena.device.arena()
      const dInner = expertMatmulBackward(scratch, gatherRows(sorted, dy, tokens), down(), starts)
      sorted.release()
      const dWeights = rowProducts(scratch, dInner, activate(scratch, swiglu(both, gating)))
      const dSorted = expertMatmulBackward(sorted, swigluBackward(scratch, both, dInner, gating), gateAndUp(), starts)
      return { dx: combine(arena, routing, dSorted), dLogits: routeBackward(arena, routing, dWeights) }
    }
    return { y, backward }
  }
}

/** σ(gate(x))·mlp(x). */
const sharedExpert = (manifest: Manifest, block: string, hidden: number, wide: number): Sublayer => {
  const expert = mlp(manifest, `${block}.shared_expert`, hidden, wide)
  const gateOf = linear(manifest, { block, inputs: hidden, outputs: { shared_expert_gate: 1 }, routes: true })
  manifest.keeps(hidden)
  manifest.passesThrough(4 * hidden)
  return (pass, x, plus) => {
    const { arena } = pass
    const [own, gate] = [expert(pass, x), gateOf(pass, x)]
    return {
      y: gateRows(arena, own.y, gate.y, plus),
      backward: (context, dy) => {
        const { dGate, dx } = gateRowsBackward(arena, own.y, gate.y, dy)
        return add(arena, own.backward(context, dx), gate.backward(context, dGate))
      }
    }
  }
}

/** Qwen's: the router and the experts have one input. With `sharedWide`, a shared expert of that width is added. */
export const mixtureOfExperts = (
  manifest: Manifest,
  block: string,
  options: ExpertOptions,
  sharedWide?: number
): Sublayer => {
  const { count, hidden } = options
  const router = linear(manifest, { block, inputs: hidden, outputs: { gate: count }, routes: true })
  const experts = routedExperts(manifest, `${block}.experts`, options)
  const shared = sharedWide ? sharedExpert(manifest, block, hidden, sharedWide) : undefined
  manifest.keeps(2 * hidden)
  manifest.passesThrough(3 * hidden)
  return (pass, input, plus) => {
    const { arena } = pass
    const x = activate(arena, input)
    const logits = router(pass, unchanged(columns(x)))
    const routed = experts(pass, x, logits.y)
    const also = shared?.(pass, unchanged(columns(x)), plus)
    const rest = also?.y ?? plus
    return {
      y: rest ? add(arena, rest, routed.y) : routed.y,
      backward: (context, dy) => {
        const { dLogits, dx } = routed.backward(dy)
        const both = add(arena, dx, logits.backward(context, dLogits))
        return also ? add(arena, both, also.backward(context, dy)) : both
      }
    }
  }
}
