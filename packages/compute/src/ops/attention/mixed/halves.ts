/**
 * WGSL that turns a head of f32 into f16, whose range is too narrow for gradients and for some activations:
 *
 *   head ≈ 2^power · halves      power = ⌊log₂ max |head|⌋ − 14
 *
 * Each head has its own power, so it keeps eleven bits whatever else is in the batch. Lane `member` of a `row` holds
 * the head's vectors `member`, `member` + 8 and so on, so that a row reads 128 bytes at a time.
 */
import { unroll } from "../../../Kernel.ts"
import { powerOfTwo } from "../shared/segments.ts"
import { type MixedShape, rowLanes, side } from "./shape.ts"

const acrossRow = (name: string, combine: (a: string, b: string) => string): string => /* wgsl */ `
  fn ${name}(values: vec4f) -> f32 {
    var all = ${combine(combine("values.x", "values.y"), combine("values.z", "values.w"))};
    ${unroll(Math.log2(rowLanes), (bit) => `all = ${combine("all", `subgroupShuffleXor(all, ${2 ** bit}u)`)};`)}
    return all;
  }`

export const halfDeclarations = /* wgsl */ `
  const SIDE = ${side}u;
  // The largest exponent of an f16 that rounding cannot carry out of range.
  const TOP = 14.0;
  // Smaller exponents count as this, so that every power and its inverse fit an f32.
  const BOTTOM = -100.0;
  ${powerOfTwo}
  ${acrossRow("rowMax", (a, b) => `max(${a}, ${b})`)}
  ${acrossRow("rowSum", (a, b) => `(${a} + ${b})`)}
  fn rowExponent(sizes: vec4f) -> f32 { return max(f32(bitcast<u32>(rowMax(sizes)) >> 23u) - 127.0, BOTTOM); }
  // To the nearest value of eleven bits. A conversion may round towards zero instead, which would shrink every sum.
  fn rounded(values: vec4f) -> vec4f {
    let leading = bitcast<vec4f>(bitcast<vec4u>(values) & vec4u(0xff800000u));
    return bitcast<vec4f>(bitcast<vec4u>(fma(leading, vec4f(0x1p-11), values)) & vec4u(0xffffe000u));
  }`

export const ownRow = `let row = lane / ${rowLanes}u; let member = lane % ${rowLanes}u;`

export interface HeadRows {
  /** A line for each of the lane's vectors, given its number and its place in the head. */
  readonly vectors: (line: (i: number, vector: string) => string) => string
  /** Declares `${name}${i}`, the lane's share of a head of the binding `name`. */
  readonly declare: (name: string) => string
  /** Starts to read a head. Its values are not waited for until `measure`. */
  readonly read: (name: string, head: string) => string
  /** Pads the head with zeros, and declares `${name}Power`. */
  readonly measure: (name: string) => string
  /** `place` gives the variable that takes a vector of the halves. */
  readonly write: (name: string, place: (vector: string) => string) => string
}

export const headRows = ({ padded, width }: MixedShape): HeadRows => {
  const vectors: HeadRows["vectors"] = (line) =>
    unroll(width / 4 / rowLanes, (i) => line(i, `(member + ${i * rowLanes}u)`))
  const inHead = (vector: string): string => (padded ? `min(${vector}, p.vectors - 1u)` : vector)
  const pad = (name: string): string =>
    vectors((i, vector) => `${name}${i} = select(vec4f(), ${name}${i}, ${vector} < p.vectors);`)
  return {
    vectors,
    declare: (name) => vectors((i) => `var ${name}${i}: vec4f;`),
    read: (name, head) => vectors((i, vector) => `${name}${i} = ${name}At(${head}, ${inHead(vector)});`),
    measure: (name) => /* wgsl */ `
      ${padded ? pad(name) : ""}
      var ${name}Sizes = vec4f();
      ${vectors((i) => `${name}Sizes = max(${name}Sizes, abs(${name}${i}));`)}
      let ${name}Power = rowExponent(${name}Sizes) - TOP;`,
    write: (name, place) =>
      vectors((i, vector) => `${place(vector)} = vec4h(rounded(${name}${i}) * powerOfTwo(-${name}Power));`)
  }
}
