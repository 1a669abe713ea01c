/**
 * WGSL for a sum of visited heads that stays in matrices from block to block:
 *
 *   2^power · sum [32][d] += weights [32][32] · visited [32][d]
 *
 * Each row has its own power, which brings its weights into f16's range. When a weight outgrows it, the power rises
 * with room to spare, and the sums go through a panel to be rescaled. That is slow but rare, and leaves the bits of
 * other rows as they were.
 */
import { unroll } from "../../../Kernel.ts"
import { inPanel, loadMatrix, type Operand, panelCols, panelOf, workgroupOperand } from "./panel.ts"
import { type MixedShape, rowLanes, side } from "./shape.ts"

export interface WeightedSum {
  readonly declaration: string
  /** Declares the sums, and `${name}Power`. */
  readonly begin: string
  /** Shares the lane's four weights. Those of heads that the row does not see must be 0. */
  readonly weigh: (weights: string) => string
  /** For `rescaleIfRaised`. */
  readonly rescale: string
  /** Adds the visited heads from row `first`. */
  readonly add: (visited: Operand, first: string) => string
  /** A statement for each of the lane's vectors of the result, if `isWanted`. A barrier must come before it. */
  readonly finish: (isWanted: string, put: (vector: string, value: string) => string) => string
}

/** The kernel counts its blocks in `turn`. */
export const raisedDeclarations = /* wgsl */ `
  // A new power leaves the row's weights room to grow by this many doublings.
  const HEADROOM = 8.0;
  var<workgroup> raisedInTurn: atomic<u32>;`

/** Comes between `weigh` and `add`, and is their barrier. In the first turn there is nothing to rescale. */
export const rescaleIfRaised = (...sums: ReadonlyArray<WeightedSum>): string => /* wgsl */ `
  if (workgroupUniformLoad(&raisedInTurn) == turn && turn > 0u) {
    ${sums.map((sum) => sum.rescale).join("\n")}
  }`

/** It borrows `panel`, which must be free after `weigh`. */
export const weightedSumOf = ({ matrices, width }: MixedShape, name: string, panel: string): WeightedSum => {
  const { load, stack, store } = panelOf(matrices)
  const weights = workgroupOperand(`${name}Weights`, side)
  const panels = (line: (sums: string, col: number) => string): string =>
    unroll(width / panelCols, (at) => line(`${name}Sums${at}_`, at * panelCols))
  const vectors = (line: (vector: string) => string): string =>
    unroll(panelCols / 4 / rowLanes, (i) => line(`member + ${i * rowLanes}u`))
  return {
    declaration: weights.declaration,

    begin: /* wgsl */ `
      ${panels((sums) => stack((i) => `var ${sums}${i} = Sums();`))}
      var ${name}Power = BOTTOM - TOP;`,

    weigh: (values) => /* wgsl */ `
      var ${name}Keep = 1.0;
      {
        let values = ${values};
        let least = rowExponent(abs(values)) - TOP;
        if (${name}Power < least) {
          ${name}Keep = powerOfTwo(${name}Power - (least + HEADROOM));
          ${name}Power = least + HEADROOM;
          atomicStore(&raisedInTurn, turn);
        }
        ${weights.array}[row * ${weights.stride} + member] = vec4h(rounded(values) * powerOfTwo(-${name}Power));
      }`,

    rescale: panels(
      (sums) => /* wgsl */ `
        ${store(panel, sums)}
        workgroupBarrier();
        ${vectors((vector) => `${inPanel(panel, vector)} *= ${name}Keep;`)}
        workgroupBarrier();
        ${load(panel, sums)}
        workgroupBarrier();`
    ),

    add: (visited, first) => /* wgsl */ `
      for (var at = 0u; at < SIDE; at += ${matrices.k}u) {
        ${stack((i, row) => `let left${i} = ${loadMatrix("Left, row_major", weights, row, "at")};`)}
        ${panels(
          (sums, col) => /* wgsl */ `
            let right${col} = ${loadMatrix("Right, row_major", visited, `${first} + at`, `stackCol + ${col}u`)};
            ${stack((i) => `${sums}${i} = subgroupMatrixMultiplyAccumulate(left${i}, right${col}, ${sums}${i});`)}`
        )}
      }`,

    finish: (isWanted, put) =>
      panels(
        (sums, col) => /* wgsl */ `
          ${store(panel, sums)}
          workgroupBarrier();
          ${vectors((vector) => {
            const place = `${vector} + ${col / 4}u`
            const value = `${inPanel(panel, vector)} * powerOfTwo(${name}Power)`
            return `if (${isWanted} && ${place} < p.vectors) { ${put(place, value)} }`
          })}
          workgroupBarrier();`
      )
  }
}
