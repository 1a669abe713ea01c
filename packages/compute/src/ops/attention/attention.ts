/**
 * Causal attention with grouped heads. q and o are [m][queries · d]; k and v are [slots][keyValues · d].
 *
 *   p = softmax(q·k / √d) over the query's path      o = Σ p·v
 *   δ = o·do      ds = p·(do·v − δ) / √d      dq = Σ ds·k      dk = Σ ds·q      dv = Σ p·do
 *
 * Scores are never stored, so memory is linear in the length. Every sum adds its terms in order of position, and an
 * unseen key adds exactly 0, so a row's result does not depend on its batch.
 */
import type { Arena } from "../../device/Arena.ts"
import { variants } from "../../Kernel.ts"
import { ceilDiv, reshape, type Tensor } from "../../Tensor.ts"
import { forwardKernel, keysKernel, queriesKernel } from "./kernels.ts"
import type { AttentionLayout } from "./layout.ts"
import type { Shape } from "./ownHeads.ts"

/** Pairs each query's log-sum with its δ. */
const statisticsKernel = variants((lanes: number) => ({
  name: "attention backward (statistics)",
  lanes,
  params: { size: "u32" },
  bindings: { o: "read f32", dO: "read f32", logSums: "read f32", statistics: "write vec2f" },
  main: /* wgsl */ `
    if (thread >= p.rows) { return; }
    var delta = 0.0;
    for (var at = thread * p.size; at < (thread + 1u) * p.size; at++) { delta = fma(o[at], dO[at], delta); }
    statistics[thread] = vec2f(logSums[thread], delta);`
}))

export interface Attended {
  readonly q: Tensor
  readonly k: Tensor
  readonly v: Tensor
  readonly o: Tensor
  /** log₂ Σ exp(score) of each query head. */
  readonly logSums: Tensor
}

const launchOf = (
  { device }: Arena,
  { heads }: AttentionLayout
): { readonly shape: Shape; readonly params: Record<string, number>; readonly groups: (tiles: number) => number } => ({
  shape: { ...device.tuning.attention(heads.size), size: heads.size },
  params: { keyHeads: heads.keyValues, share: heads.queries / heads.keyValues },
  groups: (tiles) => tiles * heads.keyValues
})

export const attention = (arena: Arena, layout: AttentionLayout, q: Tensor, k: Tensor, v: Tensor): Attended => {
  const { heads, keys, pairs, ranges, tiles } = layout
  const { shape, ...launch } = launchOf(arena, layout)
  const o = arena.empty(q.rows, q.cols)
  const logSums = arena.empty(q.rows, heads.queries)
  arena.device.dispatch(forwardKernel(shape), {
    ...launch,
    split: { tiles },
    whole: { keys, ranges, q, k, v, o, logSums },
    work: 4 * pairs * q.cols
  })
  return { q, k, v, o, logSums }
}

/**
 * `viewers` comes from `viewerTiles`. A shared key receives the sum over every branch that sees it, added to `into`
 * if there is one.
 */
export const attentionBackward = (
  arena: Arena,
  layout: AttentionLayout,
  viewers: Tensor,
  { k, logSums, o, q, v }: Attended,
  dO: Tensor,
  into?: { readonly dK: Tensor; readonly dV: Tensor }
): { readonly dQ: Tensor; readonly dK: Tensor; readonly dV: Tensor } => {
  const { device } = arena
  const { heads, keys, pairs, ranges, tiles } = layout
  const statistics = arena.empty(q.rows * heads.queries, 2)
  device.dispatch(statisticsKernel(device.tuning.lanes), {
    split: { o: reshape(o, heads.size), dO: reshape(dO, heads.size), logSums: reshape(logSums, 1), statistics },
    params: { size: heads.size },
    groups: (rows) => ceilDiv(rows, device.tuning.lanes)
  })

  const dQ = arena.empty(q.rows, q.cols)
  const { dK, dV } = into ?? { dK: arena.zeros(k.rows, k.cols), dV: arena.zeros(v.rows, v.cols) }
  const { shape, ...common } = launchOf(arena, layout)
  const launch = { ...common, whole: { keys, ranges, q, k, v, dO, statistics, dQ, dK, dV }, work: 8 * pairs * q.cols }
  device.dispatch(queriesKernel(shape), { ...launch, split: { tiles } })
  device.dispatch(keysKernel(shape), { ...launch, split: { tiles: viewers } })
  return { dQ, dK, dV }
}
