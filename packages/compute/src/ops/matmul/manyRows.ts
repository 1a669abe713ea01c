/** The loops in which every lane walks the whole sum for its own rows × 8 columns. */
import type { MatmulTile } from "../../device/tuning.ts"
import { unroll } from "../../Kernel.ts"
import { nearIndex } from "../wgsl.ts"
import { eachRow, floatInput, inputReader, type Loop, type Operands } from "./loop.ts"
import { blockTerm, loadBlock, multiplyAdd, pick } from "./terms.ts"

interface Variant extends Operands {
  readonly tile: MatmulTile
}

/** Walks `k` over the inputs from `begin` to before `end`. */
type Walk = (variant: Variant) => string

/** Reads an 8 × 8 block of W into registers, and the inputs at addresses that are uniform across the lanes. */
const fromRegisters: Walk = ({ aligned, dtype, forward, tile }) => {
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
    for (var k = begin; k < end; k += 8u) {
      // Outside the rows' branches this stays a scalar. Inside, each would fetch it from a vector again.
      let quad = (start + k) / 4u;
      ${loadBlock("w", { dtype, forward }, "k")}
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
const fromSharedTiles: Walk = ({ forward, tile }) => {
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
    for (var k = begin; k < end; k += ${depth}u) {
      for (var i = lane; i < TILE_ROWS * ${depth / 4}u; i += LANES) {
        let quad = i % ${depth / 4}u;
        let at = i / ${depth / 4}u;
        inputTile[quad][at] = input4(rowAt(min(firstRow + at, endRow - 1u)) * p.inputStride + p.inputFirst, k + 4u * quad);
      }
      ${stageWeights}
      workgroupBarrier();
      ${unroll(depth / 4, steps)}
      workgroupBarrier();
    }`
}

/** Each slice is summed from zero, and then joins the total, as in `fewRows.ts`. */
const inSlices = ({ rows }: MatmulTile, walk: string): string => /* wgsl */ `
  for (var begin = 0u; begin < p.inputs; begin += p.slice) {
    let end = min(begin + p.slice, p.inputs);
    ${unroll(rows, (i) => `let total${i} = Chunk(left${i}, right${i}); left${i} = vec4f(); right${i} = vec4f();`)}
    ${walk}
    ${unroll(rows, (i) => `left${i} += total${i}.low; right${i} += total${i}.high;`)}
  }`

export const manyRowsLoop = (operands: Operands, tile: MatmulTile, sliced: boolean): Loop => {
  const variant = { ...operands, tile }
  const isShared = tile.family === "shared"
  const walk = (isShared ? fromSharedTiles : fromRegisters)(variant)
  return {
    tile,
    lanes: tile.across * tile.down,
    // On a CPU, a second store costs far more than a copy.
    takesPlaces: isShared,
    bindings: floatInput(operands.aligned),
    declarations: inputReader(operands.aligned) + (isShared ? sharedTiles(variant) : ""),
    add: sliced ? inSlices(tile, walk) : `const begin = 0u; let end = p.inputs; ${walk}`
  }
}
