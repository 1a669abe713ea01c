/**
 * Products with a frozen weight W[n][k]:
 *
 *   forward    y[m][n]  = bias[n] + Σᵣ low[m][r]·B[n][r] + Σₖ x[m][k]·W[n][k]
 *   backward   dx[m][k] =           Σᵣ low[m][r]·A[r][k] + Σₙ dy[m][n]·W[n][k]
 *
 * The sum over r is LoRA's wide half, done here because the output is already in registers. Every kernel adds the
 * terms in the order written, so a row's result depends on neither its batch nor the kernel.
 */
import type { Arena } from "../../device/Arena.ts"
import type { Device, Launch } from "../../device/Device.ts"
import { rowWindows } from "../../device/plan.ts"
import { ceilDiv, sliceRows, type Tensor } from "../../Tensor.ts"
import { type Weight, weightParams, type WeightPart } from "../../Weight.ts"
import { canStage, stagedLanes } from "../staged.ts"
import { depths, mostRanks, rankStep, stationaryKernel } from "./stationary.ts"
import { tileKernel } from "./tiles.ts"

type LoraTerm = { readonly low: Tensor; readonly factor: Tensor }

/** `into` is a tensor that the product is added to, instead of making a new one. */
export type Extras = { readonly lora?: LoraTerm | undefined } & (
  | { readonly bias?: Tensor | undefined; readonly into?: undefined }
  | { readonly into?: Tensor | undefined; readonly bias?: undefined }
)

/** The product with one part of W. */
interface Product {
  readonly forward: boolean
  readonly weight: Weight
  readonly input: Tensor
  readonly output: Tensor
  /** `low` is [m][r], and `factor` is B going forward and A going backward. */
  readonly lora: LoraTerm | undefined
  readonly whole: NonNullable<Launch["whole"]>
  readonly params: Readonly<Record<"inputs" | "outputs" | "rank", number>>
}

/** With fewer rows, a deep block of weights does not repay its sums' trips to memory. */
const leastStationaryRows = 24

const isAligned = ({ cols, rows }: Weight): boolean => rows % 8 === 0 && cols % 8 === 0

/** The depth of the stationary kernel's blocks, if it can take this product. */
const stationaryDepth = (device: Device, { input, params: { inputs, rank }, weight }: Product): number | undefined =>
  input.rows >= leastStationaryRows &&
  isAligned(weight) &&
  rank % 4 === 0 &&
  rank <= mostRanks &&
  canStage(device, input)
    ? depths.find((depth) => inputs % depth === 0)
    : undefined

const inTiles = (device: Device, { forward, input, lora, output, params, weight, whole }: Product): void => {
  const tile = device.tuning.matmul(input.rows, output.cols)
  device.dispatch(tileKernel({ forward, dtype: weight.dtype, aligned: isAligned(weight), tile }), {
    split: lora ? { input, output, low: lora.low } : { input, output },
    whole,
    params,
    groups: (rows) => ceilDiv(rows, tile.rows * tile.down) * ceilDiv(params.outputs, 8 * tile.across),
    work: 2 * input.rows * params.inputs * params.outputs
  })
}

const stationary = (device: Device, product: Product, depth: number): void => {
  const { forward, input, lora, output, params, weight, whole } = product
  const ranks = rankStep * Math.max(1, ceilDiv(params.rank, rankStep))
  const kernel = stationaryKernel({ forward, dtype: weight.dtype, depth, ranks })
  const colTiles = ceilDiv(params.outputs, 8 * stagedLanes)
  const { workgroups } = device.tuning
  // Rows are cut only where the columns alone would leave cores idle.
  const spans = colTiles % workgroups === 0 || colTiles >= 16 * workgroups ? 1 : workgroups
  const rowWork = 2 * params.inputs * params.outputs
  const widths = [input.cols, output.cols, params.rank]
  for (const { first, rows } of rowWindows(device.limits, input.rows, widths, input.rows * rowWork)) {
    const own = (tensor: Tensor): Tensor => sliceRows(tensor, first, rows)
    const span = Math.max(leastStationaryRows, ceilDiv(rows, spans))
    device.dispatch(kernel, {
      split: lora ? { output: own(output), low: own(lora.low) } : { output: own(output) },
      whole: { ...whole, input: device.staging.copy(0, own(input)) },
      params: { ...params, span },
      groups: () => ceilDiv(rows, span) * colTiles,
      work: rows * rowWork,
      isWindow: true
    })
  }
}

const productWith = (
  part: WeightPart,
  { forward, input, output, weight }: Pick<Product, "forward" | "input" | "output" | "weight">,
  extras: Extras
): Product => {
  // Going forward each part makes its own columns. Going backward they all add to the same ones.
  const fresh = forward || part.first === 0
  const lora = fresh ? extras.lora : undefined
  const params = {
    ...weightParams(weight, part),
    inputs: forward ? weight.cols : part.rows,
    inputFirst: forward ? 0 : part.first,
    inputStride: input.cols,
    outputs: forward ? part.rows : weight.cols,
    outputFirst: forward ? part.first : 0,
    outputStride: output.cols,
    rank: lora?.low.cols ?? 0,
    hasBias: extras.bias ? 1 : 0,
    accumulate: extras.into || !fresh ? 1 : 0
  }
  const whole = { weight: part.view, factor: lora?.factor, bias: extras.bias }
  return { forward, weight, input, output, lora, whole, params }
}

const multiply = (forward: boolean, arena: Arena, input: Tensor, weight: Weight, extras: Extras): Tensor => {
  const output = extras.into ?? arena.empty(input.rows, forward ? weight.rows : weight.cols)
  for (const part of weight.parts) {
    const product = productWith(part, { forward, input, output, weight }, extras)
    const depth = stationaryDepth(arena.device, product)
    if (depth === undefined) inTiles(arena.device, product)
    else stationary(arena.device, product, depth)
  }
  return output
}

export const matmul = (arena: Arena, x: Tensor, weight: Weight, extras: Extras = {}): Tensor =>
  multiply(true, arena, x, weight, extras)

export const matmulBackward = (
  arena: Arena,
  dy: Tensor,
  weight: Weight,
  extras: Extras & { readonly bias?: undefined } = {}
): Tensor => multiply(false, arena, dy, weight, extras)
