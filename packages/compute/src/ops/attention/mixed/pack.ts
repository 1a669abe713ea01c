/**
 * Turns the backward pass's operands into f16 once, so that its kernels load matrices straight from a buffer. Queries
 * are packed with do, and keys with their values, in the order in which the layout counts them.
 *
 *   halves   [keyValues][2][d / 16][count][16]      a matrix is one run of memory, from whichever head it starts
 *   facts    [keyValues][count][4]                  the two heads' scales, and then
 *                                                   for a query, its log-sum and δ = o·do
 *                                                   for a key, the first row that sees it and one past the last
 *
 * `count` leaves room for a block that starts at the last head. That head fills the room, so all of it is finite.
 */
import type { Arena } from "../../../device/Device.ts"
import { type Binding, type Kernel, variants } from "../../../Kernel.ts"
import { ceilDiv, reshape, type Tensor } from "../../../Tensor.ts"
import type { Heads } from "../types.ts"
import { headBindings, sizeParams, sizesOf } from "../shared/heads.ts"
import { halfDeclarations, headRows, ownRow } from "./halves.ts"
import type { Operand } from "./panel.ts"
import { lanes, type MixedShape, side } from "./shape.ts"

export interface Packed {
  readonly halves: Tensor
  readonly facts: Tensor
  readonly count: number
}

/** The first or the second heads of `keyHead`, in the binding `array`. */
export const packedOperand = ({ width }: MixedShape, array: string, count: string, second: 0 | 1): Operand => ({
  array,
  stride: "4u",
  at: (row, col) =>
    `(((2u * keyHead + ${second}u) * ${width / 16}u + (${col}) / 16u) * ${count} + ${row}) * 4u + (${col}) % 16u / 4u`
})

interface Source {
  readonly name: string
  readonly pair: readonly [string, string]
  readonly bindings: Readonly<Record<string, Binding>>
  readonly declarations: string
  /** The number of the head that `own` counts. */
  readonly head: string
  /** Declares `rest`, the last two facts. */
  readonly rest: string
}

const packKernel = (shape: MixedShape, { bindings, declarations, head, name, pair, rest }: Source): Kernel => {
  const { declare, measure, read, write } = headRows(shape)
  const pack = (second: 0 | 1): string => {
    const [source, { at }] = [pair[second], packedOperand(shape, "halves", "p.count", second)]
    return /* wgsl */ `
      ${declare(source)} ${read(source, "head")} ${measure(source)}
      ${write(source, (vector) => `halves[${at("place", `4u * ${vector}`)}]`)}`
  }
  return {
    name: `attention backward (pack ${name})`,
    lanes,
    matrices: shape.matrices,
    params: { ...sizeParams, count: "u32", last: "u32" },
    bindings: { ...bindings, halves: "write vec4h", facts: "write vec4f" },
    declarations: `${declarations} ${halfDeclarations}`,
    main: /* wgsl */ `
      ${ownRow}
      let keyHead = group % p.keyHeads;
      let place = group / p.keyHeads * SIDE + row;
      let own = min(place, p.last);
      let head = ${head};
      ${pack(0)}
      ${pack(1)}
      ${rest}
      if (member == 0u) {
        facts[keyHead * p.count + place] = vec4f(powerOfTwo(${pair[0]}Power), powerOfTwo(${pair[1]}Power), rest);
      }`
  }
}

export const packQueries = variants((shape: MixedShape) => {
  const { bindings, declarations } = headBindings(shape.aligned, { q: "read", dO: "read", o: "read" })
  const { declare, read, vectors } = headRows(shape)
  return packKernel(shape, {
    name: "queries",
    pair: ["q", "dO"],
    bindings: { ...bindings, logSums: "read f32" },
    declarations,
    head: "headOf(own, keyHead)",
    rest: /* wgsl */ `
      ${declare("o")} ${read("o", "head")}
      // With do as the products have it, since do·v − δ often nearly cancels.
      var delta = vec4f();
      ${vectors((i) => `delta = fma(o${i}, rounded(dO${i}), delta);`)}
      let rest = vec2f(logSums[head], rowSum(delta));`
  })
})

export const packKeys = variants((shape: MixedShape) => {
  const { bindings, declarations } = headBindings(shape.aligned, { k: "read", v: "read" })
  return packKernel(shape, {
    name: "keys",
    pair: ["k", "v"],
    bindings: { ...bindings, keys: "read vec4u" },
    declarations,
    head: "keys[own].z * p.keyHeads + keyHead",
    rest: "let rest = vec2f(keys[own].xy);"
  })
})

/** `length` is the number of queries, or of keys, that each key head has. */
export const pack = (
  arena: Arena,
  kernel: Kernel,
  heads: Heads,
  { length, width }: { readonly length: number; readonly width: number },
  sources: Readonly<Record<string, Tensor>>
): Packed => {
  const count = (ceilDiv(length, side) + 1) * side
  const halves = arena.empty(heads.keyValues * count, width)
  const facts = arena.empty(heads.keyValues * count, 4)
  arena.device.dispatch(kernel, {
    // As one row, since the layout cannot be cut into windows.
    split: { facts: reshape(facts, 4 * facts.rows) },
    whole: { ...sources, halves },
    params: { ...sizesOf(heads), count, last: length - 1 },
    groups: () => facts.rows / side
  })
  return { halves, facts, count }
}
