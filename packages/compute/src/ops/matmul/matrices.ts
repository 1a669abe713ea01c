/**
 * The loop for mixed precision. Both operands pass through workgroup memory as f16, each times a power of two, and
 * subgroups multiply them on the matrix units into sums of f32. A step's operands are fetched during the step before it.
 *
 * Every tile takes the inputs in the same order, so here too a row's result does not depend on its batch.
 */
import type { Matrices } from "../../device/features.ts"
import { fillsCard } from "../../device/tuning.ts"
import { unroll } from "../../Kernel.ts"
import { toHalves } from "../wgsl.ts"
import { mostFewRows } from "./fewRows.ts"
import type { Loop, Operands, Tile } from "./loop.ts"

/** A workgroup's rows and columns, the inputs of one step, and the lanes that own its results. */
const shapes = {
  large: { side: 128, depth: 32, lanes: 256, tile: { rows: 8, across: 16, down: 16 } },
  medium: { side: 64, depth: 32, lanes: 128, tile: { rows: 4, across: 8, down: 16 } },
  // Many lanes fetch a deep step, since a few rows wait for W and not for the multiplying.
  small: { side: 16, depth: 256, lanes: 256, tile: { rows: 1, across: 2, down: 16 } }
} satisfies Record<string, { side: number; depth: number; lanes: number; tile: Tile }>

export type MatrixShape = keyof typeof shapes

/** The largest that fills a card. */
export const matrixShape = (rows: number, cols: number): MatrixShape =>
  (["large", "medium"] as const).find(
    (name) => rows > mostFewRows && fillsCard(rows, cols, shapes[name].side, shapes[name].side)
  ) ?? "small"

export const matricesLoop = ({ dtype, forward }: Operands, matrices: Matrices, shape: MatrixShape): Loop => {
  const { depth, lanes, side, tile } = shapes[shape]
  const { k: inner, m, n } = matrices
  // The subgroups that multiply form a grid, and each holds `tall` × `wide` matrices of sums.
  const across = Math.min(side / n, shape === "large" ? 4 : 2)
  const down = Math.min(side / m, lanes / matrices.lanes / across)
  const [tall, wide] = [side / m / down, side / n / across]
  const eachSum = (line: (i: number, j: number) => string): string =>
    unroll(tall, (i) => unroll(wide, (j) => line(i, j)))
  // In vectors of four. Two more put neighbouring rows in different banks.
  const pitch = depth / 4 + 2
  const weightPitch = forward ? pitch : side / 4 + 2

  // A lane fetches chunks of eight values. Neighbouring lanes take those that lie side by side in memory.
  const eachChunk = (line: (c: number, at: string) => string): string =>
    unroll((side * depth) / 8 / lanes, (c) => line(c, `(lane + ${c * lanes}u)`))
  const inputPlace = (at: string): readonly [string, string] => [`${at} / ${depth / 8}u`, `${at} % ${depth / 8}u`]
  const weightPlace = (at: string): readonly [string, string] => {
    const rows = forward ? side : depth
    return [`${at} % ${rows}u`, `${at} / ${rows}u`]
  }
  const fetch = (c: number, at: string): string => {
    const [row, index] = weightPlace(at)
    const input = `next + 8u * (${inputPlace(at)[1]})`
    const [isInside, chunk] = forward
      ? [`next + 8u * (${index}) < p.inputs`, `chunk(firstCol + ${row}, next / 8u + ${index})`]
      : [`next + ${row} < p.inputs`, `chunk(next + ${row}, firstCol / 8u + ${index})`]
    return /* wgsl */ `
      var a${c} = vec4u();
      if (${input} < p.inputs) { a${c} = input[start${c} + (${input}) / 8u]; }
      var w${c} = Chunk();
      if (${isInside}) { w${c} = ${chunk}; }`
  }
  // A bf16 or an f16 has no bits to round away.
  const narrow = dtype === "BF16" || dtype === "F16" ? "vec4<f16>" : "toHalves"
  const stage = (c: number, at: string): string => {
    const [input, weight] = [inputPlace(at), weightPlace(at)]
    return /* wgsl */ `{
      let a = ${input[0]} * ${pitch}u + 2u * (${input[1]});
      inputTile[a] = bitcast<vec4<f16>>(a${c}.xy);
      inputTile[a + 1u] = bitcast<vec4<f16>>(a${c}.zw);
      let w = ${weight[0]} * ${weightPitch}u + 2u * (${weight[1]});
      weightTile[w] = ${narrow}(w${c}.low * p.weightScale);
      weightTile[w + 1u] = ${narrow}(w${c}.high * p.weightScale);
    }`
  }
  const loadRight = (j: number): string =>
    forward
      ? `subgroupMatrixLoad<Right, col_major>(&weightTile, (ownCol + ${j * n}u) * ${pitch}u + step / 4u, ${pitch}u)`
      : `subgroupMatrixLoad<Right, row_major>(&weightTile, step * ${weightPitch}u + (ownCol + ${j * n}u) / 4u, ${weightPitch}u)`
  const multiplyRow = (i: number): string => /* wgsl */ `{
    let a = subgroupMatrixLoad<Left, row_major>(&inputTile, (ownRow + ${i * m}u) * ${pitch}u + step / 4u, ${pitch}u);
    ${unroll(wide, (j) => `sums${i}_${j} = subgroupMatrixMultiplyAccumulate(a, b${j}, sums${i}_${j});`)}
  }`

  const storeBand = (i: number): string => /* wgsl */ `
    if (multiplies && band == ownRow + ${i * m}u) {
      ${unroll(wide, (j) => `subgroupMatrixStore<row_major>(&results, ownCol + ${j * n}u, sums${i}_${j}, ${side}u);`)}
    }`
  const result = (i: number, first: number): string =>
    `vec4f(${unroll(4, (c) => `results[(y * ${tile.rows}u + ${i}u - band) * ${side}u + 8u * x + ${first + c}u]`, ", ")})`
  const addRow = (i: number): string => /* wgsl */ `
    if (${i}u < rowsLeft) {
      let scale = vec4f(halfScales[rowAt(row + ${i}u)] / p.weightScale);
      left${i} = fma(${result(i, 0)}, scale, left${i});
      right${i} = fma(${result(i, 4)}, scale, right${i});
    }`

  return {
    tile,
    lanes,
    matrices,
    takesPlaces: true,
    bindings: { input: "read vec4u", halfScales: "read f32" },
    declarations: /* wgsl */ `
      ${toHalves}
      var<workgroup> inputTile: array<vec4<f16>, ${side * pitch}>;
      var<workgroup> weightTile: array<vec4<f16>, ${(forward ? side : depth) * weightPitch}>;
      // There is room for only one band of rows at a time.
      var<workgroup> results: array<f32, ${m * side}>;`,
    before: /* wgsl */ `
      let ownRow = subgroup / ${across}u * ${tall * m}u;
      let ownCol = subgroup % ${across}u * ${wide * n}u;
      let multiplies = subgroup < ${across * down}u && firstRow + ownRow < endRow;
      ${eachSum((i, j) => `var sums${i}_${j} = Sums();`)}
      ${eachChunk((c, at) => `let start${c} = rowAt(min(firstRow + ${inputPlace(at)[0]}, endRow - 1u)) * ((p.inputs + 7u) / 8u);`)}
      for (var next = 0u; ; next += ${depth}u) {
        ${eachChunk(fetch)}
        if (next > 0u && multiplies) {
          for (var step = 0u; step < ${depth}u && next - ${depth}u + step < p.inputs; step += ${inner}u) {
            ${unroll(wide, (j) => `let b${j} = ${loadRight(j)};`)}
            ${unroll(tall, multiplyRow)}
          }
        }
        if (next >= p.inputs) { break; }
        workgroupBarrier();
        ${eachChunk(stage)}
        workgroupBarrier();
      }`,
    add: /* wgsl */ `
      for (var band = 0u; band < min(${side}u, endRow - firstRow); band += ${m}u) {
        ${unroll(tall, storeBand)}
        workgroupBarrier();
        if (y * ${tile.rows}u - band < ${m}u) { ${unroll(tile.rows, addRow)} }
        workgroupBarrier();
      }`
  }
}
