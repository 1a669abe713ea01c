/** WGSL that every matmul kernel shares. A lane owns the eight columns from `col`, as the sums `left` and `right`. */
import { type Kernel, unroll } from "../../Kernel.ts"
import { eightRows, weightParamTypes } from "../../Weight.ts"
import { spanParamTypes, spanTerms } from "../lora/spans.ts"
import type { Operands } from "./loop.ts"

export const matmulParams: Kernel["params"] = {
  ...weightParamTypes,
  ...spanParamTypes,
  // A part of W covers `inputs` columns of the input from `inputFirst`, and likewise of the output.
  inputs: "u32",
  inputFirst: "u32",
  inputStride: "u32",
  outputs: "u32",
  outputFirst: "u32",
  outputStride: "u32",
  // Of one span, and of all of them.
  rank: "u32",
  ranks: "u32",
  hasBias: "u32",
  hasPlus: "u32",
  accumulate: "u32"
}

export const kernelName = (forward: boolean): string => (forward ? "matmul" : "matmul backward")

export const pick = (chunk: string, index: number): string => `${chunk}.${index < 4 ? "low" : "high"}[${index % 4}]`

/** Row i's eight sums grow by `a` times the eight values in `left` and `right`. */
export const multiplyAdd = (i: number, a: string, left: string, right: string): string =>
  `left${i} = fma(vec4f(${a}), ${left}, left${i}); right${i} = fma(vec4f(${a}), ${right}, right${i});`

/** Loads, as `name`, the weights of the lane's columns for the eight inputs from `k`. */
export const loadBlock = (name: string, { dtype, forward }: Pick<Operands, "dtype" | "forward">, k: string): string =>
  forward ? eightRows(dtype, name, "col", `${k} / 8u`) : eightRows(dtype, name, k, "col / 8u")

/** Adds the term of a block's input `k`, whose value is `a`, to row i. */
export const blockTerm = (name: string, forward: boolean, i: number, k: number, a: string): string => {
  const half = (first: number): string =>
    `vec4f(${unroll(4, (c) => (forward ? pick(`${name}${first + c}`, k) : pick(`${name}${k}`, first + c)), ", ")})`
  return multiplyAdd(i, a, half(0), half(4))
}

const ownColumns = (value: (col: string) => string): string =>
  `Chunk(${unroll(2, (half) => `vec4f(${unroll(4, (c) => value(`(p.outputFirst + col + ${4 * half + c}u)`), ", ")})`, ", ")})`

/** Declares `initial`. */
export const loadBias = /* wgsl */ `
  var initial = Chunk();
  if (p.hasBias == 1u) { initial = ${ownColumns((col) => `bias[${col}]`)}; }`

/**
 * `factorChunk(col, r)` is the lane's columns of LoRA's factor for one of all the ranks, and `ranksOf` says which of
 * those reach a workgroup's columns. Going forward, a column outside the rank's span has 0.
 */
export const factorTerms = (forward: boolean): string =>
  forward
    ? /* wgsl */ `
      ${spanTerms}
      fn factorAt(span: Span, col: u32, r: u32) -> f32 {
        return select(0.0, factor[(span.base + col - span.first) * p.rank + r], col - span.first < span.cols);
      }
      fn factorChunk(col: u32, r: u32) -> Chunk {
        let span = spanAt(r / p.rank);
        let own = r % p.rank;
        return ${ownColumns((col) => `factorAt(span, ${col}, own)`)};
      }
      fn ranksOf(firstCol: u32, cols: u32) -> vec2u {
        let first = p.outputFirst + firstCol;
        let end = p.outputFirst + min(firstCol + cols, p.outputs);
        var spans = vec2u();
        for (var n = 0u; n < p.spans; n++) {
          let span = spanAt(n);
          spans += vec2u(u32(span.first + span.cols <= first), u32(span.first < end));
        }
        return spans * p.rank;
      }`
    : /* wgsl */ `
      fn factorChunk(col: u32, r: u32) -> Chunk { return ${ownColumns((col) => `factor[r * p.outputs + ${col}]`)}; }
      fn ranksOf(firstCol: u32, cols: u32) -> vec2u { return vec2u(0u, p.ranks); }`
