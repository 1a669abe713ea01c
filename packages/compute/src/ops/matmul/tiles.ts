/** Products in which an invocation owns a tile of rows × 8 columns, and keeps its sums in registers throughout. */
import type { Matrices } from "../../device/features.ts"
import type { MatmulTile } from "../../device/tuning.ts"
import { type Kernel, unroll, variants } from "../../Kernel.ts"
import { weightReader } from "../../Weight.ts"
import { quadElement, quadReader } from "../wgsl.ts"
import { fewRowsLoop } from "./fewRows.ts"
import { eachRow, type Loop, type Operands } from "./loop.ts"
import { manyRowsLoop } from "./manyRows.ts"
import { matricesLoop, type MatrixShape } from "./matrices.ts"
import { factorTerms, kernelName, loadBias, matmulParams, multiplyAdd } from "./terms.ts"

export type LoopChoice =
  | "few rows"
  | { readonly tile: MatmulTile; readonly sliced: boolean }
  | { readonly matrices: Matrices; readonly shape: MatrixShape }

export interface TileKernel extends Kernel, Pick<Loop, "takesPlaces"> {
  /** Of one workgroup. */
  readonly tileRows: number
  readonly tileCols: number
}

/** What `places` holds for each row of the dispatch. */
export const placeModes = { none: 0, only: 1, kept: 2 } as const

export const notKept = 0xffffffff

const loopOf = (operands: Operands, choice: LoopChoice): Loop => {
  if (choice === "few rows") return fewRowsLoop(operands)
  return "tile" in choice
    ? manyRowsLoop(operands, choice.tile, choice.sliced)
    : matricesLoop(operands, choice.matrices, choice.shape)
}

const outputAccess = (aligned: boolean, takesPlaces: boolean): string => {
  const put = (name: string, start: string): string =>
    aligned
      ? `${name}[(${start} + col) / 4u] = values;`
      : `for (var c = 0u; c < 4u && col + c < p.outputs; c++) { ${name}[${start} + col + c] = values[c]; }`
  const keep = `if (p.places == ${placeModes.kept}u && places[row] != ${notKept}u) { ${put("kept", "startOf(places[row])")} }`
  return /* wgsl */ `
    ${quadReader("output", "p.outputs", aligned)}
    ${quadReader("plus", "p.outputs", aligned)}
    fn rowAt(row: u32) -> u32 {
      ${takesPlaces ? `if (p.places == ${placeModes.only}u) { return places[row]; }` : ""}
      return row;
    }
    fn startOf(row: u32) -> u32 { return row * p.outputStride + p.outputFirst; }
    fn store(row: u32, col: u32, sums: vec4f) {
      let start = startOf(rowAt(row));
      var values = sums;
      if (p.hasPlus == 1u) { values += plus4(start, col); }
      ${put("output", "start")}
      ${takesPlaces ? keep : ""}
    }`
}

/** Declares `firstRow`, `endRow` and `firstCol`. Neighbouring workgroups share columns, so that their weights are still in the cache. */
const findTile = (rows: number, cols: number): string => /* wgsl */ `
  let rowTiles = (p.rows + ${rows - 1}u) / ${rows}u;
  let firstRow = group % rowTiles * ${rows}u;
  let endRow = p.rows;
  let firstCol = group / rowTiles * ${cols}u;`

/** Expert e's tiles begin at ⌊starts[e] / rows⌋ + e, which leaves room for all of them. */
const findExpertTile = (rows: number, cols: number): string => /* wgsl */ `
  let tile = group % p.tiles;
  var expert = 0u;
  for (var step = 1u << firstLeadingBit(p.experts); step > 0u; step /= 2u) {
    let next = min(expert + step, p.experts - 1u);
    expert = select(expert, next, starts[next] / ${rows}u + next <= tile);
  }
  let firstRow = starts[expert] + (tile - starts[expert] / ${rows}u - expert) * ${rows}u;
  let endRow = starts[expert + 1u];
  let firstCol = group / p.tiles * ${cols}u;
  if (firstRow >= endRow || expert - p.firstExpert >= p.ownExperts) { return; }
  firstTexel = (expert - p.firstExpert) * p.expertBlocks * p.texelsPerBlock;`

/** The part holds `ownExperts` from `firstExpert`, each in so many blocks of rows. */
const expertParams = {
  tiles: "u32",
  experts: "u32",
  firstExpert: "u32",
  ownExperts: "u32",
  expertBlocks: "u32"
} as const

export const tileKernel = variants(([operands, choice]: readonly [Operands, LoopChoice]): TileKernel => {
  const { aligned, byExpert, dtype, forward } = operands
  const { add, before = "", bindings, declarations, tile, ...loop } = loopOf(operands, choice)
  const takesPlaces = loop.takesPlaces && !byExpert
  const weights = byExpert ? `var<private> firstTexel: u32; ${weightReader(dtype, "firstTexel")}` : weightReader(dtype)
  const [tileRows, tileCols] = [tile.rows * tile.down, 8 * tile.across]
  const element = quadElement(aligned)
  const resume = (i: number): string => /* wgsl */ `
    let start = startOf(rowAt(row + ${i}u));
    left${i} = output4(start, col);
    right${i} = output4(start, col + 4u);`
  return {
    ...loop,
    tileRows,
    tileCols,
    takesPlaces,
    name: (byExpert ? "expert " : "") + kernelName(forward),
    params: { ...matmulParams, slice: "u32", places: "u32", weightScale: "f32", ...(byExpert && expertParams) },
    bindings: {
      ...bindings,
      weight: "texture",
      low: "read f32",
      factor: "read f32",
      bias: "read f32",
      plus: `read ${element}`,
      output: `write ${element}`,
      ...(takesPlaces && { places: "read u32", kept: `write ${element}` }),
      ...(byExpert && { starts: "read u32" })
    },
    declarations: weights + factorTerms(forward) + outputAccess(aligned, takesPlaces) + declarations,
    main: /* wgsl */ `
      ${(byExpert ? findExpertTile : findTile)(tileRows, tileCols)}
      let x = lane % ${tile.across}u;
      let y = ${loop.lanes === tile.across ? "0u" : `lane / ${tile.across}u`};
      let row = firstRow + y * ${tile.rows}u;
      let rowsLeft = max(min(endRow, firstRow + ${tileRows}u), row) - row;
      let col = firstCol + x * 8u;
      ${before}

      ${loadBias}
      ${unroll(tile.rows, (i) => `var left${i} = initial.low; var right${i} = initial.high;`)}
      if (p.accumulate == 1u && col < p.outputs) { ${eachRow(tile, resume)} }
      let ranks = ranksOf(firstCol, ${tileCols}u);
      for (var r = ranks.x; r < ranks.y && rowsLeft > 0u; r++) {
        let f = factorChunk(col, r);
        ${eachRow(tile, (i) => `let a = low[rowAt(row + ${i}u) * p.ranks + r];\n${multiplyAdd(i, "a", "f.low", "f.high")}`)}
      }

      ${add}

      if (col < p.outputs) {
        ${eachRow(tile, (i) => `store(row + ${i}u, col, left${i}); store(row + ${i}u, col + 4u, right${i});`)}
      }`
  }
})
