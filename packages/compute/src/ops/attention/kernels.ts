/**
 * A lane owns a few queries (or keys, for dk and dv), and the workgroup walks the other side together, so that every
 * lane reads the same values in the loop.
 */
import { type Binding, type Kernel, variants } from "../../Kernel.ts"
import { lowest } from "../wgsl.ts"
import { headOf, headParams, oldestFor } from "./family.ts"
import { type OwnHeads, ownHeads, type Shape } from "./ownHeads.ts"
import { ownTile, softmaxTerms } from "./softmax.ts"

const common = ({ lanes, size, windowed }: Shape, heads: OwnHeads): Omit<Kernel, "bindings" | "main" | "name"> => ({
  lanes,
  params: headParams,
  declarations: /* wgsl */ `
    ${heads.declarations}
    ${headOf}
    ${oldestFor({ windowed })}
    ${softmaxTerms(size)}`
})

/** The bindings of the heads that a lane owns, and of those on the other side. */
const inputs = (
  { element }: OwnHeads,
  own: ReadonlyArray<string>,
  shape: Shape
): Readonly<Record<string, Binding>> => ({
  tiles: "read vec4u",
  keys: "read vec4u",
  ...Object.fromEntries(own.map((name) => [name, `read ${element}`])),
  ...Object.fromEntries(
    (own.includes("k") ? ["q", "dO"] : ["k", "v"]).map((name) => [name, shape.textured ? "texture" : `read ${element}`])
  )
})

/** Lanes past the tile's end repeat its last, so that the loop stays uniform; they store nothing. */
const prologue = /* wgsl */ `
  ${ownTile}
  let ownCount = (tile.y - tile.x + LANES - 1u) / LANES;`
const own = (n: string): string => `min(tile.x + ${n} * LANES + lane, tile.y - 1u)`
const isLive = (n: string): string => `tile.x + ${n} * LANES + lane < tile.y`

const locateQuery = `let live = ${isLive("n")}; let at = headOf(${own("n")}, keyHead) * HEAD;`
const locateKey = `let live = ${isLive("n")}; let at = (keys[${own("n")}].z * p.keyHeads + keyHead) * HEAD;`

/** Past the end of a range its last key is visited again, and no row sees it. */
const overKeys = ({ dots, owned, visit, visited }: OwnHeads, { visits }: Shape, body: string): string => /* wgsl */ `
  ${owned((n) => `let row${n} = viewerAt(${own(`${n}u`)} / p.share);`)}
  for (var range = tile.z; range < tile.w; range++) {
    let span = ranges[range];
    for (var next = span.x; next < span.y; next += ${visits}u) {
      ${visited(
        (u) => /* wgsl */ `
          let key${u} = keys[min(next + ${u}u, span.y - 1u)];
          let viewers${u} = vec3u(key${u}.x, select(key${u}.x, key${u}.y, next + ${u}u < span.y), key${u}.w);`
      )}
      ${visit((u) => `key${u}.z * p.keyHeads + keyHead`, "k", "v")}
      ${dots("score", "q", "k")}
      ${body}
    }
  }`

export const forwardKernel = variants((shape: Shape) => {
  const heads = ownHeads(shape)
  const { accumulate, declare, drain, element, fill, owned, visited } = heads
  const softmax = (n: number): string => /* wgsl */ `
    let before${n} = highest${n};
    ${visited(
      (u) => /* wgsl */ `
        let seen${n}x${u} = sees(row${n}, viewers${u});
        highest${n} = max(highest${n}, select(${lowest}, round(score${n}x${u}), seen${n}x${u}));`
    )}
    let keep${n} = power(before${n} - highest${n});
    total${n} *= keep${n};
    ${visited(
      (u) => /* wgsl */ `
        let weight${n}x${u} = select(0.0, weightOf(score${n}x${u}, highest${n}), seen${n}x${u});
        total${n} += weight${n}x${u};`
    )}`
  const locateTotal = `${locateQuery} var total = 0.0; ${owned((n) => `if (n == ${n}u) { total = total${n}; }`)}`
  return {
    ...common(shape, heads),
    name: "attention",
    bindings: { ...inputs(heads, ["q"], shape), ranges: "read vec2u", o: `write ${element}`, logSums: "write f32" },
    main: /* wgsl */ `
      ${prologue}
      ${declare("q", "o")}
      ${owned((n) => `var highest${n} = ${lowest}; var total${n} = 0.0;`)}
      ${fill(locateQuery, { q: "SCORE_SCALE" })}
      ${overKeys(heads, shape, owned(softmax) + accumulate("o", "weight", "v", "keep"))}
      ${drain(locateTotal, { o: (value) => `= ${value} / total` })}
      ${owned((n) => `if (${isLive(`${n}u`)}) { logSums[headOf(${own(`${n}u`)}, keyHead)] = highest${n} + log2(total${n}); }`)}`
  }
})

export const queriesKernel = variants((shape: Shape) => {
  const heads = ownHeads(shape)
  const { accumulate, declare, dots, drain, element, fill, owned, pairs } = heads
  const dScore = (pair: string, n: number, u: number): string => /* wgsl */ `
    let weight${pair} = weightOf(score${pair} - known${n}.x, 0.0);
    let dScore${pair} = select(0.0, weight${pair} * (dWeight${pair} - known${n}.y), sees(row${n}, viewers${u}));`
  return {
    ...common(shape, heads),
    name: "attention backward (queries)",
    bindings: {
      ...inputs(heads, ["q", "dO"], shape),
      ranges: "read vec2u",
      statistics: "read vec2f",
      dQ: `write ${element}`
    },
    main: /* wgsl */ `
      ${prologue}
      ${declare("q", "dO", "dQ")}
      ${owned((n) => `let known${n} = statistics[headOf(${own(`${n}u`)}, keyHead)];`)}
      ${fill(locateQuery, { q: "SCORE_SCALE", dO: "1.0" })}
      ${overKeys(heads, shape, dots("dWeight", "dO", "v") + pairs(dScore) + accumulate("dQ", "dScore", "k"))}
      ${drain(locateQuery, { dQ: (value) => `= ${value} * SCALE` })}`
  }
})

export const keysKernel = variants((shape: Shape) => {
  const heads = ownHeads(shape)
  const { accumulate, declare, dots, drain, element, fill, owned, pairs, visit, visited } = heads
  // Past the end the last query is visited again, as a row that sees nothing.
  const nextQuery = (u: number): string => /* wgsl */ `
    let isLeft${u} = next + ${u}u < end;
    let row${u} = vec2u(select(0xffffffffu, row, isLeft${u}), oldestFor(row));
    head = select(head, (row * p.keyHeads + keyHead) * p.share + member, isLeft${u});
    let head${u} = head;
    let known${u} = statistics[head];
    row += u32(member + 1u == p.share);
    member = select(member + 1u, 0u, member + 1u == p.share);`
  const weigh = (pair: string, n: number, u: number): string => /* wgsl */ `
    let weight${pair} = select(0.0, weightOf(score${pair} - known${u}.x, 0.0), sees(row${u}, viewers${n}));
    let dScore${pair} = weight${pair} * (dWeight${pair} - known${u}.y);`
  return {
    ...common(shape, heads),
    name: "attention backward (keys)",
    bindings: {
      ...inputs(heads, ["k", "v"], shape),
      statistics: "read vec2f",
      dK: `write ${element}`,
      dV: `write ${element}`
    },
    main: /* wgsl */ `
      ${prologue}
      ${declare("k", "v", "dK", "dV")}
      ${owned((n) => `let viewers${n} = keys[${own(`${n}u`)}].xyw;`)}
      ${fill(locateKey, { k: "SCORE_SCALE", v: "1.0" })}
      let end = tile.w * p.share;
      var row = tile.z;
      var member = 0u;
      for (var next = tile.z * p.share; next < end; next += ${shape.visits}u) {
        var head = 0u;
        ${visited(nextQuery)}
        ${visit((u) => `head${u}`, "q", "dO")}
        ${dots("score", "k", "q")}
        ${dots("dWeight", "v", "dO")}
        ${pairs(weigh)}
        ${accumulate("dK", "dScore", "q")}
        ${accumulate("dV", "weight", "dO")}
      }
      ${drain(locateKey, { dK: (value) => `+= ${value} * SCALE`, dV: (value) => `+= ${value}` })}`
  }
})
