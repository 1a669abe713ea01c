/**
 * Projections that share an input are one product, whose adapted columns come in spans. Their factors are stacked: A is
 * [spans · rank][k], and B is [all the spans' columns][rank]. Span i owns ranks i · rank to (i + 1) · rank of `low`.
 */
import { unroll } from "../../Kernel.ts"

export interface Span {
  readonly first: number
  readonly cols: number
}

export const mostSpans = 4

const fields = ["first", "cols", "base"] as const

const names = Array.from({ length: mostSpans }, (_, n) => fields.map((field) => `${field}${n}`))

export const spanParamTypes: Readonly<Record<string, "u32">> = Object.fromEntries(
  ["spans", ...names.flat()].map((name) => [name, "u32"])
)

/** A parameter that is left out is 0. */
export const spanParams = (spans: ReadonlyArray<Span>): Readonly<Record<string, number>> => {
  const params: Record<string, number> = { spans: spans.length }
  let base = 0
  spans.forEach(({ cols, first }, n) => {
    ;[first, cols, base].forEach((value, field) => (params[names[n]![field]!] = value))
    base += cols
  })
  return params
}

/** `base` is the span's first row of B. */
export const spanTerms = /* wgsl */ `
  struct Span { first: u32, cols: u32, base: u32 }
  fn spanAt(n: u32) -> Span {
    return Span(${fields.map((field) => `vec4u(${unroll(mostSpans, (n) => `p.${field}${n}`, ", ")})[n]`).join(", ")});
  }`
