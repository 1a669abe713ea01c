/**
 * Products with a frozen weight W[n][k]:
 *
 *   forward    y[m][n]  = bias[n] + Σᵣ low[m][r]·B[n][r] + Σₖ x[m][k]·W[n][k] + plus[m][n]
 *   backward   dx[m][k] =           Σᵣ low[m][r]·A[r][k] + Σₙ dy[m][n]·W[n][k]
 *
 * The sum over r is LoRA's wide half, done here because the output is already in registers. Every kernel adds the
 * terms in the order written, so a row's result depends on neither its batch nor the kernel.
 */
import type { Arena } from "../../device/Arena.ts"
import type { Device, Launch } from "../../device/Device.ts"
import type { Kernel } from "../../Kernel.ts"
import { ceilDiv, type Tensor } from "../../Tensor.ts"
import { type Weight, weightParams, type WeightPart } from "../../Weight.ts"
import { canStage } from "../staged.ts"
import { depths, mostRanks, rankStep, stationaryKernel, stationaryLanes } from "./stationary.ts"
import { tileKernel } from "./tiles.ts"

export interface Extras {
  /** `low` is [m][r], and `factor` is B going forward and A going backward. */
  readonly lora?: { readonly low: Tensor; readonly factor: Tensor } | undefined
  readonly bias?: Tensor | undefined
  /** Added last. Only going forward. */
  readonly plus?: Tensor | undefined
  /** The sums start from this tensor instead of a bias, and replace it. */
  readonly into?: Tensor | undefined
}

interface Product {
  readonly forward: boolean
  readonly weight: Weight
  readonly input: Tensor
  readonly output: Tensor
}

/** The columns that one part of W reads and writes, and LoRA's rank or 0. */
type Sizes = Readonly<Record<"inputs" | "outputs" | "rank", number>>

interface Choice extends Pick<Launch, "groups" | "params"> {
  readonly kernel: Kernel
}

/** With fewer rows, a deep block of weights does not repay its sums' trips to memory. */
const leastStationaryRows = 20

const stationary = (device: Device, { forward, input, weight }: Product, sizes: Sizes): Choice | undefined => {
  const { inputs, outputs, rank } = sizes
  if (device.tuning.lanes !== stationaryLanes) return undefined
  const depth = depths.find((depth) => inputs % depth === 0)
  if (depth === undefined || input.rows < leastStationaryRows || rank % 4 !== 0 || rank > mostRanks) return undefined
  const ranks = rankStep * Math.max(1, ceilDiv(rank, rankStep))
  const colTiles = ceilDiv(outputs, 8 * stationaryLanes)
  const { workgroups } = device.tuning
  // Rows are cut only where the columns alone would leave cores idle.
  const spans = colTiles % workgroups === 0 || colTiles >= 16 * workgroups ? 1 : workgroups
  const span = Math.max(leastStationaryRows, ceilDiv(input.rows, spans))
  return {
    kernel: stationaryKernel({ forward, dtype: weight.dtype, depth, ranks }),
    params: { span },
    groups: (rows) => ceilDiv(rows, span) * colTiles
  }
}

const choose = (device: Device, product: Product, sizes: Sizes): Choice => {
  const { forward, input, output, weight } = product
  const aligned = weight.rows % 8 === 0 && weight.cols % 8 === 0
  const tile = device.tuning.matmul(input.rows, output.cols)
  return (
    (aligned && canStage(device, input) ? stationary(device, product, sizes) : undefined) ?? {
      kernel: tileKernel({ forward, dtype: weight.dtype, aligned, tile }),
      groups: (rows) => ceilDiv(rows, tile.rows * tile.down) * ceilDiv(sizes.outputs, 8 * tile.across)
    }
  )
}

const multiplyPart = (device: Device, product: Product, part: WeightPart, extras: Extras): void => {
  const { forward, input, output, weight } = product
  // Going forward each part makes its own columns. Going backward they all add to the same ones.
  const fresh = forward || part.first === 0
  const lora = fresh ? extras.lora : undefined
  const [inputs, outputs] = forward ? [weight.cols, part.rows] : [part.rows, weight.cols]
  const sizes = { inputs, outputs, rank: lora?.low.cols ?? 0 }
  const { groups, kernel, params } = choose(device, product, sizes)
  device.dispatch(kernel, {
    split: { input, output, ...(lora && { low: lora.low }), ...(extras.plus && { plus: extras.plus }) },
    whole: { weight: part.view, factor: lora?.factor, bias: extras.bias },
    params: {
      ...weightParams(weight, part),
      ...sizes,
      ...params,
      inputFirst: forward ? 0 : part.first,
      inputStride: input.cols,
      outputFirst: forward ? part.first : 0,
      outputStride: output.cols,
      hasBias: extras.bias ? 1 : 0,
      hasPlus: extras.plus ? 1 : 0,
      accumulate: extras.into || !fresh ? 1 : 0
    },
    groups,
    work: 2 * input.rows * inputs * outputs
  })
}

const multiply = (forward: boolean, arena: Arena, input: Tensor, weight: Weight, extras: Extras): Tensor => {
  const output = extras.into ?? arena.empty(input.rows, forward ? weight.rows : weight.cols)
  for (const part of weight.parts) multiplyPart(arena.device, { forward, input, output, weight }, part, extras)
  return output
}

export const matmul = (arena: Arena, x: Tensor, weight: Weight, extras: Extras = {}): Tensor =>
  multiply(true, arena, x, weight, extras)

export const matmulBackward = (
  arena: Arena,
  dy: Tensor,
  weight: Weight,
  extras: Pick<Extras, "into" | "lora"> = {}
): Tensor => multiply(false, arena, dy, weight, extras)
