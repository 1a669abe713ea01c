/**
 * A frozen projection with a low-rank update. x is [m][k], W [n][k], A [r][k], B [n][r], and s = alpha / r.
 *
 *   u  = s·x·Aᵀ     y  = x·Wᵀ + u·Bᵀ
 *   du = s·dy·B     dx = dy·W + du·A     dA += duᵀ·x     dB += dyᵀ·u
 */
import type { Arena } from "../device/Arena.ts"
import { rowWindows } from "../device/plan.ts"
import { unroll, variants } from "../Kernel.ts"
import { ceilDiv, reshape, sliceRows, type Tensor } from "../Tensor.ts"
import type { Weight } from "../Weight.ts"
import { addRows } from "./elementwise.ts"
import { matmul, matmulBackward } from "./matmul/matmul.ts"
import { quadElement, quadReader } from "./wgsl.ts"

export interface Factors {
  readonly a: Tensor
  readonly b: Tensor
}

export interface Lora extends Factors {
  readonly scale: number
}

/** Ranks are handled sixteen at a time. */
const ranks = 16

/** A factor's element (r, col) is at r · rankStride + col · colStride: A has ranks for rows, and B for columns. */
type Side = "a" | "b"
const strides = (side: Side, rank: number, width: number): Readonly<Record<string, number>> =>
  side === "a" ? { rank, width, rankStride: width, colStride: 1 } : { rank, width, rankStride: 1, colStride: rank }
const strideTypes = { rank: "u32", width: "u32", rankStride: "u32", colStride: "u32" } as const

interface ProjectVariant {
  readonly aligned: boolean
  /** Invocations across the ranks, and down the rows. */
  readonly across: number
  readonly down: number
  readonly rows: number
}

const projectKernel = variants(({ across, aligned, down, rows }: ProjectVariant) => {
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

/** s·x·Aᵀ or s·dy·B. */
export const project = (arena: Arena, wide: Tensor, lora: Lora, side: Side): Tensor => {
  const { lanes, projectRows: rows } = arena.device.tuning
  const across = Math.min(lanes, ranks)
  const down = lanes / across
  const low = arena.empty(wide.rows, lora.a.rows)
  arena.device.dispatch(projectKernel({ aligned: wide.cols % 4 === 0, across, down, rows }), {
    split: { wide, low },
    whole: { factor: lora[side] },
    params: { ...strides(side, low.cols, wide.cols), scale: lora.scale },
    groups: (count) => ceilDiv(count, rows * down) * ceilDiv(low.cols, ranks),
    work: 2 * wide.rows * wide.cols * low.cols
  })
  return low
}

const outerKernel = variants(({ aligned, lanes }: { aligned: boolean; lanes: number }) => ({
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

/** gradient += lowᵀ·wide. Slabs of rows are summed side by side, and then added in order. */
const accumulateOuter = (arena: Arena, low: Tensor, wide: Tensor, gradient: Tensor, side: Side): void => {
  const { device } = arena
  const { narrowLanes: lanes, slabRows } = device.tuning
  const size = low.cols * wide.cols
  const kernel = outerKernel({ aligned: wide.cols % 4 === 0 && low.cols % 4 === 0, lanes })
  // A window's slabs must fit a binding too.
  const widths = [wide.cols, low.cols, 64 * ceilDiv(2 * size, 64 * slabRows)]
  for (const { first, rows } of rowWindows(device.limits, wide.rows, widths, 0)) {
    using scratch = device.arena()
    const slabs = scratch.empty(ceilDiv(rows, slabRows), size)
    device.dispatch(kernel, {
      split: { wide: sliceRows(wide, first, rows), low: sliceRows(low, first, rows) },
      whole: { slabs },
      params: { ...strides(side, low.cols, wide.cols), slabRows },
      groups: () => slabs.rows * ceilDiv(low.cols, ranks) * ceilDiv(wide.cols, 4 * lanes)
    })
    addRows(device, slabs, reshape(gradient, size))
  }
}

/** `low` is u, which the backward pass needs. */
export const loraForward = (
  arena: Arena,
  x: Tensor,
  weight: Weight,
  lora: Lora,
  bias?: Tensor
): { readonly y: Tensor; readonly low: Tensor } => {
  const low = project(arena, x, lora, "a")
  return { y: matmul(arena, x, weight, { lora: { low, factor: lora.b }, bias }), low }
}

/** Adds dA and dB to `gradient`. Gives dx, added to `into` if there is one. */
export const loraBackward = (
  arena: Arena,
  saved: { readonly x: Tensor; readonly low: Tensor },
  weight: Weight,
  lora: Lora,
  dy: Tensor,
  gradient: Factors,
  into?: Tensor
): Tensor => {
  const dLow = project(arena, dy, lora, "b")
  accumulateOuter(arena, dLow, saved.x, gradient.a, "a")
  accumulateOuter(arena, saved.low, dy, gradient.b, "b")
  return matmulBackward(arena, dy, weight, { lora: { low: dLow, factor: lora.a }, into })
}
