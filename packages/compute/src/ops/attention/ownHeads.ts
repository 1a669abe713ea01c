/**
 * WGSL for a lane that owns a few heads in registers, while its workgroup walks other heads together. Head n of `name`
 * is the vectors `${name}${n}_${i}`. A software driver's bounds check costs more than the arithmetic on a value, so
 * each value that is loaded serves every head that a lane owns.
 */
import type { AttentionTile } from "../../device/tuning.ts"
import { type Element, unroll } from "../../Kernel.ts"
import { nearIndex, registers } from "../wgsl.ts"

export interface Shape extends AttentionTile {
  readonly size: number
}

type Each = (line: (index: number) => string) => string
type ByName<A> = Readonly<Record<string, A>>

export interface OwnHeads {
  readonly element: Element
  /** `V` is the element, and `HEAD` how many make a head. */
  readonly declarations: string
  readonly owned: Each
  readonly vectors: Each
  /** Declares heads of zeros. */
  readonly declare: (...names: ReadonlyArray<string>) => string
  /** Chooses, by its number, the head that `dots` and `accumulate` read. */
  readonly visit: (head: string) => string
  /** `${name}${n}` becomes the inner product of own head n with the visited head of `source`. */
  readonly dots: (name: string, own: string, source: string) => string
  /** Own head n of `sum` gains the visited head of `source`, times `${weight}${n}`. */
  readonly accumulate: (sum: string, weight: string, source: string) => string
  /** Loads own heads from the bindings of their names, each times a factor. `locate` sets `at` for own head `n`. */
  readonly fill: (locate: string, factors: ByName<string>) => string
  /** Stores own heads. Each sink gives the assignment for a value, and `locate` also sets `live`. */
  readonly drain: (locate: string, sinks: ByName<(value: string) => string>) => string
}

/** Vectors that are moved in one turn of a loop. Unrolling them all would take LLVM minutes. */
const burst = 4
/** Vectors of the visited head that are loaded together. */
const block = 2

const byName = <A>(record: ByName<A>, line: (name: string, value: A) => string): string =>
  Object.entries(record)
    .map(([name, value]) => line(name, value))
    .join("\n")

/** The kernel must declare `ownCount`, how many heads its lanes own at most, and have `keyHeads` as a parameter. */
export const ownHeads = ({ lanes, size, tile }: Shape): OwnHeads => {
  const { declarations, each: vectors, element, width } = registers(size)
  const count = size / width
  const owned: Each = (line) => unroll(tile / lanes, line)
  const inRuns = (length: number, run: (each: Each, index: number) => string): string =>
    unroll(Math.ceil(count / length), (index) =>
      run((line) => unroll(Math.min(length, count - index * length), (i) => line(index * length + i)), index)
    )

  const bursts = Math.ceil(count / burst)
  const inBurst: Each = (line) => unroll(Math.min(burst, count), line)
  const inTurns = (before: string, move: (n: number, i: number) => string, after: string): string => /* wgsl */ `
    for (var turn = 0u; turn < ownCount * ${bursts}u; turn++) {
      let n = turn / ${bursts}u;
      let first = turn % ${bursts}u * ${burst}u;
      ${before}
      ${owned((n) => inRuns(burst, (each, b) => `if (turn == ${n * bursts + b}u) { ${each((i) => move(n, i))} }`))}
      ${after}
    }`

  let branches = 0
  /** Each block has a branch of its own, always taken. Without them LLVM loads everything first, and spills it. */
  const overValues = (source: string, line: (n: number, at: string) => string): string =>
    inRuns(
      block,
      (each) => /* wgsl */ `
        if (p.keyHeads != ${2 ** 31 + branches++}u) {
          ${each((i) => `let visited_${i} = ${source}[visitedAt + ${i}u];`)}
          ${each((i) => unroll(width, (c) => owned((n) => line(n, `_${i}[${c}]`))))}
        }`
    )

  return {
    element,
    declarations: `${declarations} const HEAD = ${count}u;`,
    owned,
    vectors,
    declare: (...names) => names.map((name) => owned((n) => vectors((i) => `var ${name}${n}_${i} = V();`))).join("\n"),
    visit: (head) => `let visitedAt = ${nearIndex(`(${head}) * HEAD`, width)};`,
    dots: (name, own, source) =>
      owned((n) => `var ${name}${n} = 0.0;`) +
      overValues(source, (n, at) => `${name}${n} = fma(${own}${n}${at}, visited${at}, ${name}${n});`),
    accumulate: (sum, weight, source) =>
      overValues(source, (n, at) => `${sum}${n}${at} = fma(${weight}${n}, visited${at}, ${sum}${n}${at});`),
    fill: (locate, factors) =>
      inTurns(
        locate +
          byName(factors, (name, factor) =>
            inBurst((i) => `let ${name}Moved${i} = ${name}[at + min(first + ${i}u, HEAD - 1u)] * ${factor};`)
          ),
        (n, i) => byName(factors, (name) => `${name}${n}_${i} = ${name}Moved${i % burst};`),
        ""
      ),
    drain: (locate, sinks) =>
      inTurns(
        locate + byName(sinks, (name) => inBurst((i) => `var ${name}Moved${i} = V();`)),
        (n, i) => byName(sinks, (name) => `${name}Moved${i % burst} = ${name}${n}_${i};`),
        inBurst(
          (i) => /* wgsl */ `
            if (live && first + ${i}u < HEAD) {
              ${byName(sinks, (name, assign) => `${name}[at + first + ${i}u] ${assign(`${name}Moved${i}`)};`)}
            }`
        )
      )
  }
}
