/**
 * WGSL for the inner products of the own heads with a block of visited ones:
 *
 *   dots [32][32] = own [32][d] · visitedᵀ [d][32]
 *
 * That is too few matrices for a workgroup, so each half of a panel sums one half of d, and the lanes add the two.
 * Every kernel does so, which gives the backward pass the very scores that the forward pass had.
 */
import { unroll } from "../../../Kernel.ts"
import { declarePanel, inPanel, loadMatrix, type Operand, panelOf } from "./panel.ts"
import { type MixedShape, rowLanes } from "./shape.ts"

export interface Dots {
  readonly declaration: string
  /** Comes before the first block. */
  readonly begin: string
  /** Fills the panel, for the visited heads from row `first`. */
  readonly multiply: (visited: Operand, first: string) => string
  /** After a barrier, the products of the lane's row with visited heads 4 · `member` and the next three. */
  readonly result: string
}

export interface OwnHeads {
  readonly operand: Operand
  readonly first: string
  /** They are loaded once and stay in registers. Otherwise they are loaded again for each block. */
  readonly isHeld: boolean
}

export const dotsOf = ({ matrices, width }: MixedShape, panel: string, own: OwnHeads): Dots => {
  const { stack, store } = panelOf(matrices)
  const depth = width / 2
  const col = (at: string): string => `stackCol / SIDE * ${depth}u + ${at}`
  const loadOwn = (at: string): string =>
    stack(
      (i, row) =>
        `let ${panel}Own${i}_${at} = ${loadMatrix("Left, row_major", own.operand, `${own.first} + ${row}`, col(at))};`
    )
  const steps = (line: (at: string) => string): string =>
    unroll(depth / matrices.k, (step) => line(`${step * matrices.k}u`))
  return {
    declaration: declarePanel(panel),
    begin: own.isHeld ? steps(loadOwn) : "",
    multiply: (visited, first) => {
      const step = (at: string): string => /* wgsl */ `
        let right${at} = ${loadMatrix("Right, col_major", visited, `${first} + stackCol % SIDE`, col(at))};
        ${stack((i) => `sums${i} = subgroupMatrixMultiplyAccumulate(${panel}Own${i}_${at}, right${at}, sums${i});`)}`
      const loop = `for (var at = 0u; at < ${depth}u; at += ${matrices.k}u) { ${loadOwn("at")} ${step("at")} }`
      return /* wgsl */ `{
        ${stack((i) => `var sums${i} = Sums();`)}
        ${own.isHeld ? steps(step) : loop}
        ${store(panel, "sums")}
      }`
    },
    result: `(${inPanel(panel, "member")} + ${inPanel(panel, `member + ${rowLanes}u`)})`
  }
}
