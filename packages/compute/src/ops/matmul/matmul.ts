/**
 * Products with a frozen weight W[n][k]:
 *
 *   forward    y[m][n]  = bias[n] + Σᵣ low[m][r]·B[n][r] + Σₖ x[m][k]·W[n][k] + plus[m][n]
 *   backward   dx[m][k] =           Σᵣ low[m][r]·A[r][k] + Σₙ dy[m][n]·W[n][k]
 *
 * The sum over r is LoRA's wide half, done here because the output is already in registers. For one tuning and
 * precision every kernel adds the terms in one order, so a row's result depends on neither its batch nor the kernel.
 */
import type { Arena, Device } from "../../device/Device.ts"
import { columns, type Tensor } from "../../Tensor.ts"
import { type Weight, weightParams, type WeightPart } from "../../Weight.ts"
import { activate, type Halves, halvesFor, unchanged } from "../activation.ts"
import { type Span, spanParams } from "../lora/spans.ts"
import { gatherRows, scatterRows } from "../rows.ts"
import { type Choice, choose, chooseTiled, type Problem } from "./choose.ts"
import { placeModes } from "./tiles.ts"

export { canSharePart } from "./choose.ts"
export { notKept } from "./tiles.ts"

/** A table in which a result's first rows are kept for later. */
export interface Kept {
  readonly table: Tensor
  /** [m][1]: each row's place in the table, or `notKept`. */
  readonly places: Tensor
  /** Copies them there, for a kernel that cannot store them itself. */
  readonly copy: (result: Tensor) => void
}

export interface Extras {
  /** `low` is [m][r], and `factor` is B going forward and A going backward. */
  readonly lora?: { readonly low: Tensor; readonly factor: Tensor; readonly spans: ReadonlyArray<Span> } | undefined
  readonly bias?: Tensor | undefined
  /** The sums start from this tensor instead of a bias, and replace it. */
  readonly into?: Tensor | undefined
  /** Added last. This and those below are only for going forward. */
  readonly plus?: Tensor | undefined
  /** Of x, if they have been made already. */
  readonly halves?: Halves | undefined
  /** Only these rows are computed, and they go into this output. */
  readonly only?: { readonly rows: Tensor; readonly output: Tensor } | undefined
  /** Not together with `only`. */
  readonly kept?: Kept | undefined
}

interface Product {
  readonly forward: boolean
  readonly weight: Weight
  readonly input: Tensor
  readonly output: Tensor
}

const problemOf = ({ forward, input, weight }: Product, part: WeightPart, { lora, only }: Extras): Problem => {
  const aligned = [weight.rows, weight.cols, part.first, part.rows].every((size) => size % 8 === 0)
  return {
    operands: { forward, dtype: part.dtype, aligned },
    input: { rows: only?.rows.rows ?? input.rows, cols: input.cols },
    inputs: forward ? weight.cols : part.rows,
    outputs: forward ? part.rows : weight.cols,
    rank: lora ? lora.low.cols / lora.spans.length : 0,
    spans: lora?.spans ?? []
  }
}

/** The parameters of a product over whole rows, with nothing added. */
export const noExtras = {
  ...spanParams([]),
  inputFirst: 0,
  outputFirst: 0,
  rank: 0,
  ranks: 0,
  hasBias: 0,
  hasPlus: 0,
  accumulate: 0,
  places: placeModes.none
}

const launch = (
  device: Device,
  product: Product,
  part: WeightPart,
  problem: Problem,
  choice: Choice,
  extras: Extras
): void => {
  const { forward, input, output, weight } = product
  const { bias, halves, into, kept, lora, only, plus } = extras
  const { inputs, outputs, rank } = problem
  const byRow = {
    ...(halves ? { input: halves.values, halfScales: halves.scales } : { input }),
    output,
    ...(lora && { low: lora.low }),
    ...(plus && { plus })
  }
  device.dispatch(choice.kernel, {
    split: only ? { places: only.rows } : { ...byRow, ...(kept && { places: kept.places }) },
    whole: { ...(only && byRow), weight: part.view, factor: lora?.factor, bias, kept: kept?.table },
    params: {
      ...weightParams(weight, part),
      ...spanParams(lora?.spans ?? []),
      ...choice.params,
      inputs,
      inputFirst: forward ? 0 : part.first,
      inputStride: input.cols,
      outputs,
      outputFirst: forward ? part.first : 0,
      outputStride: output.cols,
      rank,
      ranks: lora?.low.cols ?? 0,
      hasBias: bias ? 1 : 0,
      hasPlus: plus ? 1 : 0,
      accumulate: into ? 1 : 0,
      places: placeModes[only ? "only" : kept ? "kept" : "none"],
      weightScale: part.halfScale
    },
    groups: choice.groups,
    work: 2 * problem.input.rows * inputs * outputs
  })
}

const multiplyPart = (device: Device, product: Product, part: WeightPart, extras: Extras): void => {
  const problem = problemOf(product, part, extras)
  const choice = choose(device, problem)
  if (choice.takesLora) return launch(device, product, part, problem, choice, extras)
  const loraAlone = { ...problem, inputs: 0 }
  launch(device, product, part, loraAlone, chooseTiled(device, loraAlone), { ...extras, plus: undefined })
  launch(device, product, part, problem, choice, { plus: extras.plus, into: product.output })
}

export const makeHalves = (scratch: Arena, input: Tensor, first = 0, cols = input.cols): Halves | undefined => {
  const values = unchanged(columns(input, first, cols))
  const halves = halvesFor(scratch, values)
  activate(scratch, values, { halves })
  return halves
}

/** For a kernel that takes no places. */
const byGathering = (device: Device, x: Tensor, weight: Weight, { bias, lora, only, plus }: Extras): void => {
  using scratch = device.arena()
  const own = (tensor: Tensor): Tensor => gatherRows(scratch, tensor, only!.rows)
  const gathered = { bias, plus: plus && own(plus), lora: lora && { ...lora, low: own(lora.low) } }
  scatterRows(device, matmul(scratch, own(x), weight, gathered), only!.rows, only!.output)
}

export const matmul = (arena: Arena, x: Tensor, weight: Weight, extras: Extras = {}): Tensor => {
  const { device } = arena
  const { into, kept, only } = extras
  const output = only?.output ?? into ?? arena.empty(x.rows, weight.rows)
  const product = { forward: true, weight, input: x, output }
  const takesPlaces = weight.parts.every((part) => choose(device, problemOf(product, part, extras)).takesPlaces)
  if (only && !takesPlaces) {
    byGathering(device, x, weight, extras)
    return output
  }
  using scratch = device.arena()
  const own = { ...extras, halves: extras.halves ?? makeHalves(scratch, x), kept: takesPlaces ? kept : undefined }
  // Each part makes its own columns.
  for (const part of weight.parts) multiplyPart(device, product, part, own)
  if (!takesPlaces) kept?.copy(output)
  return output
}

export const matmulBackward = (
  arena: Arena,
  dy: Tensor,
  weight: Weight,
  extras: Pick<Extras, "into" | "lora"> = {}
): Tensor => {
  const output = extras.into ?? arena.empty(dy.rows, weight.cols)
  const product = { forward: false, weight, input: dy, output }
  // The parts all add to the same columns.
  for (const part of weight.parts) {
    using scratch = arena.device.arena()
    const halves = makeHalves(scratch, dy, part.first, part.rows)
    multiplyPart(arena.device, product, part, { ...(part.first === 0 ? extras : { into: output }), halves })
  }
  return output
}
