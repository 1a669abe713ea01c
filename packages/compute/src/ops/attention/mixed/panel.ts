/**
 * WGSL that deals a panel of [32][64] sums among the subgroups. Each takes a stack of the device's matrices, one above
 * another. A lane cannot index a matrix, so sums reach the lanes through a panel in workgroup memory.
 */
import type { Matrices } from "../../../device/features.ts"
import { unroll } from "../../../Kernel.ts"
import { lanes, side } from "./shape.ts"

export const panelCols = 2 * side

/** Rows of f16 in an array of vec4h. Offsets and strides count its vectors. */
export interface Operand {
  readonly array: string
  readonly stride: string
  /** The offset of a row's column, which is a multiple of eight. */
  readonly at: (row: string, col: string) => string
}

/** Two spare vectors put neighbouring rows in different banks, and keep them aligned. */
export const workgroupOperand = (array: string, cols: number): Operand & { readonly declaration: string } => {
  const stride = cols / 4 + 2
  return {
    array,
    stride: `${stride}u`,
    at: (row, col) => `(${row}) * ${stride}u + (${col}) / 4u`,
    declaration: `var<workgroup> ${array}: array<vec4h, ${side * stride}>;`
  }
}

export const loadMatrix = (
  type: "Left, row_major" | "Right, row_major" | "Right, col_major",
  { array, at, stride }: Operand,
  row: string,
  col: string
): string => `subgroupMatrixLoad<${type}>(&${array}, ${at(row, col)}, ${stride})`

export const declarePanel = (name: string): string =>
  `var<workgroup> ${name}: array<vec4f, ${side * (panelCols / 4 + 1)}>;`

/** A vector of the lane's row in a panel. */
export const inPanel = (name: string, vector: string): string => `${name}[row * ${panelCols / 4 + 1}u + ${vector}]`

export interface Panel {
  /** Declares `stackRow` and `stackCol`, the corner of the subgroup's stack. */
  readonly begin: string
  /** A line for each matrix of the stack, given its number and its first row. */
  readonly stack: (line: (i: number, row: string) => string) => string
  /** Copies the stack `${sums}${i}` to a panel. */
  readonly store: (panel: string, sums: string) => string
  readonly load: (panel: string, sums: string) => string
}

export const panelOf = ({ lanes: subgroupLanes, m, n }: Matrices): Panel => {
  const across = panelCols / n
  const down = Math.min(lanes / subgroupLanes / across, side / m)
  const stack: Panel["stack"] = (line) => unroll(side / down / m, (i) => line(i, `(stackRow + ${i * m}u)`))
  const stride = `${panelCols / 4 + 1}u`
  const corner = (row: string): string => `${row} * ${stride} + stackCol / 4u`
  return {
    begin: /* wgsl */ `
      let stackRow = subgroup / ${across}u % ${down}u * ${side / down}u;
      let stackCol = subgroup % ${across}u * ${n}u;`,
    stack,
    // Where there are more subgroups than matrices, the surplus repeats the work of others.
    store: (panel, sums) => /* wgsl */ `
      if (subgroup < ${across * down}u) {
        ${stack((i, row) => `subgroupMatrixStore<row_major>(&${panel}, ${corner(row)}, ${sums}${i}, ${stride});`)}
      }`,
    load: (panel, sums) =>
      stack((i, row) => `${sums}${i} = subgroupMatrixLoad<Sums, row_major>(&${panel}, ${corner(row)}, ${stride});`)
  }
}
