/**
 * The gradients on matrix units, from the f16 operands of `pack.ts`. dq is shaped as q, and dk and dv as k.
 *
 *   p = 2^(score − logSum)      ds = p·(do·v − δ) / √d      dq = Σ ds·k      dk += Σ ds·q      dv += Σ p·do
 *
 * One kernel owns 32 queries and visits their keys, and the other owns 32 keys and visits their queries. A workgroup
 * makes the whole of its sums, so it does not matter how the tiles are cut into dispatches.
 */
import type { Device, Launch } from "../../../device/Device.ts"
import { unroll, variants } from "../../../Kernel.ts"
import type { Tensor } from "../../../Tensor.ts"
import type { Attended, BackwardOperands } from "../family.ts"
import type { AttentionLayout } from "../layout.ts"
import { headBindings, sizeParams, sizesOf } from "../shared/heads.ts"
import { pathBindings } from "../shared/path.ts"
import { dotsOf } from "./dots.ts"
import { halfDeclarations, ownRow } from "./halves.ts"
import { pack, type Packed, packedOperand, packKeys, packQueries } from "./pack.ts"
import { type Operand, panelOf } from "./panel.ts"
import { lanes, type MixedShape } from "./shape.ts"
import { raisedDeclarations, rescaleIfRaised, weightedSumOf } from "./weightedSum.ts"

const params = { ...sizeParams, ownCount: "u32", visitedCount: "u32" } as const
const packedBindings = {
  ownHalves: "read vec4h",
  ownFacts: "read vec4f",
  visitedHalves: "read vec4h",
  visitedFacts: "read vec4f"
} as const

/** WGSL that the two kernels share. */
interface Visit {
  readonly declarations: string
  /** Declares the lane's `own` head, whether it `isLive`, and its `facts`. */
  readonly begin: string
  /** For the block from `start`, declares the lane's `columns`, their facts as `theirs`, `score` and `dWeight`. */
  readonly products: string
  /** The visited keys and values, or queries and do. */
  readonly visited: readonly [Operand, Operand]
}

const visitOf = (shape: MixedShape): Visit => {
  const pair = (name: string): Visit["visited"] => [
    packedOperand(shape, `${name}Halves`, `p.${name}Count`, 0),
    packedOperand(shape, `${name}Halves`, `p.${name}Count`, 1)
  ]
  const [own, visited] = [pair("own"), pair("visited")]
  // The widest heads would leave too few registers for the sums.
  const isHeld = shape.width <= 128
  const scores = dotsOf(shape, "scores", { operand: own[0], first: "tile.x", isHeld })
  const dWeights = dotsOf(shape, "dWeights", { operand: own[1], first: "tile.x", isHeld })
  return {
    visited,
    declarations: /* wgsl */ `
      ${halfDeclarations} ${raisedDeclarations} ${scores.declaration} ${dWeights.declaration}
      fn weightsOf(exponents: vec4f, seen: vec4<bool>) -> vec4f {
        return select(vec4f(), exp2(clamp(exponents, vec4f(-126.0), vec4f())), seen);
      }`,
    begin: /* wgsl */ `
      ${ownRow}
      ${panelOf(shape.matrices).begin}
      let own = min(tile.x + row, tile.y - 1u);
      let isLive = tile.x + row < tile.y;
      let facts = ownFacts[keyHead * p.ownCount + own];
      ${scores.begin}
      ${dWeights.begin}
      var turn = 0u;`,
    products: /* wgsl */ `
      let columns = start + 4u * member + vec4u(0u, 1u, 2u, 3u);
      let theirs = transpose(mat4x4f(${unroll(4, (c) => `visitedFacts[keyHead * p.visitedCount + columns[${c}]]`, ", ")}));
      ${scores.multiply(visited[0], "start")}
      ${dWeights.multiply(visited[1], "start")}
      workgroupBarrier();
      let score = (${scores.result} * p.scoreScale) * (theirs[0] * facts.x);
      let dWeight = ${dWeights.result} * theirs[1] * facts.y;`
  }
}

const queriesKernel = variants((shape: MixedShape) => {
  const { bindings, declarations } = headBindings(shape.aligned, { dQ: "write" })
  const visit = visitOf(shape)
  const dQ = weightedSumOf(shape, "dQ", "scores")
  return {
    name: "attention backward (queries, mixed)",
    lanes,
    matrices: shape.matrices,
    params,
    bindings: { ...pathBindings, ...packedBindings, ...bindings },
    declarations: `${declarations} ${visit.declarations} ${dQ.declaration}`,
    main: /* wgsl */ `
      // Later queries have more keys, so they start first.
      let tile = tiles[p.rows - 1u - group / p.keyHeads];
      let keyHead = group % p.keyHeads;
      ${visit.begin}
      let viewer = vec4f(f32(own / p.share));
      ${dQ.begin}

      for (var range = tile.z; range < tile.w; range++) {
        let end = ranges[range].y;
        for (var start = ranges[range].x; start < end; start += SIDE) {
          ${visit.products}
          let seen = (columns < vec4u(end)) & (theirs[2] <= viewer) & (viewer < theirs[3]);
          let dScore = weightsOf(score - facts.z, seen) * (dWeight - facts.w) * p.scale;
          ${dQ.weigh("dScore * theirs[0]")}
          ${rescaleIfRaised(dQ)}
          ${dQ.add(visit.visited[0], "start")}
          turn++;
        }
      }

      let head = headOf(own, keyHead);
      ${dQ.finish("isLive", (vector, value) => `dQPut(head, ${vector}, ${value});`)}`
  }
})

const keysKernel = variants((shape: MixedShape) => {
  const { bindings, declarations } = headBindings(shape.aligned, { dK: "write", dV: "write" })
  const visit = visitOf(shape)
  const [dK, dV] = [weightedSumOf(shape, "dK", "scores"), weightedSumOf(shape, "dV", "scores")]
  return {
    name: "attention backward (keys, mixed)",
    lanes,
    matrices: shape.matrices,
    params,
    bindings: { tiles: "read vec4u", keys: "read vec4u", ...packedBindings, ...bindings },
    declarations: `${declarations} ${visit.declarations} ${dK.declaration} ${dV.declaration}`,
    main: /* wgsl */ `
      let tile = tiles[group / p.keyHeads];
      let keyHead = group % p.keyHeads;
      ${visit.begin}
      let viewers = vec2u(facts.zw) * p.share;
      ${dK.begin}
      ${dV.begin}

      for (var start = tile.z * p.share; start < tile.w * p.share; start += SIDE) {
        ${visit.products}
        let weights = weightsOf(score - theirs[2], (viewers.xxxx <= columns) & (columns < viewers.yyyy));
        let dScore = weights * (dWeight - theirs[3]) * p.scale;
        ${dK.weigh("dScore * theirs[0]")}
        ${dV.weigh("weights * theirs[1]")}
        ${rescaleIfRaised(dK, dV)}
        ${dK.add(visit.visited[0], "start")}
        ${dV.add(visit.visited[1], "start")}
        turn++;
      }

      let head = keys[own].z * p.keyHeads + keyHead;
      ${dK.finish("isLive", (vector, value) => `dKPut(head, ${vector}, dKAt(head, ${vector}) + ${value});`)}
      ${dV.finish("isLive", (vector, value) => `dVPut(head, ${vector}, dVAt(head, ${vector}) + ${value});`)}`
  }
})

/** Work is declared to bound a submission's time, and matrix units get through it several times as fast. */
const matrixSpeedup = 4

/** Fills `dQ`, and adds to `dK` and `dV`. */
export const mixedBackward = (
  device: Device,
  shape: MixedShape,
  { heads, keyList, keys, pairs, ranges, tiles }: AttentionLayout,
  viewers: Tensor,
  { dK, dO, dQ, dV, k, logSums, o, q, v }: Attended & Omit<BackwardOperands, "statistics">
): void => {
  if (q.rows === 0) return
  const sizes = sizesOf(heads)
  const { width } = shape
  using scratch = device.arena()
  const queries = pack(
    scratch,
    packQueries(shape),
    heads,
    { length: q.rows * sizes.share, width },
    { q, dO, o, logSums }
  )
  const listed = pack(scratch, packKeys(shape), heads, { length: keyList.length / 4, width }, { k, v, keys })

  const launch = (own: Packed, visited: Packed): Omit<Launch, "split"> => ({
    whole: {
      ownHalves: own.halves,
      ownFacts: own.facts,
      visitedHalves: visited.halves,
      visitedFacts: visited.facts,
      keys,
      ranges,
      dQ,
      dK,
      dV
    },
    params: { ...sizes, ownCount: own.count, visitedCount: visited.count },
    groups: (count) => count * heads.keyValues
  })
  const perPair = (heads.queries * width) / matrixSpeedup
  device.dispatch(queriesKernel(shape), { ...launch(queries, listed), split: { tiles }, work: 6 * pairs * perPair })
  device.dispatch(keysKernel(shape), {
    ...launch(listed, queries),
    split: { tiles: viewers },
    // As if every query saw every key, since those of one window may.
    work: 2 * keyList.length * q.rows * perPair
  })
}
