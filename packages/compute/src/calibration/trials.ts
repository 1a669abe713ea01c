/** The problem on which the variants of each operation are compared: a forward and a backward pass, and decoding. */
import { Array as Arr, Record } from "effect"
import type { Arena } from "../device/Device.ts"
import { attention, attentionBackward } from "../ops/attention/attention.ts"
import { attentionLayout, viewerTiles } from "../ops/attention/layout.ts"
import type { Heads } from "../ops/attention/types.ts"
import { type DeltaHeads, qkvWidth } from "../ops/delta/heads.ts"
import { deltaInputs, deltaInputsBackward } from "../ops/delta/inputs.ts"
import { deltaRule, deltaRuleBackward } from "../ops/delta/rule.ts"
import { matmul, matmulBackward } from "../ops/matmul/matmul.ts"
import { scanLayout } from "../ops/scan.ts"
import { ceilDiv, columns, sliceRows, type Tensor } from "../Tensor.ts"
import { scrambledValue, scrambledWeight } from "../timing.ts"
import type { Operation } from "./candidates.ts"
import { attentionReference, deltaReference, type Expected, productReference } from "./references.ts"

export interface Sizes {
  /** Both passes sum over `inputs`, and give [rows][outputs]. */
  readonly matmul: { readonly rows: number; readonly inputs: number; readonly outputs: number }
  readonly attention: { readonly rows: number; readonly heads: Heads }
  readonly delta: { readonly runs: number; readonly runRows: number; readonly heads: DeltaHeads }
}

/** Each fills a card, and is short enough for a weak one that spills registers. */
export const gpuSizes: Sizes = {
  matmul: { rows: 1024, inputs: 1024, outputs: 2048 },
  attention: { rows: 512, heads: { queries: 16, keyValues: 4, size: 128 } },
  delta: { runs: 4, runRows: 64, heads: { keys: 16, values: 16, keySize: 128, valueSize: 128 } }
}

export const softwareSizes: Sizes = { ...gpuSizes, matmul: { rows: 128, inputs: 1024, outputs: 1024 } }

export interface Problem {
  /** Records the work once, and gives its results. */
  readonly pass: (arena: Arena) => ReadonlyArray<Tensor>
  /** For each of them. */
  readonly expected: () => ReadonlyArray<Expected>
}

export interface Trial {
  /** How far a variant's result may be from the default's, as a share of the largest value. */
  readonly tolerance: number
  /** Makes the same operands on every call. They last until the device is destroyed. */
  readonly prepare: (operands: Arena, sizes: Sizes) => Problem
}

/** Tensors of the given rows and columns with values in ±1, on the device and on the host. */
const randomOperands = <Name extends string>(
  arena: Arena,
  shapes: Readonly<Record<Name, readonly [number, number]>>
): { readonly host: Record<Name, Float64Array>; readonly tensors: Record<Name, Tensor> } => {
  let state = 1
  const next = (): number => ((state = (Math.imul(state, 1_664_525) + 1_013_904_223) | 0) >> 8) / 2 ** 23
  const host = Record.map(shapes, ([rows, cols]) => new Float64Array(rows * cols).map(next))
  return { host, tensors: Record.map(shapes, ([, cols], name) => arena.upload(new Float32Array(host[name]), cols)) }
}

/** A step decodes a round of this many rows for about every 32 rows that it trains on, and so does a trial. */
const decodedRows = 8
const inRounds = <A>(trainedRows: number, round: () => A): A => Arr.makeBy(ceilDiv(trainedRows, 32), round)[0]

const matmulProblem: Trial["prepare"] = (operands, { matmul: sizes }) => {
  const { inputs, outputs, rows } = sizes
  const { host, tensors } = randomOperands(operands, { x: [rows, inputs] })
  const forward = scrambledWeight(operands.device, outputs, inputs)
  const backward = scrambledWeight(operands.device, inputs, outputs)
  const few = sliceRows(tensors.x, 0, decodedRows)
  const forwardValue = (output: number, input: number): number => scrambledValue(output * inputs + input)
  return {
    pass: (arena) => [
      matmul(arena, tensors.x, forward),
      matmulBackward(arena, tensors.x, backward),
      inRounds(rows, () => matmul(arena, few, forward))
    ],
    expected: () => [
      productReference(host.x, forwardValue, sizes),
      productReference(host.x, (output, input) => scrambledValue(input * outputs + output), sizes),
      productReference(host.x, forwardValue, { ...sizes, rows: few.rows })
    ]
  }
}

const attentionProblem: Trial["prepare"] = (operands, { attention: { heads, rows } }) => {
  const path = Arr.range(0, rows - 1)
  const layout = attentionLayout(operands, heads, [{ path, rows }])
  const decoding = attentionLayout(operands, heads, Arr.replicate({ path, rows: 1 }, decodedRows))
  const viewers = viewerTiles(operands, layout)
  const [wide, narrow] = [[rows, heads.queries * heads.size] as const, [rows, heads.keyValues * heads.size] as const]
  const { host, tensors } = randomOperands(operands, { q: wide, k: narrow, v: narrow, dO: wide })
  const { dO, k, q, v } = tensors
  const skipped = (rows - decodedRows) * q.cols
  const lastQueries = operands.upload(new Float32Array(host.q.subarray(skipped)), q.cols)
  return {
    pass: (arena) => {
      const attended = attention(arena, layout, q, k, v)
      const { dK, dQ, dV } = attentionBackward(arena, layout, viewers, attended, dO)
      return [attended.o, dQ, dK, dV, inRounds(rows, () => attention(arena, decoding, lastQueries, k, v).o)]
    },
    expected: () => {
      const { dK, dQ, dV, o } = attentionReference(heads, host)
      return [o, dQ, dK, dV, new Map(Array.from(o, ([place, value]) => [place - skipped, value]))]
    }
  }
}

/** From and to the layer's projections, since only there must the families' gradients have one form. */
const deltaProblem: Trial["prepare"] = (operands, { delta: { heads, runRows, runs } }) => {
  const rows = runs * runRows
  const scanOf = (count: number, length: number): ReturnType<typeof scanLayout> =>
    scanLayout(
      operands,
      Arr.makeBy(count, (run) => ({ first: run * length, rows: length, from: undefined, to: run })),
      true
    )
  const [scan, decoding] = [scanOf(runs, runRows), scanOf(decodedRows, 1)]
  const { host, tensors } = randomOperands(operands, {
    x: [rows, qkvWidth(heads)],
    ab: [rows, 2 * heads.values],
    logRate: [1, heads.values],
    bias: [1, heads.values],
    dO: [rows, heads.values * heads.valueSize]
  })
  const projections = { ...tensors, ab: columns(tensors.ab) }
  const inputs = deltaInputs(operands, heads, projections)
  const few = Record.map(inputs, (tensor) => sliceRows(tensor, 0, decodedRows))
  const stateCols = heads.values * heads.keySize * heads.valueSize
  const decodedStates = operands.empty(decodedRows, stateCols)
  return {
    pass: (arena) => {
      const states = arena.empty(runs, stateCols)
      const saved = deltaRule(arena, heads, scan, { ...inputs, states })
      const inner = deltaRuleBackward(arena, heads, scan, saved, tensors.dO, arena.zeros(runs, stateCols))
      const dAb = arena.empty(rows, tensors.ab.cols)
      const dx = deltaInputsBackward(arena, heads, projections, saved.gates, inner, dAb)
      return [
        saved.o,
        dx,
        dAb,
        inRounds(rows, () => deltaRule(arena, heads, decoding, { ...few, states: decodedStates }).o),
        states
      ]
    },
    expected: () => {
      const { dAb, dx, o } = deltaReference(heads, runRows, host)
      // The first token is the same in both scans. The states are only compared between variants.
      return [o, dx, dAb, new Map([...o].filter(([place]) => place < tensors.dO.cols)), new Map()]
    }
  }
}

export const trials: Readonly<Record<Operation, Trial>> = {
  // Every tile adds in the same order.
  matmul: { tolerance: 0, prepare: matmulProblem },
  attention: { tolerance: 1e-3, prepare: attentionProblem },
  delta: { tolerance: 1e-3, prepare: deltaProblem }
}

/** Everything that `mixed` precision changes. */
export const precisionTrial: Trial = {
  tolerance: 1e-2,
  prepare: (operands, sizes) => {
    const problems = [matmulProblem(operands, sizes), attentionProblem(operands, sizes)]
    return {
      pass: (arena) => problems.flatMap(({ pass }) => pass(arena)),
      expected: () => problems.flatMap(({ expected }) => expected())
    }
  }
}
