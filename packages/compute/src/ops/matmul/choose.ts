/** Which kernel multiplies by one part of a weight. */
import type { Device, Launch } from "../../device/Device.ts"
import type { Kernel } from "../../Kernel.ts"
import { ceilDiv, type Tensor } from "../../Tensor.ts"
import type { Span } from "../lora/spans.ts"
import { fitsTextures } from "../textureReads.ts"
import { mostFewRows, sliceLength } from "./fewRows.ts"
import type { Operands } from "./loop.ts"
import { matrixShape } from "./matrices.ts"
import { depths, mostRanks, rankStep, stationaryKernel, stationaryLanes } from "./stationary.ts"
import { type LoopChoice, tileKernel } from "./tiles.ts"

export interface Problem {
  readonly operands: Operands
  readonly input: Pick<Tensor, "cols" | "rows">
  /** The columns that the part reads and writes. */
  readonly inputs: number
  readonly outputs: number
  /** LoRA's, for each span. */
  readonly rank: number
  readonly spans: ReadonlyArray<Span>
}

export interface Choice extends Pick<Launch, "groups" | "params"> {
  readonly kernel: Kernel
  readonly takesPlaces: boolean
  /** False where LoRA's term must be added beforehand. */
  readonly takesLora: boolean
}

/** With fewer rows, a deep block of weights does not repay its sums' trips to memory. */
const leastStationaryRows = 20

const isStationary = ({ tuning }: Device): boolean => tuning.lanes === stationaryLanes

/** Whether matrices with so many rows can share a part. Going backward their rows are summed, in blocks of one depth. */
export const canSharePart = (device: Device, rows: ReadonlyArray<number>): boolean =>
  !isStationary(device) || depths.some((depth) => rows.every((count) => count % depth === 0))

const stationary = (device: Device, { input, inputs, operands, outputs, rank, spans }: Problem): Choice | undefined => {
  const { aligned, dtype, forward } = operands
  const depth = depths.find((depth) => inputs % depth === 0)
  if (!aligned || depth === undefined || input.rows < leastStationaryRows || rank % 4 !== 0) return undefined
  if (!isStationary(device) || !fitsTextures(device, { rows: ceilDiv(input.rows * input.cols, inputs), cols: inputs }))
    return undefined
  const tileCols = 8 * stationaryLanes
  const isOneSpan = forward && spans.every(({ first }) => first % tileCols === 0)
  const reaching = rank * (isOneSpan ? 1 : spans.length)
  const takesLora = reaching <= mostRanks
  const ranks = rankStep * Math.max(1, takesLora ? ceilDiv(reaching, rankStep) : 0)
  const colTiles = ceilDiv(outputs, tileCols)
  const { workgroups } = device.tuning
  // Rows are cut only where the columns alone would leave cores idle.
  const cuts = colTiles % workgroups === 0 || colTiles >= 16 * workgroups ? 1 : workgroups
  const span = Math.max(leastStationaryRows, ceilDiv(input.rows, cuts))
  return {
    kernel: stationaryKernel({ forward, dtype, depth, ranks }),
    takesPlaces: false,
    takesLora,
    params: { span },
    groups: (rows) => ceilDiv(rows, span) * colTiles
  }
}

export const loopFor = (
  { features, precision, tuning }: Device,
  { input, operands, outputs }: Pick<Problem, "input" | "operands" | "outputs">
): LoopChoice => {
  if (precision === "mixed") return { matrices: features.matrices!, shape: matrixShape(input.rows, outputs) }
  // Only decoding has so few rows, and it never goes backward.
  const sliced = tuning.splitsSums && operands.forward
  return sliced && input.rows <= mostFewRows ? "few rows" : { tile: tuning.matmul(input.rows, outputs), sliced }
}

export const chooseTiled = (device: Device, problem: Problem): Choice => {
  const kernel = tileKernel([problem.operands, loopFor(device, problem)])
  return {
    kernel,
    takesPlaces: kernel.takesPlaces,
    takesLora: true,
    params: { slice: sliceLength(problem.inputs) },
    groups: (rows) => ceilDiv(rows, kernel.tileRows) * ceilDiv(problem.outputs, kernel.tileCols)
  }
}

export const choose = (device: Device, problem: Problem): Choice =>
  stationary(device, problem) ?? chooseTiled(device, problem)
