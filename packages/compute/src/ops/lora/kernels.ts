/** LoRA's thin products, from buffers: a wide tensor onto the ranks, and the ranks' outer product with a wide tensor. */
import { type Kernel, unroll, variants } from "../../Kernel.ts"
import { quadElement, quadReader } from "../wgsl.ts"
import { spanParamTypes, spanTerms } from "./spans.ts"

/** Ranks are handled sixteen at a time. */
export const ranks = 16

/** A has ranks for rows, and B for columns. To these kernels A is one span, which has all the ranks. */
export type Side = "a" | "b"

/** A dispatch takes `spanCount` spans from `firstSpan`. The wide tensor has `stride` columns, and `low` has `ranks`. */
export const thinParams: Kernel["params"] = {
  ...spanParamTypes,
  firstSpan: "u32",
  spanCount: "u32",
  stride: "u32",
  rank: "u32",
  ranks: "u32",
  // A factor's element (r, col) is at r · rankStride + col · colStride.
  rankStride: "u32",
  colStride: "u32"
}

/** Declares the workgroup's `span`, its first rank `r` there and `lowFirst` in `low`, and its `tile` among the others. */
export const ownRanks = /* wgsl */ `
  let rankTiles = (p.rank + ${ranks - 1}u) / ${ranks}u;
  let r = group % rankTiles * ${ranks}u;
  let spanNumber = p.firstSpan + group / rankTiles % p.spanCount;
  let span = spanAt(spanNumber);
  let lowFirst = spanNumber * p.rank;
  let tile = group / rankTiles / p.spanCount;`

/** Four of a span's columns, with zeros past its end. */
const wideReader = (aligned: boolean): string => /* wgsl */ `
  ${spanTerms}
  var<private> spanCols: u32;
  ${quadReader("wide", "spanCols", aligned)}`

interface ProjectVariant {
  readonly aligned: boolean
  /** Invocations across the ranks, and down the rows. */
  readonly across: number
  readonly down: number
  readonly rows: number
}

export const projectKernel = variants(({ across, aligned, down, rows }: ProjectVariant) => {
  const eachRank = (line: (n: number) => string): string => unroll(ranks / across, line)
  const eachRow = (body: (i: number) => string): string =>
    unroll(rows, (i) => `if (row + ${i}u < p.rows) { ${body(i)} }`)
  return {
    name: "lora project",
    lanes: across * down,
    params: { ...thinParams, scale: "f32" },
    bindings: { wide: `read ${quadElement(aligned)}`, factor: "read f32", low: "write f32" },
    declarations: wideReader(aligned),
    main: /* wgsl */ `
      ${ownRanks}
      spanCols = span.cols;
      let row = (tile * ${down}u + ${down === 1 ? "0u" : `lane / ${across}u`}) * ${rows}u;
      ${eachRank((n) => `let r${n} = r + ${n * across}u + lane % ${across}u;`)}
      ${eachRank((n) => `let start${n} = min(r${n}, p.rank - 1u) * p.rankStride + span.base * p.colStride;`)}
      ${unroll(rows, (i) => eachRank((n) => `var sum${i}_${n} = 0.0;`))}
      for (var col = 0u; col < span.cols; col += 4u) {
        ${unroll(4, (c) => eachRank((n) => `let f${n}_${c} = factor[start${n} + min(col + ${c}u, span.cols - 1u) * p.colStride];`))}
        ${eachRow(
          (i) => /* wgsl */ `
            let x = wide4((row + ${i}u) * p.stride + span.first, col);
            ${unroll(4, (c) => eachRank((n) => `sum${i}_${n} = fma(x[${c}], f${n}_${c}, sum${i}_${n});`))}`
        )}
      }
      ${eachRow((i) => eachRank((n) => `if (r${n} < p.rank) { low[(row + ${i}u) * p.ranks + lowFirst + r${n}] = sum${i}_${n} * p.scale; }`))}`
  }
})

/** A slab holds the `size` values of its spans' factors. The widest span has `colTiles` tiles. */
export const outerKernel = variants(({ aligned, lanes }: { aligned: boolean; lanes: number }) => ({
  name: "lora gradient",
  lanes,
  params: { ...thinParams, slabRows: "u32", size: "u32", colTiles: "u32" },
  bindings: { wide: `read ${quadElement(aligned)}`, low: `read ${quadElement(aligned)}`, slabs: "write f32" },
  declarations: /* wgsl */ `
    ${wideReader(aligned)}
    ${quadReader("low", "p.rank", aligned)}
    fn store(start: u32, r: u32, col: u32, values: vec4f) {
      for (var c = 0u; c < 4u && r < p.rank && col + c < spanCols; c++) {
        slabs[start + r * p.rankStride + (col + c) * p.colStride] = values[c];
      }
    }`,
  main: /* wgsl */ `
    ${ownRanks}
    spanCols = span.cols;
    let col = (tile % p.colTiles * LANES + lane) * 4u;
    let slab = tile / p.colTiles;
    if (tile % p.colTiles * LANES * 4u >= span.cols) { return; }
    ${unroll(ranks, (j) => `var sum${j} = vec4f();`)}
    for (var row = slab * p.slabRows; row < min(p.rows, (slab + 1u) * p.slabRows); row++) {
      let values = wide4(row * p.stride + span.first, col);
      ${unroll(ranks / 4, (q) => `let low${q} = low4(row * p.ranks + lowFirst, r + ${4 * q}u);`)}
      ${unroll(ranks, (j) => `sum${j} = fma(vec4f(low${j >> 2}[${j % 4}]), values, sum${j});`)}
    }
    let start = slab * p.size + (span.base - spanAt(p.firstSpan).base) * p.colStride;
    ${unroll(ranks, (j) => `store(start, r + ${j}u, col, sum${j});`)}`
}))
