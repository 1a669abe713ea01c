/** LoRA's thin products, from buffers: a wide tensor onto the ranks, and the ranks' outer product with a wide tensor. */
import { unroll, variants } from "../../Kernel.ts"
import { quadElement, quadReader } from "../wgsl.ts"

/** Ranks are handled sixteen at a time. */
export const ranks = 16

/** A factor's element (r, col) is at r · rankStride + col · colStride: A has ranks for rows, and B for columns. */
export type Side = "a" | "b"
export const strides = (side: Side, rank: number, width: number): Readonly<Record<string, number>> =>
  side === "a" ? { rank, width, rankStride: width, colStride: 1 } : { rank, width, rankStride: 1, colStride: rank }
export const strideTypes = { rank: "u32", width: "u32", rankStride: "u32", colStride: "u32" } as const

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
    params: { ...strideTypes, scale: "f32" },
    bindings: { wide: `read ${quadElement(aligned)}`, factor: "read f32", low: "write f32" },
    declarations: quadReader("wide", "p.width", aligned),
    main: /* wgsl */ `
      let rankTiles = (p.rank + ${ranks - 1}u) / ${ranks}u;
      let row = (group / rankTiles * ${down}u + ${down === 1 ? "0u" : `lane / ${across}u`}) * ${rows}u;
      ${eachRank((n) => `let r${n} = group % rankTiles * ${ranks}u + ${n * across}u + lane % ${across}u;`)}
      ${eachRank((n) => `let start${n} = min(r${n}, p.rank - 1u) * p.rankStride;`)}
      ${unroll(rows, (i) => eachRank((n) => `var sum${i}_${n} = 0.0;`))}
      for (var col = 0u; col < p.width; col += 4u) {
        ${unroll(4, (c) => eachRank((n) => `let f${n}_${c} = factor[start${n} + min(col + ${c}u, p.width - 1u) * p.colStride];`))}
        ${eachRow(
          (i) => /* wgsl */ `
            let x = wide4((row + ${i}u) * p.width, col);
            ${unroll(4, (c) => eachRank((n) => `sum${i}_${n} = fma(x[${c}], f${n}_${c}, sum${i}_${n});`))}`
        )}
      }
      ${eachRow((i) => eachRank((n) => `if (r${n} < p.rank) { low[(row + ${i}u) * p.rank + r${n}] = sum${i}_${n} * p.scale; }`))}`
  }
})

export const outerKernel = variants(({ aligned, lanes }: { aligned: boolean; lanes: number }) => ({
  name: "lora gradient",
  lanes,
  params: { ...strideTypes, slabRows: "u32" },
  bindings: { wide: `read ${quadElement(aligned)}`, low: `read ${quadElement(aligned)}`, slabs: "write f32" },
  declarations: /* wgsl */ `
    ${quadReader("wide", "p.width", aligned)}
    ${quadReader("low", "p.rank", aligned)}
    fn store(slab: u32, r: u32, col: u32, values: vec4f) {
      for (var c = 0u; c < 4u && r < p.rank && col + c < p.width; c++) {
        slabs[slab * p.rank * p.width + r * p.rankStride + (col + c) * p.colStride] = values[c];
      }
    }`,
  main: /* wgsl */ `
    let colTiles = (p.width + 4u * LANES - 1u) / (4u * LANES);
    let rankTiles = (p.rank + ${ranks - 1}u) / ${ranks}u;
    let col = (group % colTiles * LANES + lane) * 4u;
    let r = group / colTiles % rankTiles * ${ranks}u;
    let slab = group / colTiles / rankTiles;
    ${unroll(ranks, (j) => `var sum${j} = vec4f();`)}
    for (var row = slab * p.slabRows; row < min(p.rows, (slab + 1u) * p.slabRows); row++) {
      let values = wide4(row * p.width, col);
      ${unroll(ranks / 4, (q) => `let low${q} = low4(row * p.rank, r + ${4 * q}u);`)}
      ${unroll(ranks, (j) => `sum${j} = fma(vec4f(low${j >> 2}[${j % 4}]), values, sum${j});`)}
    }
    ${unroll(ranks, (j) => `store(slab, r + ${j}u, col, sum${j});`)}`
}))
