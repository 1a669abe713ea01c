/** The problem on which the variants of each operation are compared: a forward and a backward pass. */
import { Array as Arr } from "effect"
import type { Arena } from "../device/Arena.ts"
import { attention, attentionBackward } from "../ops/attention/attention.ts"
import { attentionLayout, type Heads, viewerTiles } from "../ops/attention/layout.ts"
import { type DeltaHeads, qkvWidth } from "../ops/delta/heads.ts"
import { deltaInputs, deltaInputsBackward } from "../ops/delta/inputs.ts"
import { deltaRule, deltaRuleBackward } from "../ops/delta/rule.ts"
import { matmul, matmulBackward } from "../ops/matmul/matmul.ts"
import { scanLayout } from "../ops/scan.ts"
import { fillUniform } from "../ops/uniform.ts"
import { columns, type Tensor } from "../Tensor.ts"
import { scrambledWeight } from "../timing.ts"
import type { Operation } from "./candidates.ts"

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

/** Records the work once, and gives its results. */
export type Pass = (arena: Arena) => ReadonlyArray<Tensor>

export interface Trial {
  /** How far a variant's result may be from the default's, as a share of the largest value. */
  readonly tolerance: number
  /** Makes the same operands on every call. They last until the device is destroyed. */
  readonly prepare: (operands: Arena, sizes: Sizes) => Pass
}

const uniform = (arena: Arena, rows: number, cols: number, stream: number): Tensor => {
  const tensor = arena.empty(rows, cols)
  fillUniform(arena.device, tensor, 1, 0, stream)
  return tensor
}

const matmulPass: Trial["prepare"] = (operands, { matmul: { inputs, outputs, rows } }) => {
  const x = uniform(operands, rows, inputs, 0)
  const forward = scrambledWeight(operands.device, outputs, inputs)
  const backward = scrambledWeight(operands.device, inputs, outputs)
  return (arena) => [matmul(arena, x, forward), matmulBackward(arena, x, backward)]
}

const attentionPass: Trial["prepare"] = (operands, { attention: { heads, rows } }) => {
  const layout = attentionLayout(operands, heads, [{ path: Arr.range(0, rows - 1), rows }])
  const viewers = viewerTiles(operands, layout)
  const q = uniform(operands, rows, heads.queries * heads.size, 0)
  const k = uniform(operands, rows, heads.keyValues * heads.size, 1)
  const v = uniform(operands, rows, k.cols, 2)
  const dO = uniform(operands, rows, q.cols, 3)
  return (arena) => {
    const attended = attention(arena, layout, q, k, v)
    const { dK, dQ, dV } = attentionBackward(arena, layout, viewers, attended, dO)
    return [attended.o, dQ, dK, dV]
  }
}

/** From and to the layer's projections, since only there must the families' gradients have one form. */
const deltaPass: Trial["prepare"] = (operands, { delta: { heads, runRows, runs } }) => {
  const rows = runs * runRows
  const scan = scanLayout(
    operands,
    Arr.makeBy(runs, (run) => ({ first: run * runRows, rows: runRows, from: undefined, to: run })),
    true
  )
  const projections = {
    x: uniform(operands, rows, qkvWidth(heads), 0),
    ab: columns(uniform(operands, rows, 2 * heads.values, 1)),
    logRate: uniform(operands, 1, heads.values, 3),
    bias: uniform(operands, 1, heads.values, 4)
  }
  const inputs = deltaInputs(operands, heads, projections)
  const dO = uniform(operands, rows, heads.values * heads.valueSize, 5)
  return (arena) => {
    const states = arena.empty(runs, heads.values * heads.keySize * heads.valueSize)
    const saved = deltaRule(arena, heads, scan, { ...inputs, states })
    const inner = deltaRuleBackward(arena, heads, scan, saved, dO, arena.zeros(runs, states.cols))
    const dAb = arena.empty(rows, 2 * heads.values)
    return [saved.o, states, deltaInputsBackward(arena, heads, projections, saved.gates, inner, dAb), dAb]
  }
}

export const trials: Readonly<Record<Operation, Trial>> = {
  // Every tile adds in the same order.
  matmul: { tolerance: 0, prepare: matmulPass },
  attention: { tolerance: 1e-3, prepare: attentionPass },
  delta: { tolerance: 1e-3, prepare: deltaPass }
}
