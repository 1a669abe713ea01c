/** Products in which an invocation owns a tile of rows × 8 columns, and keeps its sums in registers throughout. */
import type { MatmulTile } from "../../device/tuning.ts"
import { unroll, variants } from "../../Kernel.ts"
import { type Dtype, weightReader } from "../../Weight.ts"
import { nearIndex, quadElement, quadReader } from "../wgsl.ts"
import { blockTerm, factorChunk, kernelName, loadBias, loadBlock, matmulParams, multiplyAdd, pick } from "./terms.ts"

interface Variant {
  readonly forward: boolean
  readonly dtype: Dtype
  readonly aligned: boolean
  readonly tile: MatmulTile
}

/**
 * Each row has its own `if`, even though only the last tile is ragged. Without the branch LLVM interleaves the rows and
 * spills every sum, at half the speed.
 */
const eachRow = (tile: MatmulTile, body: (i: number) => string): string =>
  unroll(tile.rows, (i) => `if (${i}u < rowsLeft) {\n${body(i)}\n}`)

/** Reads an 8 × 8 block of W into registers, and the inputs at addresses that are uniform across the lanes. */
const registerLoop = ({ aligned, forward, tile }: Variant): string => {
  const inputs = (i: number): string =>
    aligned
      ? `let at = ${nearIndex(`quad + ${i}u * quadStride`)}; let a = Chunk(input[at], input[at + 1u]);`
      : `let at = start + ${i}u * p.inputStride; let a = Chunk(input4(at, k), input4(at, k + 4u));`
  const rowStep = (i: number): string => /* wgsl */ `
    ${inputs(i)}
    ${unroll(8, (k) => blockTerm("w", forward, i, k, pick("a", k)))}`
  return /* wgsl */ `
    let start = row * p.inputStride + p.inputFirst;
    let quadStride = p.inputStride / 4u;
    for (var k = 0u; k < p.inputs; k += 8u) {
      // Outside the rows' branches this stays a scalar. Inside, each would fetch it from a vector again.
      let quad = (start + k) / 4u;
      ${loadBlock("w", forward, "k")}
      ${eachRow(tile, rowStep)}
    }`
}

/** How far along the summed index the shared tiles reach. */
const depth = 16

const sharedTiles = ({ tile }: Variant): string => /* wgsl */ `
  const TILE_ROWS = ${tile.rows * tile.down}u;
  var<workgroup> inputTile: array<array<vec4f, TILE_ROWS>, ${depth / 4}>;
  // Left halves come before right halves, so that neighbouring lanes read neighbouring banks.
  var<workgroup> weightTile: array<array<vec4f, ${2 * tile.across}>, ${depth}>;`

/** The workgroup stages both operands in shared memory, then each invocation multiplies from there. */
const sharedLoop = ({ forward, tile }: Variant): string => {
  const stageWeights = forward
    ? /* wgsl */ `
      for (var i = lane; i < ${(depth / 8) * 2 * tile.across}u; i += LANES) {
        let quad = i % ${2 * tile.across}u;
        let step = i / ${2 * tile.across}u * 8u;
        ${unroll(4, (j) => `let w${j} = chunk(firstCol + 4u * quad + ${j}u, (k + step) / 8u);`)}
        let at = quad / 2u + quad % 2u * ${tile.across}u;
        ${unroll(8, (k) => `weightTile[step + ${k}u][at] = vec4f(${unroll(4, (j) => pick(`w${j}`, k), ", ")});`)}
      }`
    : /* wgsl */ `
      for (var i = lane; i < ${depth * tile.across}u; i += LANES) {
        let step = i / ${tile.across}u;
        let at = i % ${tile.across}u;
        let w = chunk(k + step, firstCol / 8u + at);
        weightTile[step][at] = w.low;
        weightTile[step][at + ${tile.across}u] = w.high;
      }`
  const step = (quad: number, c: number): string => /* wgsl */ `{
    let w = Chunk(weightTile[${4 * quad + c}][x], weightTile[${4 * quad + c}][x + ${tile.across}u]);
    ${unroll(tile.rows, (i) => multiplyAdd(i, `a${i}[${c}]`, "w.low", "w.high"))}
  }`
  // The last tile may hold only one chunk. What lies past it is never multiplied.
  const steps = (quad: number): string => /* wgsl */ `
    if (k + ${8 * Math.floor(quad / 2)}u < p.inputs) {
      ${unroll(tile.rows, (i) => `let a${i} = inputTile[${quad}][y * ${tile.rows}u + ${i}u];`)}
      ${unroll(4, (c) => step(quad, c))}
    }`
  return /* wgsl */ `
    for (var k = 0u; k < p.inputs; k += ${depth}u) {
      for (var i = lane; i < TILE_ROWS * ${depth / 4}u; i += LANES) {
        let quad = i % ${depth / 4}u;
        let at = i / ${depth / 4}u;
        inputTile[quad][at] = input4(min(firstRow + at, p.rows - 1u) * p.inputStride + p.inputFirst, k + 4u * quad);
      }
      ${stageWeights}
      workgroupBarrier();
      ${unroll(depth / 4, steps)}
      workgroupBarrier();
    }`
}

const outputAccess = (aligned: boolean): string => /* wgsl */ `
  ${quadReader("output", "p.outputs", aligned)}
  ${quadReader("plus", "p.outputs", aligned)}
  fn store(start: u32, col: u32, sums: vec4f) {
    var values = sums;
    if (p.hasPlus == 1u) { values += plus4(start, col); }
    ${
      aligned
        ? "output[(start + col) / 4u] = values;"
        : "for (var c = 0u; c < 4u && col + c < p.outputs; c++) { output[start + col + c] = values[c]; }"
    }
  }`

export const tileKernel = variants((variant: Variant) => {
  const { aligned, dtype, forward, tile } = variant
  const shared = tile.family === "shared"
  const start = (i: number): string => `(row + ${i}u) * p.outputStride + p.outputFirst`
  return {
    name: kernelName(forward),
    lanes: tile.across * tile.down,
    params: matmulParams,
    bindings: {
      input: `read ${quadElement(aligned)}`,
      weight: "texture",
      low: "read f32",
      factor: "read f32",
      bias: "read f32",
      plus: `read ${quadElement(aligned)}`,
      output: `write ${quadElement(aligned)}`
    },
    declarations: [
      weightReader(dtype),
      quadReader("input", "p.inputs", aligned),
      outputAccess(aligned),
      shared ? sharedTiles(variant) : ""
    ].join("\n"),
    main: /* wgsl */ `
      // Neighbouring workgroups share columns, so that their weights are still in the cache.
      let rowTiles = (p.rows + ${tile.rows * tile.down - 1}u) / ${tile.rows * tile.down}u;
      let firstRow = group % rowTiles * ${tile.rows * tile.down}u;
      let firstCol = group / rowTiles * ${8 * tile.across}u;
      let x = lane % ${tile.across}u;
      let y = ${tile.down === 1 ? "0u" : `lane / ${tile.across}u`};
      let row = firstRow + y * ${tile.rows}u;
      let rowsLeft = max(p.rows, row) - row;
      let col = firstCol + x * 8u;

      ${loadBias}
      ${unroll(tile.rows, (i) => `var left${i} = initial.low; var right${i} = initial.high;`)}
      if (p.accumulate == 1u && col < p.outputs) {
        ${eachRow(tile, (i) => `left${i} = output4(${start(i)}, col); right${i} = output4(${start(i)}, col + 4u);`)}
      }
      for (var r = 0u; r < p.rank; r++) {
        let f = ${factorChunk(forward, "r")};
        ${eachRow(tile, (i) => `let a = low[(row + ${i}u) * p.rank + r];\n${multiplyAdd(i, "a", "f.low", "f.high")}`)}
      }

      ${shared ? sharedLoop(variant) : registerLoop(variant)}

      if (col < p.outputs) {
        ${eachRow(tile, (i) => `store(${start(i)}, col, left${i}); store(${start(i)}, col + 4u, right${i});`)}
      }`
  }
})
