/**
 * The `shared` family, for a GPU. A line is split over PARTS lanes that hold at most 16 values each, and a workgroup
 * holds LINES lines: for a 128 × 128 state, 8 parts of 16 lines. A line's vectors are dealt to its parts in turn, so
 * that lanes read one address of workgroup memory or neighbouring ones. Places past the line's end hold zeros.
 *
 * A sweep goes by blocks of BLOCK tokens, whose operands are staged in workgroup memory. A sum that the step needs
 * costs one barrier. The others leave their parts in workgroup memory, and are added when the block ends. Parts are
 * always added in the order of their lanes, so a token's place in its block never changes a result.
 */
import { unroll } from "../../Kernel.ts"
import { ceilDiv } from "../../Tensor.ts"
import { type Registers, registers } from "../wgsl.ts"
import type { DeltaHeads } from "./heads.ts"
import {
  type Axis,
  findLine,
  findToken,
  type Layout,
  type Line,
  lineDeclarations,
  lineLength,
  repeat,
  stateValue,
  type Sum,
  type Sweep,
  wholeLine
} from "./line.ts"

const mostHeld = 16
const mostLanes = 128
/** Sixteen columns are 64 adjacent bytes of a stored state. More would leave one sequence too few workgroups. */
const mostLines = 16
const mostTokens = 8
/** WebGPU's default, less what rounding each array up to 16 bytes may take. */
const workgroupBytes = 16_384 - 256
const bytes = { f32: 4, vec2f: 8, vec4f: 16 }

/** Beyond this, one token's operands overflow workgroup memory. */
export const fitsShared = ({ keySize, valueSize }: DeltaHeads): boolean => Math.max(keySize, valueSize) <= 1024

/** Even a short line has a part for each token of a block, so that no lane has many operands to fetch. */
const partCount = (heads: DeltaHeads, axis: Axis): number =>
  Math.max(mostTokens, ceilDiv(lineLength(heads, axis), mostHeld))

export const sharedLines = (heads: DeltaHeads, axis: Axis): number =>
  Math.min(mostLines, Math.floor(mostLanes / partCount(heads, axis)))

interface Tile {
  readonly parts: number
  readonly lanes: number
  readonly lines: number
  /** What one lane holds. */
  readonly held: Registers
  /** The vectors of a line, with its padding. */
  readonly span: number
}

const tileOf = (layout: Layout): Tile => {
  const { axis, heads, lines } = layout
  const { width } = wholeLine(layout)
  const parts = partCount(heads, axis)
  const vectors = ceilDiv(lineLength(heads, axis) / width, parts)
  return { parts, lanes: parts * lines, lines, held: registers(vectors * width, width), span: parts * vectors }
}

/** An operand in workgroup memory, as [BLOCK][count]. `fetch` gives a variable the token's element `i`. */
interface Stage {
  readonly name: string
  readonly type: string
  readonly count: number
  readonly tokenBytes: number
  readonly fetch: (variable: string) => string
}

const stagesOf = ({ held, lines, span }: Tile, { along, singles }: Sweep): ReadonlyArray<Stage> => [
  ...along.map(({ name, start, table }): Stage => ({
    name,
    type: "V",
    count: span,
    tokenBytes: 4 * held.width * span,
    fetch: (variable) => `if (i < LENGTH / WIDTH) { ${variable} = ${table}[${start} + i]; }`
  })),
  // LANES is a multiple of LINES, so the element that a lane fetches is that of its own line.
  ...singles.map(({ name, type, value }): Stage => ({
    name,
    type,
    count: lines,
    tokenBytes: bytes[type] * lines,
    fetch: (variable) => `${variable} = ${value};`
  }))
]

const sumsOf = ({ step }: Sweep): ReadonlyArray<Sum> => step.filter((piece) => typeof piece !== "string")

/** The sum of a line's parts, which its lanes wrote to an array of LANES. */
const addParts = ({ parts }: Tile, array: string): string =>
  unroll(parts, (part) => `${array}[${part}u * LINES + lane % LINES]`, " + ")

/** Each block's operands are fetched into registers during the block before it, which hides the wait for memory. */
const loop = (tile: Tile, block: number, sweep: Sweep): string => {
  const sums = sumsOf(sweep)
  const eachFetched = (statement: (stage: Stage, variable: string, index: string) => string): string =>
    stagesOf(tile, sweep)
      .map((stage) =>
        unroll(ceilDiv(block * stage.count, tile.lanes), (n) =>
          statement(stage, `${stage.name}Next${n}`, `(${n}u * LANES + lane)`)
        )
      )
      .join("\n")
  const fetchNext = eachFetched(
    ({ count, fetch, type }, variable, index) => /* wgsl */ `
      var ${variable} = ${type}();
      if (next + ${index} / ${count}u < min(next + BLOCK, tokens)) {
        ${findToken(sweep, `next + ${index} / ${count}u`)}
        let i = ${index} % ${count}u;
        ${fetch(variable)}
      }`
  )
  const stageNext = eachFetched(
    ({ count, name }, variable, index) => `if (${index} < BLOCK * ${count}u) { ${name}Stage[${index}] = ${variable}; }`
  )
  const token = /* wgsl */ `
    ${findToken(sweep, "done + t")}
    ${sweep.singles.map(({ name }) => `let ${name} = ${name}Stage[t * LINES + lane % LINES];`).join("\n")}`
  const leave = (sum: Sum): string => /* wgsl */ `
    ${tile.held.dot(sum.name, sum.a, sum.b)}
    pending[${sums.indexOf(sum)}][t][lane] = ${sum.name};`
  const finish = /* wgsl */ `
    if (${sweep.carries ? "leads" : "live"}) {
      for (var t = part; t < count; t += ${sweep.carries ? "1u" : "PARTS"}) {
        ${token}
        ${sums.map(({ name }, index) => `let ${name} = ${addParts(tile, `pending[${index}][t]`)};`).join("\n")}
        ${sweep.finish}
      }
    }
    workgroupBarrier();`
  return /* wgsl */ `
    for (var next = 0u; ; next += BLOCK) {
      ${fetchNext}
      if (next > 0u) {
        let done = next - BLOCK;
        let count = min(BLOCK, tokens - done);
        for (var t = 0u; t < count; t++) {
          ${token}
          ${sweep.step.map((piece) => (typeof piece === "string" ? piece : leave(piece))).join("\n")}
        }
        workgroupBarrier();
        ${sweep.finish === undefined ? "" : finish}
      }
      if (next >= tokens) { break; }
      ${stageNext}
      workgroupBarrier();
    }`
}

/** A kernel's sweeps share its workgroup memory, and a block is as many tokens as fit there. */
const workgroupMemory = (
  tile: Tile,
  sweeps: ReadonlyArray<Sweep>
): { readonly block: number; readonly declarations: string } => {
  const byName = new Map(sweeps.flatMap((sweep) => stagesOf(tile, sweep)).map((stage) => [stage.name, stage]))
  const stages = [...byName.values()]
  const sums = Math.max(...sweeps.map((sweep) => sumsOf(sweep).length))
  const partsBytes = bytes.f32 * tile.lanes
  const tokenBytes = stages.reduce((total, stage) => total + stage.tokenBytes, sums * partsBytes)
  const block = Math.min(mostTokens, Math.floor((workgroupBytes - 2 * partsBytes) / tokenBytes))
  const declarations = /* wgsl */ `
    const BLOCK = ${block}u;
    ${stages.map(({ count, name, type }) => `var<workgroup> ${name}Stage: array<${type}, ${block * count}>;`).join("\n")}
    ${sums === 0 ? "" : `var<workgroup> pending: array<array<array<f32, LANES>, BLOCK>, ${sums}>;`}

    // Two sides take turns, so that a lane may write its next part while others still read the last.
    var<workgroup> exchange: array<array<f32, LANES>, 2>;
    var<private> side = 0u;
    fn overLine(lane: u32, value: f32) -> f32 {
      side ^= 1u;
      exchange[side][lane] = value;
      workgroupBarrier();
      return ${addParts(tile, "exchange[side]")};
    }`
  return { block, declarations }
}

export const sharedLine = (layout: Layout): Line => {
  const tile = tileOf(layout)
  const { held } = tile
  const place = (at: number): string =>
    `((${Math.floor(at / held.width)}u * PARTS + part) * WIDTH + ${at % held.width}u)`
  return {
    element: held.element,
    each: (pattern) => repeat(held, pattern),
    read: ({ name }) => `${name}Stage[t * ${tile.span}u + #u * PARTS + part]`,
    total: ({ a, b, name }) => /* wgsl */ `
      ${held.dot(`${name}Here`, a, b)}
      let ${name} = overLine(lane, ${name}Here);`,
    load: (name, table, slot) =>
      held.each(
        (i) => /* wgsl */ `
          if (${place(i * held.width)} < LENGTH) {
            ${name}${i} = ${held.gather(i, (at) => stateValue(layout, table, slot, place(at)))};
          }`
      ),
    store: (name, table, slot, operator) =>
      held.scatter(
        name,
        (at, value) =>
          `if (${place(at)} < LENGTH) { ${stateValue(layout, table, slot, place(at))} ${operator} ${value}; }`
      ),
    kernel: (name, bindings, body) => {
      const sweeps = body.filter((piece) => typeof piece !== "string")
      const { block, declarations } = workgroupMemory(tile, sweeps)
      // A sweep may fetch what another of the line's lanes stored in the sweep before.
      const sweepOf = (sweep: Sweep): string =>
        (sweep === sweeps[0] ? "" : "storageBarrier();") + loop(tile, block, sweep)
      return {
        name,
        lanes: tile.lanes,
        params: {},
        bindings,
        declarations: /* wgsl */ `
          ${lineDeclarations(layout, held)}
          const LENGTH = ${lineLength(layout.heads, layout.axis)}u;
          const PARTS = ${tile.parts}u;
          ${declarations}`,
        main: /* wgsl */ `
          ${findLine}
          let part = lane / LINES;
          ${body.map((piece) => (typeof piece === "string" ? piece : sweepOf(piece))).join("\n")}`
      }
    }
  }
}
