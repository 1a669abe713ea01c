/**
 * Causal attention with grouped heads. q and o are [m][queries · d]; k and v are [slots][keyValues · d].
 *
 *   p = softmax(q·k / √d) over the query's path, or its window      o = Σ p·v
 *   δ = o·do      ds = p·(do·v − δ) / √d      dq = Σ ds·k      dk = Σ ds·q      dv = Σ p·do
 *
 * Scores are never stored, so memory is linear in the length. The order of every sum depends on positions alone, and an
 * unseen key adds exactly 0, so a row's result does not depend on its batch. The tuning chooses the family of kernels,
 * except in `mixed` precision, which has its own.
 */
import type { Arena } from "../../device/Device.ts"
import type { Family } from "../../device/tuning.ts"
import { variants } from "../../Kernel.ts"
import { ceilDiv, reshape, type Tensor } from "../../Tensor.ts"
import type { Attended, AttentionFamily, KeyTable } from "./family.ts"
import type { AttentionLayout } from "./layout.ts"
import { mixedBackward } from "./mixed/backward.ts"
import { mixedForward } from "./mixed/forward.ts"
import { mixedShape } from "./mixed/shape.ts"
import { familyOf } from "./queryTiles.ts"
import * as registers from "./registers.ts"
import { backward } from "./shared/backward.ts"
import { forward } from "./shared/forward.ts"

export type { Attended, KeyTable }
export { readsTextureTables } from "./registers.ts"

const families: Readonly<Record<Family, AttentionFamily>> = { registers, shared: { forward, backward } }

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

/** With several tables, each has a layout for its own rows, and they all fill one `into`. */
export const attention = <Table extends KeyTable>(
  arena: Arena,
  layout: AttentionLayout,
  q: Tensor,
  k: Table,
  v: Table,
  into?: Pick<Attended, "logSums" | "o">
): Attended<Table> => {
  const attended = {
    ...(into ?? { o: arena.empty(q.rows, q.cols), logSums: arena.empty(q.rows, layout.heads.queries) }),
    q,
    k,
    v
  }
  const mixed = mixedShape(arena.device, layout.heads)
  if (mixed) mixedForward(arena.device, mixed, layout, attended)
  else families[familyOf(arena.device, layout.heads)].forward(arena, layout, attended)
  return attended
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
  const { heads } = layout
  const dQ = arena.empty(q.rows, q.cols)
  const { dK, dV } = into ?? { dK: arena.zeros(k.rows, k.cols), dV: arena.zeros(v.rows, v.cols) }
  const mixed = mixedShape(device, heads)
  if (mixed) {
    mixedBackward(device, mixed, layout, viewers, { q, k, v, o, logSums, dO, dQ, dK, dV })
    return { dQ, dK, dV }
  }

  const statistics = arena.empty(q.rows * heads.queries, 2)
  device.dispatch(statisticsKernel(device.tuning.lanes), {
    split: { o: reshape(o, heads.size), dO: reshape(dO, heads.size), logSums: reshape(logSums, 1), statistics },
    params: { size: heads.size },
    groups: (rows) => ceilDiv(rows, device.tuning.lanes)
  })
  families[familyOf(device, heads)].backward(arena, layout, viewers, { q, k, v, dO, statistics, dQ, dK, dV })
  return { dQ, dK, dV }
}
