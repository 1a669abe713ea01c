/**
 * An activation is a cheap function of each row, such as a norm, whose result x[m][k] is a product's input. It is a
 * description until `activate` runs it, so that one kernel can also make what the product needs of x:
 *
 *   low = s·x·Aᵀ, for LoRA, with A[ranks][k]
 *   halves = x·2ⁿ in f16, for mixed precision, where each row's n brings its largest value near the top of f16's range
 *
 * A workgroup takes a few rows and a few ranks. Its lanes share out the columns, in the same way however many those are.
 */
import type { Arena, Launch } from "../device/Device.ts"
import type { Matrices } from "../device/features.ts"
import { type Kernel, unroll, variants } from "../Kernel.ts"
import { ceilDiv, type Columns, type Tensor } from "../Tensor.ts"
import { inFours, quadElement, toHalves, vectorTerms } from "./wgsl.ts"

interface Shape {
  /** Rows are bound as vectors of four. */
  readonly aligned: boolean
  readonly lanes: number
  readonly rows: number
  readonly ranks: number
  readonly matrices: Matrices | undefined
}

/** WGSL that sees `vectorTerms`, a `row`, and its `slot` among the workgroup's ROWS. x has `p.vectors` in a row. */
interface Definition extends Omit<Kernel, "lanes" | "main"> {
  /** What the lanes do together before a row's values are asked for. */
  readonly prepare?: string
  /** Returns the row's vector `at`. */
  readonly value: string
}

export interface Activation extends Omit<Launch, "groups" | "work">, Pick<Shape, "aligned"> {
  readonly cols: number
  readonly kernel: (shape: Shape) => Kernel
  /** x, where it needs no computing. */
  readonly ready?: Tensor
}

export interface Halves {
  /** [m][k / 2], padded with zeros to whole chunks of eight values. */
  readonly values: Tensor
  /** [m][1]: 2⁻ⁿ. */
  readonly scales: Tensor
}

const storeLow = ({ ranks, rows }: Shape): string => {
  const sums = Array.from({ length: rows * ranks }, (_, n) => [Math.floor(n / ranks), n % ranks] as const)
  return unroll(ceilDiv(sums.length, 4), (quad) => {
    const own = sums.slice(4 * quad, 4 * quad + 4)
    const store = ([i, r]: readonly [number, number], c: number): string => /* wgsl */ `
      if (rank + ${r}u < p.ranks && firstRow + ${i}u < p.rows) { low[row${i} * p.ranks + rank + ${r}u] = all[${c}] * p.scale; }`
    return /* wgsl */ `{
      let all = totals(lane, vec4f(${unroll(4, (c) => (own[c] ? `sum${own[c].join("_")}` : "0.0"), ", ")}));
      if (lane == 0u) { ${own.map(store).join("")} }
    }`
  })
}

const storeHalves = (aligned: boolean, i: number): string => {
  const at = (index: string): string => `select(V(), value(${i}u, row${i}, ${index}), ${index} < p.vectors)`
  return /* wgsl */ `{
    let most = greatest(lane, ${aligned ? `max(max(most${i}.x, most${i}.y), max(most${i}.z, most${i}.w))` : `most${i}`});
    let exponent = clamp(bitcast<u32>(most) >> 23u, 60u, 200u);
    let quads = (p.vectors * WIDTH + 7u) / 8u * 2u;
    if (firstRow + ${i}u < p.rows) {
      for (var quad = lane; quad < quads; quad += LANES) {
        let values = ${aligned ? at("quad") : `vec4f(${unroll(4, (c) => at(`4u * quad + ${c}u`), ", ")})`};
        halves[row${i} * quads + quad] = bitcast<vec2u>(toHalves(values * bitcast<f32>((268u - exponent) << 23u)));
      }
      if (lane == 0u) { halfScales[row${i}] = bitcast<f32>((exponent - 14u) << 23u); }
    }
  }`
}

const kernelOf = ({ prepare = "", value, ...own }: Definition, shape: Shape): Kernel => {
  const { aligned, lanes, matrices, ranks, rows } = shape
  const element = quadElement(aligned)
  const addTerm = (i: number, r: number): string =>
    unroll(aligned ? 4 : 1, (c) => {
      const part = aligned ? `[${c}]` : ""
      return `sum${i}_${r} = fma(x${i}${part}, a${r}${part}, sum${i}_${r});`
    })
  return {
    name: ranks > 0 ? `lora project (${own.name})` : own.name,
    lanes,
    ...(matrices && { matrices }),
    params: { ...own.params, vectors: "u32", ranks: "u32", scale: "f32", stores: "u32" },
    bindings: {
      ...own.bindings,
      x: `write ${element}`,
      ...(ranks > 0 && { a: `read ${element}`, low: "write f32" }),
      ...(matrices && { halves: "write vec2u", halfScales: "write f32" })
    },
    reductions: {
      ...own.reductions,
      ...(ranks > 0 && { totals: ["vec4f", "a + b"] }),
      ...(matrices && { greatest: ["f32", "max(a, b)"] })
    },
    declarations: /* wgsl */ `
      const ROWS = ${rows}u;
      ${vectorTerms(aligned)}
      ${matrices ? toHalves : ""}
      ${own.declarations ?? ""}
      fn prepare(lane: u32, slot: u32, row: u32) { ${prepare} }
      fn value(slot: u32, row: u32, at: u32) -> V { ${value} }`,
    main: /* wgsl */ `
      let rankTiles = ${ranks > 0 ? `(p.ranks + ${ranks - 1}u) / ${ranks}u` : "1u"};
      let rank = group % rankTiles * ${ranks}u;
      let firstRow = group / rankTiles * ROWS;
      ${unroll(rows, (i) => `let row${i} = min(firstRow + ${i}u, p.rows - 1u); prepare(lane, ${i}u, row${i});`)}
      ${unroll(rows, (i) => `var most${i} = V(); ${unroll(ranks, (r) => `var sum${i}_${r} = 0.0;`)}`)}
      for (var at = lane; at < p.vectors; at += LANES) {
        ${unroll(rows, (i) => `let x${i} = value(${i}u, row${i}, at); most${i} = max(most${i}, abs(x${i}));`)}
        ${unroll(ranks, (r) => `let a${r} = a[min(rank + ${r}u, p.ranks - 1u) * p.vectors + at];`)}
        ${unroll(ranks, (r) => unroll(rows, (i) => addTerm(i, r)))}
        if (rank == 0u && p.stores == 1u) {
          ${unroll(rows, (i) => `if (firstRow + ${i}u < p.rows) { x[row${i} * p.vectors + at] = x${i}; }`)}
        }
      }
      ${storeLow(shape)}
      ${matrices ? `if (rank == 0u) { ${unroll(rows, (i) => storeHalves(aligned, i))} }` : ""}`
  }
}

/** Gives an `Activation`'s kernel for each variant of its definition. */
export const defineActivation = <Variant = undefined>(
  define: (shape: Pick<Shape, "aligned" | "lanes">, variant: Variant) => Definition
): ((variant: Variant) => Activation["kernel"]) => {
  const kernel = variants(([shape, variant]: readonly [Shape, Variant]) => kernelOf(define(shape, variant), shape))
  return (variant) => (shape) => kernel([shape, variant])
}

const unchangedKernel = defineActivation(({ aligned }) => ({
  name: "input",
  params: { first: "u32", stride: "u32" },
  bindings: { source: `read ${quadElement(aligned)}` },
  value: /* wgsl */ `return source[(row * p.stride + p.first) / WIDTH + at];`
}))(undefined)

/** Values that are there already. Of only some columns, no x is made. */
export const unchanged = ({ cols, first, of }: Columns): Activation => ({
  cols,
  aligned: inFours(cols, first, of.cols),
  kernel: unchangedKernel,
  split: { source: of },
  params: { first, stride: of.cols },
  ready: of
})

export interface Alongside {
  readonly lora?: { readonly a: Tensor; readonly scale: number; readonly low: Tensor } | undefined
  readonly halves?: Halves | undefined
}

export const rowsOf = ({ split }: Activation): number => Object.values(split)[0]!.rows

/** Room for an activation's halves, if the batch is in mixed precision. */
export const halvesFor = (arena: Arena, input: Activation): Halves | undefined =>
  arena.device.precision === "mixed"
    ? { values: arena.empty(rowsOf(input), 4 * ceilDiv(input.cols, 8)), scales: arena.empty(rowsOf(input), 1) }
    : undefined

/** Rows and ranks for a workgroup: as many as leave a card enough workgroups, since each load then serves more sums. */
const tileFor = (rows: number, ranks: number): Pick<Shape, "ranks" | "rows"> =>
  rows * ranks >= 128 * 64
    ? { rows: 4, ranks: 16 }
    : { rows: 1, ranks: rows * ranks >= 16 * 4 ? 4 : Math.min(1, ranks) }

/** Gives x, and fills whatever is asked for alongside. */
export const activate = (arena: Arena, input: Activation, { halves, lora }: Alongside = {}): Tensor => {
  const { device } = arena
  const { aligned, cols, ready } = input
  if (ready && !halves && !lora) return ready
  const x = ready ?? arena.empty(rowsOf(input), cols)
  const ranks = lora?.a.rows ?? 0
  const tile = tileFor(x.rows, ranks)
  const matrices = halves && device.features.matrices
  device.dispatch(input.kernel({ aligned, lanes: device.tuning.lanes, ...tile, matrices }), {
    split: {
      ...input.split,
      ...(!ready && { x }),
      ...(lora && { low: lora.low }),
      ...(halves && { halves: halves.values, halfScales: halves.scales })
    },
    whole: { ...input.whole, a: lora?.a },
    params: {
      ...input.params,
      vectors: aligned ? cols / 4 : cols,
      ranks,
      scale: lora?.scale ?? 0,
      stores: ready ? 0 : 1
    },
    groups: (rows) => ceilDiv(rows, tile.rows) * (lora ? ceilDiv(ranks, tile.ranks) : 1),
    work: 2 * x.rows * cols * ranks
  })
  return x
}
