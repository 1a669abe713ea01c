/** WGSL that several kernels share. */
import { type Element, unroll } from "../Kernel.ts"

/** Rows whose width is a multiple of four are bound as vectors. Others take a slower path, value by value. */
export const quadElement = (aligned: boolean): Element => (aligned ? "vec4f" : "f32")

/** `NAME4(start, col)`: columns col..col+3 of the row that begins at element `start`, with zeros from `width` on. */
export const quadReader = (name: string, width: string, aligned: boolean): string => /* wgsl */ `
  fn ${name}4(start: u32, col: u32) -> vec4f {
    ${
      aligned
        ? `return ${name}[${nearIndex("(start + col) / 4u")}];`
        : `let values = vec4f(${unroll(4, (c) => `${name}[start + col + ${c}u]`, ", ")});
           return select(vec4f(), values, vec4u(0u, 1u, 2u, 3u) + col < vec4u(${width}));`
    }
  }`

/** `V` is the widest element that rows can be bound as, `WIDTH` its count of values, and `sumOf` adds them up. */
export const vectorTerms = (aligned: boolean): string => /* wgsl */ `
  alias V = ${quadElement(aligned)};
  const WIDTH = ${aligned ? 4 : 1}u;
  fn sumOf(v: V) -> f32 { return ${aligned ? "(v.x + v.y) + (v.z + v.w)" : "v"}; }
  fn sigmoids(x: V) -> V { return 1.0 / (1.0 + exp(min(-x, V(80.0)))); }`

export const inFours = (...sizes: ReadonlyArray<number>): boolean => sizes.every((size) => size % 4 === 0)

export interface HeadSums {
  readonly declarations: string
  /** Adds up `term` for each `head`, over its vectors `at`, and runs `finish` with each `sum`. Every lane must reach it. */
  readonly each: (term: string, finish: string) => string
}

/** Sums over each of a row's heads, for which a workgroup's lanes are shared out. `vectors` is WGSL for a head's length. */
export const headSums = (lanes: number, heads: number, vectors: string, type: Element): HeadSums => {
  const parts = Math.max(1, Math.floor(lanes / heads))
  return {
    declarations: `var<workgroup> headParts: array<${type}, ${heads * parts}>;`,
    each: (term, finish) => /* wgsl */ `
      for (var part = lane; part < ${heads * parts}u; part += LANES) {
        let head = part / ${parts}u;
        var sum = ${type}();
        for (var at = part % ${parts}u; at < ${vectors}; at += ${parts}u) { sum += ${term}; }
        headParts[part] = sum;
      }
      workgroupBarrier();
      for (var head = lane; head < ${heads}u; head += LANES) {
        var sum = ${type}();
        for (var part = 0u; part < ${parts}u; part++) { sum += headParts[head * ${parts}u + part]; }
        ${finish}
      }
      workgroupBarrier();`
  }
}

/** A run of values as named vectors, which stay in registers where an array would not. */
export interface Registers {
  readonly element: Element
  readonly width: number
  /** `V` is the element, and `WIDTH` its count of values. */
  readonly declarations: string
  readonly each: (line: (i: number) => string) => string
  /** Declares `name` as the inner product of two expressions, in which # stands for a vector's number. */
  readonly dot: (name: string, a: string, b: string) => string
  /** Vector i, from an expression for each value. */
  readonly gather: (i: number, value: (at: number) => string) => string
  /** A statement for each value of the vectors with this name. */
  readonly scatter: (name: string, statement: (at: number, value: string) => string) => string
}

/** The vectors are the widest that divide both `size` and the `stride` at which such runs are stored. */
export const registers = (size: number, stride = size): Registers => {
  const width = [4, 2, 1].find((width) => size % width === 0 && stride % width === 0)!
  const element = width === 4 ? "vec4f" : width === 2 ? "vec2f" : "f32"
  const count = size / width
  return {
    element,
    width,
    declarations: `alias V = ${element}; const WIDTH = ${width}u;`,
    each: (line) => unroll(count, line),
    dot: (name, a, b) => /* wgsl */ `
      var ${name}Parts = V();
      ${unroll(count, (i) => `${name}Parts = fma(${a}, ${b}, ${name}Parts);`.replaceAll("#", String(i)))}
      let ${name} = ${width === 1 ? `${name}Parts` : `dot(${name}Parts, V(1.0))`};`,
    gather: (i, value) => `V(${unroll(width, (c) => value(i * width + c), ", ")})`,
    scatter: (name, statement) =>
      unroll(size, (at) => statement(at, width === 1 ? name + at : `${name}${Math.floor(at / width)}[${at % width}]`))
  }
}

/**
 * An index of vectors of `width` values, which must lie in a binding's first GiB. The mask then changes nothing, but it
 * tells a software driver's compiler that the address is not negative, which halves its bounds checks.
 */
export const nearIndex = (index: string, width = 4): string => `((${index}) & ${2 ** 28 / width - 1}u)`

/**
 * A branch that is always taken, and keeps its work together. Left alone, LLVM loads everything first and spills it.
 * Each in a kernel needs its own `number`.
 */
export const fenced = (number: number, body: string): string => `if (p.groups != ${2 ** 31 + number}u) {\n${body}\n}`

/** WGSL leaves an overflowing `exp` undefined. */
export const sigmoid = /* wgsl */ `fn sigmoid(x: f32) -> f32 { return 1.0 / (1.0 + exp(min(-x, 80.0))); }`

/** Rounds to the nearest f16 by itself, because a driver may cut the bits off instead. */
export const toHalves = /* wgsl */ `
  fn toHalves(values: vec4f) -> vec4<f16> {
    return vec4<f16>(bitcast<vec4f>((bitcast<vec4u>(values) + 0x1000u) & vec4u(0xffffe000u)));
  }`

/** Stands for −∞, which WGSL may assume never occurs. */
export const lowest = "-3e38"

/** Counter-based random bits: `fold` words into a key, and each key gives 32 bits. */
export const hashing = /* wgsl */ `
  fn scramble(value: u32) -> u32 {
    var x = value;
    x = (x ^ (x >> 16u)) * 0x7feb352du;
    x = (x ^ (x >> 15u)) * 0x846ca68bu;
    return x ^ (x >> 16u);
  }
  fn fold(key: vec2u, word: u32) -> vec2u {
    let a = scramble(key.x + word + 0x9e3779b9u);
    return vec2u(scramble(key.y ^ a), a);
  }`
