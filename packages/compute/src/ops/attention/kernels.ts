/**
 * A lane owns a few queries (or keys, for dk and dv), and the workgroup walks the other side together, so that every
 * load in the loop has a uniform address. Scores are in base 2.
 */
import { type Binding, type Kernel, variants } from "../../Kernel.ts"
import { lowest } from "../wgsl.ts"
import { headOf, headParams } from "./family.ts"
import { type OwnHeads, ownHeads, type Shape } from "./ownHeads.ts"

const common = ({ lanes, size }: Shape, heads: OwnHeads): Omit<Kernel, "bindings" | "main" | "name"> => ({
  lanes,
  params: headParams,
  declarations: /* wgsl */ `
    ${heads.declarations}
    const SCALE = ${1 / Math.sqrt(size)};
    const SCORE_SCALE = ${Math.LOG2E / Math.sqrt(size)};
    ${headOf}
    fn sees(row: u32, key: vec4u) -> bool { return row - key.x < key.y - key.x; }
    fn weightOf(score: f32, highest: f32) -> f32 { return exp2(clamp(score - highest, -126.0, 0.0)); }`
})

const inputs = ({ element }: OwnHeads): Readonly<Record<string, Binding>> => ({
  tiles: "read vec4u",
  keys: "read vec4u",
  q: `read ${element}`,
  k: `read ${element}`,
  v: `read ${element}`
})

/** Lanes past the tile's end repeat its last, so that the loop stays uniform; they store nothing. */
const prologue = /* wgsl */ `
  let tile = tiles[group / p.keyHeads];
  let keyHead = group % p.keyHeads;
  let ownCount = (tile.y - tile.x + LANES - 1u) / LANES;`
const own = (n: string): string => `min(tile.x + ${n} * LANES + lane, tile.y - 1u)`
const isLive = (n: string): string => `tile.x + ${n} * LANES + lane < tile.y`

const locateQuery = `let live = ${isLive("n")}; let at = headOf(${own("n")}, keyHead) * HEAD;`
const locateKey = `let live = ${isLive("n")}; let at = (keys[${own("n")}].z * p.keyHeads + keyHead) * HEAD;`

const overKeys = ({ dots, owned, visit }: OwnHeads, body: string): string => /* wgsl */ `
  ${owned((n) => `let row${n} = ${own(`${n}u`)} / p.share;`)}
  for (var range = tile.z; range < tile.w; range++) {
    let span = ranges[range];
    for (var next = span.x; next < span.y; next++) {
      let key = keys[next];
      ${visit("key.z * p.keyHeads + keyHead")}
      ${dots("score", "q", "k")}
      ${body}
    }
  }`

export const forwardKernel = variants((shape: Shape) => {
  const heads = ownHeads(shape)
  const { accumulate, declare, drain, element, fill, owned, vectors } = heads
  // Rounded up, the running maximum seldom rises.
  const softmax = (n: number): string => /* wgsl */ `
    if (sees(row${n}, key) && score${n} > highest${n}) {
      let keep = weightOf(highest${n}, ceil(score${n}));
      highest${n} = ceil(score${n});
      total${n} *= keep;
      ${vectors((i) => `o${n}_${i} *= keep;`)}
    }
    let weight${n} = select(0.0, weightOf(score${n}, highest${n}), sees(row${n}, key));
    total${n} += weight${n};`
  const locateTotal = `${locateQuery} var total = 0.0; ${owned((n) => `if (n == ${n}u) { total = total${n}; }`)}`
  return {
    ...common(shape, heads),
    name: "attention",
    bindings: { ...inputs(heads), ranges: "read vec2u", o: `write ${element}`, logSums: "write f32" },
    main: /* wgsl */ `
      ${prologue}
      ${declare("q", "o")}
      ${owned((n) => `var highest${n} = ${lowest}; var total${n} = 0.0;`)}
      ${fill(locateQuery, { q: "SCORE_SCALE" })}
      ${overKeys(heads, owned(softmax) + accumulate("o", "weight", "v"))}
      ${drain(locateTotal, { o: (value) => `= ${value} / total` })}
      ${owned((n) => `if (${isLive(`${n}u`)}) { logSums[headOf(${own(`${n}u`)}, keyHead)] = highest${n} + log2(total${n}); }`)}`
  }
})

export const queriesKernel = variants((shape: Shape) => {
  const heads = ownHeads(shape)
  const { accumulate, declare, dots, drain, element, fill, owned } = heads
  const dScore = (n: number): string => /* wgsl */ `
    let dScore${n} = select(0.0, weightOf(score${n}, known${n}.x) * (dWeight${n} - known${n}.y), sees(row${n}, key));`
  return {
    ...common(shape, heads),
    name: "attention backward (queries)",
    bindings: {
      ...inputs(heads),
      ranges: "read vec2u",
      dO: `read ${element}`,
      statistics: "read vec2f",
      dQ: `write ${element}`
    },
    main: /* wgsl */ `
      ${prologue}
      ${declare("q", "dO", "dQ")}
      ${owned((n) => `let known${n} = statistics[headOf(${own(`${n}u`)}, keyHead)];`)}
      ${fill(locateQuery, { q: "SCORE_SCALE", dO: "1.0" })}
      ${overKeys(heads, dots("dWeight", "dO", "v") + owned(dScore) + accumulate("dQ", "dScore", "k"))}
      ${drain(locateQuery, { dQ: (value) => `= ${value} * SCALE` })}`
  }
})

export const keysKernel = variants((shape: Shape) => {
  const heads = ownHeads(shape)
  const { accumulate, declare, dots, drain, element, fill, owned, visit } = heads
  const weigh = (n: number): string => /* wgsl */ `
    let weight${n} = select(0.0, weightOf(score${n}, known.x), sees(query / p.share, key${n}));
    let dScore${n} = weight${n} * (dWeight${n} - known.y);`
  return {
    ...common(shape, heads),
    name: "attention backward (keys)",
    bindings: {
      ...inputs(heads),
      dO: `read ${element}`,
      statistics: "read vec2f",
      dK: `write ${element}`,
      dV: `write ${element}`
    },
    main: /* wgsl */ `
      ${prologue}
      ${declare("k", "v", "dK", "dV")}
      ${owned((n) => `let key${n} = keys[${own(`${n}u`)}];`)}
      ${fill(locateKey, { k: "SCORE_SCALE", v: "1.0" })}
      for (var query = tile.z * p.share; query < tile.w * p.share; query++) {
        let head = headOf(query, keyHead);
        let known = statistics[head];
        ${visit("head")}
        ${dots("score", "k", "q")}
        ${dots("dWeight", "v", "dO")}
        ${owned(weigh)}
        ${accumulate("dK", "dScore", "q")}
        ${accumulate("dV", "weight", "dO")}
      }
      ${drain(locateKey, { dK: (value) => `+= ${value} * SCALE`, dV: (value) => `+= ${value}` })}`
  }
})
