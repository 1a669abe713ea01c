/**
 * WGSL for a lane that owns a few heads in registers, while its workgroup walks other heads together. Head n of `name`
 * is the vectors `${name}${n}_${i}`. A software driver's bounds check costs more than the arithmetic on a value, so
 * each value that is loaded serves every head that a lane owns.
 */
import type { AttentionTile } from "../../device/tuning.ts"
import { type Element, unroll } from "../../Kernel.ts"
import { sharing } from "../textureReads.ts"
import { fenced, nearIndex, registers } from "../wgsl.ts"
import type { Windowed } from "./family.ts"

export interface Shape extends AttentionTile, Windowed {
  readonly size: number
  /** Heads that are visited in one turn of the loop. A sum is loaded and stored once for all of them. */
  readonly visits: number
  /** The visited heads come from copies in textures. */
  readonly textured: boolean
}

type Each = (line: (index: number) => string) => string
type ByName<A> = Readonly<Record<string, A>>

export interface OwnHeads {
  readonly element: Element
  /** `V` is the element, and `HEAD` how many make a head. */
  readonly declarations: string
  readonly owned: Each
  readonly visited: Each
  /** A line for each own head n and visited head u, which get their values as `${name}${n}x${u}`. */
  readonly pairs: (line: (pair: string, n: number, u: number) => string) => string
  /** Declares heads of zeros. */
  readonly declare: (...names: ReadonlyArray<string>) => string
  /** Chooses, by their numbers, the heads of `sources` that `dots` and `accumulate` read. */
  readonly visit: (head: (u: number) => string, ...sources: ReadonlyArray<string>) => string
  /** Each pair's `name` becomes the inner product of its own head with its visited head of `source`. */
  readonly dots: (name: string, own: string, source: string) => string
  /** Own head n of `sum` is scaled by `${keep}${n}`, and gains each visited head of `source` times its pair's `weight`. */
  readonly accumulate: (sum: string, weight: string, source: string, keep?: string) => string
  /** Loads own heads from the bindings of their names, each times a factor. `locate` sets `at` for own head `n`. */
  readonly fill: (locate: string, factors: ByName<string>) => string
  /** Stores own heads. Each sink gives the assignment for a value, and `locate` also sets `live`. */
  readonly drain: (locate: string, sinks: ByName<(value: string) => string>) => string
}

/** Vectors that are moved in one turn of a loop. Unrolling them all would take LLVM minutes. */
const burst = 4
/** Inner products that are summed side by side, so that they stay in a CPU's registers. */
const sideBySide = 8
/** Vectors of a visited head that are loaded together from a buffer. */
const block = 2

const byName = <A>(record: ByName<A>, line: (name: string, value: A) => string): string =>
  Object.entries(record)
    .map(([name, value]) => line(name, value))
    .join("\n")

/** The kernel must declare `ownCount`, how many heads its lanes own at most. */
export const ownHeads = ({ lanes, size, textured, tile, visits }: Shape): OwnHeads => {
  const { declarations, each: vectors, element, width } = registers(size)
  const { fetched, fetchRun } = sharing(lanes)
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

  const visited: Each = (line) => unroll(visits, line)
  const pairs: OwnHeads["pairs"] = (line) => visited((u) => owned((n) => line(`${n}x${u}`, n, u)))
  const component = (at: number): string => `_${Math.floor(at / width)}${width === 1 ? "" : `[${at % width}]`}`

  let branches = 0
  /** A line for each place in a head, with that value of `some` visited heads as `value${u}`, in fenced blocks. */
  const overValues = (source: string, some: Each, textureBlock: number, line: (at: string) => string): string => {
    const place = (at: number): string => /* wgsl */ `{
      ${some((u) => `let value${u} = ${textured ? fetched(`${source}${u}`, at) : `loaded${u}${component(at)}`};`)}
      ${line(component(at))}
    }`
    const load = (u: number, i: number): string => `let loaded${u}_${i} = ${source}[visitedAt${u} + ${i}u];`
    return inRuns(textured ? textureBlock : block, (each) =>
      fenced(
        branches++,
        (textured ? "" : some((u) => each((i) => load(u, i)))) + each((i) => unroll(width, (c) => place(i * width + c)))
      )
    )
  }

  const together = Math.max(1, Math.floor((sideBySide * lanes) / tile))
  const dots: OwnHeads["dots"] = (name, own, source) =>
    pairs((pair) => `var ${name}${pair} = 0.0;`) +
    unroll(Math.ceil(visits / together), (batch) => {
      const some: Each = (line) =>
        unroll(Math.min(together, visits - batch * together), (u) => line(batch * together + u))
      return overValues(source, some, count, (at) =>
        owned((n) => some((u) => `${name}${n}x${u} = fma(${own}${n}${at}, value${u}, ${name}${n}x${u});`))
      )
    })

  return {
    element,
    declarations: `${declarations} const HEAD = ${count}u;`,
    owned,
    visited,
    pairs,
    declare: (...names) => names.map((name) => owned((n) => vectors((i) => `var ${name}${n}_${i} = V();`))).join("\n"),
    visit: (head, ...sources) =>
      visited(
        (u) => /* wgsl */ `
          let visitedAt${u} = ${nearIndex(`(${head(u)}) * HEAD`, width)};
          ${textured ? sources.map((source) => fetchRun(`${source}${u}`, source, `visitedAt${u}`, size)).join("") : ""}`
      ),
    dots,
    accumulate: (sum, weight, source, keep) =>
      overValues(source, visited, Math.ceil((4 * lanes) / tile), (at) =>
        owned((n) => {
          const own = `${sum}${n}${at}`
          const kept = keep ? `${own} *= ${keep}${n};` : ""
          return kept + visited((u) => `${own} = fma(${weight}${n}x${u}, value${u}, ${own});`)
        })
      ),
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
