/**
 * A loop adds Σₖ to the sums of one tile. `tiles.ts` does the rest: it finds the tile, starts the sums with the bias and
 * LoRA's term, and stores them. A loop's WGSL sees:
 *
 *   firstRow, firstCol   where the workgroup's tile begins
 *   endRow               one past the last row that it may read
 *   x, y                 the lane's place in it. A lane with y past `down` only helps the others
 *   row, col, rowsLeft   where the lane's own sums begin, and how many rows there are from there
 *   rowAt(row)           the tensors' row for one of the dispatch
 */
import type { MatmulTile } from "../../device/tuning.ts"
import { type Kernel, unroll } from "../../Kernel.ts"
import type { WeightType } from "../../Weight.ts"
import { quadElement, quadReader } from "../wgsl.ts"

export interface Operands {
  readonly forward: boolean
  readonly dtype: WeightType
  readonly aligned: boolean
  /** The rows are sorted by expert, as `experts.ts` describes. */
  readonly byExpert?: boolean
}

export type Tile = Omit<MatmulTile, "family">

export interface Loop extends Pick<Kernel, "bindings" | "lanes" | "matrices"> {
  readonly tile: Tile
  /** Its kernel takes `places`, which name the rows to compute or say where each is kept. */
  readonly takesPlaces: boolean
  readonly declarations: string
  /** Runs before the sums are started, while their registers are free. */
  readonly before?: string
  readonly add: string
}

/**
 * Each row has its own `if`, even though only the last tile is ragged. Without the branch LLVM interleaves the rows and
 * spills every sum, at half the speed.
 */
export const eachRow = (tile: Tile, body: (i: number) => string): string =>
  unroll(tile.rows, (i) => `if (${i}u < rowsLeft) {\n${body(i)}\n}`)

export const floatInput = (aligned: boolean): Kernel["bindings"] => ({ input: `read ${quadElement(aligned)}` })

export const inputReader = (aligned: boolean): string => quadReader("input", "p.inputs", aligned)
