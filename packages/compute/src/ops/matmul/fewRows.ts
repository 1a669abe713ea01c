/**
 * The forward loop for a few rows on a GPU, where the time goes into fetching W. A workgroup takes only 8 rows × 16
 * columns, so that there are many of them, and each slice of the sum has eight lanes of its own. A lane asks for four
 * texels before it uses any. The slices then meet in workgroup memory, and are added in order.
 */
import { unroll } from "../../Kernel.ts"
import { ceilDiv } from "../../Tensor.ts"
import { floatInput, inputReader, type Loop, type Operands } from "./loop.ts"
import { pick } from "./terms.ts"

/** With more, a weight is read often enough to repay a tile. */
export const mostFewRows = 64

const slices = 32
const rows = 8

/** How many inputs a slice has. It is whole steps of every loop. */
export const sliceLength = (inputs: number): number => 16 * ceilDiv(inputs, 16 * slices)

export const fewRowsLoop = ({ aligned }: Operands): Loop => {
  const addChunk = (half: number): string => /* wgsl */ `
    if (k + ${8 * half}u < end) {
      ${unroll(
        rows,
        (i) => /* wgsl */ `{
          let a = Chunk(input4(start${i}, k + ${8 * half}u), input4(start${i}, k + ${8 * half + 4}u));
          ${unroll(8, (k) => `sum${i} = fma(vec2f(${pick("a", k)}), vec2f(${pick(`w${half}_0`, k)}, ${pick(`w${half}_1`, k)}), sum${i});`)}
        }`
      )}
    }`
  const partOf = (first: number): string => `vec4f(${unroll(4, (c) => `parts[slice][y][${first + c}][x]`, ", ")})`
  return {
    tile: { rows: 1, across: 2, down: rows },
    lanes: 8 * slices,
    takesPlaces: true,
    bindings: floatInput(aligned),
    declarations: /* wgsl */ `
      ${inputReader(aligned)}
      // For each slice and row, columns c and c + 8.
      var<workgroup> parts: array<array<array<vec2f, 8>, ${rows}>, ${slices}>;`,
    before: /* wgsl */ `
      ${unroll(rows, (i) => `let start${i} = rowAt(min(firstRow + ${i}u, endRow - 1u)) * p.inputStride;`)}
      ${unroll(rows, (i) => `var sum${i} = vec2f();`)}
      let end = min(p.inputs, (lane / 8u + 1u) * p.slice);
      for (var k = lane / 8u * p.slice; k < end; k += 16u) {
        ${unroll(2, (half) => unroll(2, (c) => `let w${half}_${c} = chunk(firstCol + lane % 8u + ${8 * c}u, k / 8u + ${half}u);`))}
        ${unroll(2, addChunk)}
      }
      ${unroll(rows, (i) => `parts[lane / 8u][${i}][lane % 8u] = sum${i};`)}`,
    add: /* wgsl */ `
      workgroupBarrier();
      for (var slice = 0u; slice * p.slice < p.inputs && rowsLeft > 0u; slice++) {
        left0 += ${partOf(0)};
        right0 += ${partOf(4)};
      }`
  }
}
