/**
 * The gradients, with p made again from the scores and each query's log-sum. dq is shaped as q, and dk and dv as k.
 *
 *   p = 2^(score − logSum)      ds = p·(do·v − δ) / √d      dq += Σ ds·k      dk += Σ ds·q      dv += Σ p·do
 *
 * One kernel owns queries and visits keys, and the other owns keys and visits queries. A dispatch visits one span of
 * the other side, and each sum carries on from its stored value, so where the spans are cut changes no bit.
 */
import { variants } from "../../../Kernel.ts"
import { type AttentionFamily, type Windowed, oldestFor } from "../family.ts"
import { headBindings, sizeParams, sizesOf } from "./heads.ts"
import { overPath, pathBindings, pathLength, slotAt } from "./path.ts"
import { keyShape, lanes, queryShape, type Shape, span } from "./shape.ts"
import { tileOf } from "./tile.ts"

const params = { ...sizeParams, spanStart: "u32" } as const
const inputs = { q: "read", k: "read", v: "read", dO: "read" } as const

const queriesKernel = variants((shape: Shape & Windowed) => {
  const tile = tileOf(shape)
  const { accumulate, begin, columns, dots, publish, quad, resume, store } = tile
  const { bindings, declarations } = headBindings(shape.aligned, { ...inputs, dQ: "write" })
  const weigh = (j: number): string => /* wgsl */ `
    let weight${j} = weightsOf(score${j} * p.scoreScale, logSum);
    let dScore${j} = select(vec4f(), weight${j} * (dWeight${j} - delta) * p.scale, seen${j});`
  const visitBlock = /* wgsl */ `
    ${dots("score", "q", "k")}
    ${dots("dWeight", "dO", "v")}
    ${columns(weigh)}
    workgroupBarrier();
    ${publish("dScore")}
    ${accumulate("dQ", "k")}`
  return {
    name: "attention backward (queries)",
    lanes,
    params,
    bindings: { ...pathBindings, keys: "read vec4u", statistics: "read vec2f", ...bindings },
    declarations: `${declarations} ${tile.declarations} ${oldestFor(shape)} ${pathLength} ${slotAt}`,
    main: /* wgsl */ `
      let tile = tiles[group / p.keyHeads];
      let keyHead = group % p.keyHeads;
      let positions = pathLength(tile);
      let begin = p.spanStart;
      let end = min(begin + ${span}u, positions);
      if (begin >= end) { return; }

      ${begin("headOf(own, keyHead)")}
      let logSum = ${quad("vec4f", (own) => `statistics[headOf(${own}, keyHead)].x`)};
      let delta = ${quad("vec4f", (own) => `statistics[headOf(${own}, keyHead)].y`)};
      ${resume("dQ")}
      ${overPath(tile, visitBlock)}
      ${store("dQ")}`
  }
})

const keysKernel = variants((shape: Shape & Windowed) => {
  const tile = tileOf(shape)
  const { accumulate, begin, columns, dots, overBlocks, publish, quad, resume, store } = tile
  const { bindings, declarations } = headBindings(shape.aligned, { ...inputs, dK: "write", dV: "write" })
  const weigh = (j: number, column: string): string => /* wgsl */ `
    let known${j} = statistics[visitedHeads[${column}]];
    let row${j} = (start + ${column}) / p.share;
    let seen${j} = (row${j} - firstViewer < viewers) & (positions >= vec4u(oldestFor(row${j}))) & vec4(${column} < count);
    let weight${j} = select(vec4f(), weightsOf(score${j} * p.scoreScale, vec4f(known${j}.x)), seen${j});
    let dScore${j} = weight${j} * (dWeight${j} - known${j}.y) * p.scale;`
  const visitBlock = /* wgsl */ `
    ${dots("score", "k", "q")}
    ${dots("dWeight", "v", "dO")}
    ${columns(weigh)}
    workgroupBarrier();
    ${publish("weight")}
    ${accumulate("dV", "dO")}
    workgroupBarrier();
    ${publish("dScore")}
    ${accumulate("dK", "q")}`
  return {
    name: "attention backward (keys)",
    lanes,
    params,
    bindings: { tiles: "read vec4u", keys: "read vec4u", statistics: "read vec2f", ...bindings },
    declarations: `${declarations} ${tile.declarations} ${oldestFor(shape)}`,
    main: /* wgsl */ `
      let tile = tiles[group / p.keyHeads];
      let keyHead = group % p.keyHeads;
      let begin = max(p.spanStart, tile.z * p.share);
      let end = min(p.spanStart + ${span}u, tile.w * p.share);
      if (begin >= end) { return; }

      ${begin("keys[own].z * p.keyHeads + keyHead")}
      let firstViewer = ${quad("vec4u", (own) => `keys[${own}].x`)};
      let viewers = ${quad("vec4u", (own) => `keys[${own}].y`)} - firstViewer;
      let positions = ${quad("vec4u", (own) => `keys[${own}].w`)};
      ${resume("dK")}
      ${resume("dV")}
      ${overBlocks("begin", "end", "headOf(visited, keyHead)", visitBlock)}
      ${store("dK")}
      ${store("dV")}`
  }
})

export const backward: AttentionFamily["backward"] = ({ device }, layout, viewers, operands) => {
  const { heads, keys, pairs, ranges, tiles } = layout
  const { dQ, k, q } = operands
  const sizes = sizesOf(heads)
  const launch = { whole: { ...operands, keys, ranges }, groups: (count: number): number => count * heads.keyValues }

  const windowed = heads.window !== undefined

  device.clear(dQ)
  const longest = pairs / q.rows
  for (let spanStart = 0; spanStart < longest; spanStart += span) {
    device.dispatch(queriesKernel({ ...queryShape(heads.size), windowed }), {
      ...launch,
      split: { tiles },
      params: { ...sizes, spanStart },
      work: 6 * q.rows * Math.min(span, longest - spanStart) * q.cols
    })
  }

  const queries = q.rows * sizes.share
  for (let spanStart = 0; spanStart < queries; spanStart += span) {
    device.dispatch(keysKernel({ ...keyShape(heads.size), windowed }), {
      ...launch,
      split: { tiles: viewers },
      params: { ...sizes, spanStart },
      // As if every query saw every key, since those of one window may.
      work: 2 * layout.keyList.length * Math.min(span, queries - spanStart) * k.cols
    })
  }
}
