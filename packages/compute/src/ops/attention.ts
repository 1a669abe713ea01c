/**
 * Causal attention with grouped heads. q and o are [m][queries · d]; k and v are [slots][keyValues · d].
 *
 *   p = softmax(q·k / √d) over the query's path      o = Σ p·v
 *   δ = o·do      ds = p·(do·v − δ) / √d      dq = Σ ds·k      dk = Σ ds·q      dv = Σ p·do
 *
 * A lane owns one query (or one key, for dk and dv) in registers, and the workgroup walks the other side together, so
 * that every load in the loop has a uniform address. Scores are never stored: memory is linear in the length.
 */
import type { Arena } from "../device/Arena.ts"
import { variants } from "../Kernel.ts"
import { ceilDiv, reshape, type Tensor } from "../Tensor.ts"
import type { AttentionLayout } from "./attentionLayout.ts"
import { lowest, type Registers, registers } from "./wgsl.ts"

interface Shape {
  readonly size: number
  /** Query heads for each key head. */
  readonly share: number
  readonly lanes: number
}

const headOf = (size: number): Registers => {
  const head = registers(size)
  const constants = `const HEAD = ${size}u / WIDTH; const SCALE = ${1 / Math.sqrt(size)};`
  return { ...head, declarations: head.declarations + constants }
}

/** Lanes past the tile's last row repeat that row, so that the loop stays uniform; they store nothing. */
const queryPrologue = (share: number): string => /* wgsl */ `
  let tile = tiles[group / p.keyHeads];
  let keyHead = group % p.keyHeads;
  let live = lane / ${share}u < tile.y;
  let offset = min(lane / ${share}u, tile.y - 1u);
  let position = tile.z + offset;
  let query = ((tile.x + offset) * p.keyHeads + keyHead) * ${share}u + lane % ${share}u;`

const forwardKernel = variants(({ lanes, share, size }: Shape) => {
  const { declarations, dot, each, element: vector } = headOf(size)
  const read = `read ${vector}` as const
  return {
    name: "attention",
    lanes,
    params: { keyHeads: "u32" },
    bindings: {
      tiles: "read vec4u",
      paths: "read u32",
      q: read,
      k: read,
      v: read,
      o: `write ${vector}`,
      logSums: "write f32"
    },
    declarations,
    main: /* wgsl */ `
      ${queryPrologue(share)}
      ${each((i) => `let q${i} = q[query * HEAD + ${i}u] * SCALE; var o${i} = V();`)}
      var highest = ${lowest};
      var total = 0.0;
      for (var j = 0u; j < tile.z + tile.y; j++) {
        let key = (paths[tile.w + j] * p.keyHeads + keyHead) * HEAD;
        ${dot("score", "q#", "k[key + #u]")}
        // An unseen key keeps exactly 1 and adds exactly 0, so a row's result does not depend on its tile.
        let seen = j <= position;
        let rises = seen && score > highest;
        let ratio = exp(max(-abs(score - highest), -80.0));
        let keep = select(1.0, ratio, rises);
        let weight = select(select(0.0, ratio, seen), 1.0, rises);
        highest = select(highest, score, rises);
        total = fma(total, keep, weight);
        ${each((i) => `o${i} = fma(V(weight), v[key + ${i}u], o${i} * keep);`)}
      }
      if (!live) { return; }
      ${each((i) => `o[query * HEAD + ${i}u] = o${i} / total;`)}
      logSums[query] = highest + log(total);`
  }
})

const queryKernel = variants(({ lanes, share, size }: Shape) => {
  const { declarations, dot, each, element: vector } = headOf(size)
  const read = `read ${vector}` as const
  return {
    name: "attention backward (queries)",
    lanes,
    params: { keyHeads: "u32" },
    bindings: {
      tiles: "read vec4u",
      paths: "read u32",
      q: read,
      k: read,
      v: read,
      dO: read,
      statistics: "read vec2f",
      dQ: `write ${vector}`
    },
    declarations,
    main: /* wgsl */ `
      ${queryPrologue(share)}
      ${each((i) => `let q${i} = q[query * HEAD + ${i}u] * SCALE; let dO${i} = dO[query * HEAD + ${i}u]; var dQ${i} = V();`)}
      let own = statistics[query];
      for (var j = 0u; j < tile.z + tile.y; j++) {
        let key = (paths[tile.w + j] * p.keyHeads + keyHead) * HEAD;
        ${dot("score", "q#", "k[key + #u]")}
        ${dot("dWeight", "dO#", "v[key + #u]")}
        let dScore = select(0.0, exp(min(score - own.x, 0.0)) * (dWeight - own.y), j <= position);
        ${each((i) => `dQ${i} = fma(V(dScore), k[key + ${i}u], dQ${i});`)}
      }
      if (!live) { return; }
      ${each((i) => `dQ[query * HEAD + ${i}u] = dQ${i} * SCALE;`)}`
  }
})

const keyKernel = variants(({ lanes, share, size }: Shape) => {
  const { declarations, dot, each, element: vector } = headOf(size)
  const read = `read ${vector}` as const
  const write = `write ${vector}` as const
  return {
    name: "attention backward (keys)",
    lanes,
    params: { keyHeads: "u32" },
    bindings: {
      viewers: "read vec4u",
      q: read,
      k: read,
      v: read,
      dO: read,
      statistics: "read vec2f",
      dK: write,
      dV: write
    },
    declarations,
    main: /* wgsl */ `
      let tile = group / p.keyHeads * (LANES + 1u);
      let keyHead = group % p.keyHeads;
      let span = viewers[tile];
      let viewer = viewers[tile + 1u + lane];
      let key = (viewer.z * p.keyHeads + keyHead) * HEAD;
      ${each((i) => `let k${i} = k[key + ${i}u] * SCALE; let v${i} = v[key + ${i}u]; var dK${i} = V(); var dV${i} = V();`)}
      for (var step = span.x * ${share}u; step < span.y * ${share}u; step++) {
        let row = step / ${share}u;
        let query = (row * p.keyHeads + keyHead) * ${share}u + step % ${share}u;
        let own = statistics[query];
        ${dot("score", "k#", "q[query * HEAD + #u]")}
        ${dot("dWeight", "v#", "dO[query * HEAD + #u]")}
        let weight = select(0.0, exp(min(score - own.x, 0.0)), viewer.x <= row && row < viewer.y);
        let dScore = weight * (dWeight - own.y);
        ${each((i) => `dK${i} = fma(V(dScore), q[query * HEAD + ${i}u], dK${i});`)}
        ${each((i) => `dV${i} = fma(V(weight), dO[query * HEAD + ${i}u], dV${i});`)}
      }
      if (viewer.y == 0u) { return; }
      ${each((i) => `dK[key + ${i}u] += dK${i} * SCALE; dV[key + ${i}u] += dV${i};`)}`
  }
})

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
  /** log Σ exp(score) of each query head. */
  readonly logSums: Tensor
}

const queryShape = ({ heads, tileRows }: AttentionLayout): Shape => {
  const share = heads.queries / heads.keyValues
  return { size: heads.size, share, lanes: tileRows * share }
}

export const attention = (arena: Arena, layout: AttentionLayout, q: Tensor, k: Tensor, v: Tensor): Attended => {
  const { heads, pairs, paths, tiles } = layout
  const o = arena.empty(q.rows, q.cols)
  const logSums = arena.empty(q.rows * heads.queries, 1)
  arena.device.dispatch(forwardKernel(queryShape(layout)), {
    split: { tiles },
    whole: { paths, q, k, v, o, logSums },
    params: { keyHeads: heads.keyValues },
    groups: (count) => count * heads.keyValues,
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
  const { heads, pairs, paths, tiles } = layout
  const statistics = arena.empty(logSums.rows, 2)
  device.dispatch(statisticsKernel(device.tuning.lanes), {
    split: { o: reshape(o, heads.size), dO: reshape(dO, heads.size), logSums, statistics },
    params: { size: heads.size },
    groups: (rows) => ceilDiv(rows, device.tuning.lanes)
  })

  const dQ = arena.empty(q.rows, q.cols)
  const { dK, dV } = into ?? { dK: arena.zeros(k.rows, k.cols), dV: arena.zeros(v.rows, v.cols) }
  const launch = {
    whole: { paths, q, k, v, dO, statistics, dQ, dK, dV },
    params: { keyHeads: heads.keyValues },
    groups: (count: number) => count * heads.keyValues,
    work: 8 * pairs * q.cols
  }
  const shape = queryShape(layout)
  device.dispatch(queryKernel(shape), { ...launch, split: { tiles } })
  device.dispatch(keyKernel({ ...shape, lanes: viewers.cols / 4 - 1 }), { ...launch, split: { viewers } })
  return { dQ, dK, dV }
}
