/**
 * A frozen projection with a low-rank update. x is [m][k], W [n][k], A [r][k], B [n][r], and s = alpha / r.
 *
 *   u  = s·x·Aᵀ     y  = x·Wᵀ + u·Bᵀ
 *   du = s·dy·B     dx = dy·W + du·A     dA += duᵀ·x     dB += dyᵀ·u
 *
 * `spans.ts` says how several projections of one x become one.
 */
import type { Arena } from "../../device/Device.ts"
import type { Tensor } from "../../Tensor.ts"
import type { Weight } from "../../Weight.ts"
import { activate, type Activation, halvesFor, rowsOf } from "../activation.ts"
import { type Extras, matmulBackward } from "../matmul/matmul.ts"
import type { Span } from "./spans.ts"
import { accumulateOuter, project, type Thin } from "./thin.ts"

export type { Span }

export interface Factors {
  readonly a: Tensor
  readonly b: Tensor
}

export interface Lora extends Factors {
  readonly scale: number
  readonly spans: ReadonlyArray<Span>
}

/** x, with the extras of `matmul` that come from it. `lora.low` is u. */
export interface Input extends Pick<Extras, "halves" | "lora"> {
  readonly x: Tensor
}

const sideA = (wide: Tensor, low: Tensor): Thin => ({ side: "a", wide, low, spans: [{ first: 0, cols: wide.cols }] })

/** What the backward pass needs goes into `arena`, and what only the forward product does into `scratch`. */
export const loraInput = (arena: Arena, scratch: Arena, input: Activation, lora: Lora | undefined): Input => {
  const halves = halvesFor(scratch, input)
  if (lora === undefined) return { x: activate(arena, input, { halves }), halves }
  const { a, b, scale, spans } = lora
  const low = arena.empty(rowsOf(input), a.rows)
  const isFused = arena.device.tuning.splitsSums
  const x = activate(arena, input, { halves, lora: isFused ? { a, scale, low } : undefined })
  if (!isFused) project(arena.device, sideA(x, low), a, scale)
  return { x, halves, lora: { low, factor: b, spans } }
}

/** Adds dA and dB to `gradient`. Gives dx, added to `into` if there is one. */
export const loraBackward = (
  arena: Arena,
  input: Input,
  weight: Weight,
  { a, b, scale, spans }: Lora,
  dy: Tensor,
  gradient: Factors,
  into?: Tensor
): Tensor => {
  const { device } = arena
  const dLow = arena.empty(dy.rows, a.rows)
  project(device, { side: "b", wide: dy, low: dLow, spans }, b, scale)
  accumulateOuter(device, sideA(input.x, dLow), gradient.a)
  accumulateOuter(device, { side: "b", wide: dy, low: input.lora!.low, spans }, gradient.b)
  return matmulBackward(arena, dy, weight, { lora: { low: dLow, factor: a, spans }, into })
}
