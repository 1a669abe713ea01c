/**
 * Cuts a prefix tree into micro-batches, which go through the model one at a time. A micro-batch goes backward as soon as no later
 * token descends from it, so the micro-batches that are waiting form a stack, and memory follows the longest row however many
 * rows there are. Every token still goes forward and backward once.
 */
import type { Branch, Run } from "@effect-grpo/compute/internal"
import type { Batch } from "../Network.ts"
import type { PrefixTree, RowTarget } from "./prefixTree.ts"

export interface Span {
  readonly first: number
  readonly count: number
}

export interface MicroBatch extends Batch {
  /** The node of its first row. The others follow in order. */
  readonly firstNode: number
  /** By the row that predicts them. */
  readonly targets: ReadonlyArray<readonly [row: number, targets: ReadonlyArray<RowTarget>]>
  /** How many micro-batches lie under it on the stack. */
  readonly depth: number
  /** The slots of its tokens, and of the states that it leaves. They follow those of the micro-batch under it. */
  readonly slots: Span
  readonly states: Span
}

export const spanEnd = ({ count, first }: Span): number => first + count

/** Consecutive nodes of one branch: its path up to `length`, of which the last `rows` are the stretch's own. */
interface Stretch extends Branch {
  readonly length: number
}

/** A branch joins a micro-batch only with all that descends from it. So only a micro-batch's first branch is ever built on. */
const pack = ({ branches }: PrefixTree, most: number): ReadonlyArray<ReadonlyArray<Stretch>> => {
  const ends: Array<number> = []
  for (const { path } of branches) for (const node of path) ends[node] = path.at(-1)! + 1
  const microBatches: Array<Array<Stretch>> = []
  let limit = 0
  for (const { path, rows } of branches) {
    const start = path.length - rows
    if (ends[path[start]!]! <= limit) {
      microBatches.at(-1)!.push({ path, rows, length: path.length })
      continue
    }
    for (let at = start; at < path.length; at += most) {
      const length = Math.min(path.length, at + most)
      microBatches.push([{ path, rows: length - at, length }])
      limit = path[at]! + most
    }
  }
  return microBatches
}

export const cutMicroBatches = (tree: PrefixTree, mostRows: number): ReadonlyArray<MicroBatch> => {
  const packed = pack(tree, mostRows)
  /** The nodes that a stretch continues from. Only there is a recurrent state kept. */
  const junctions = new Set(packed.flat().map(({ length, path, rows }) => path[length - rows - 1]))
  const slotOf: Array<number> = []
  const stateOf = new Map<number | undefined, number>()
  const microBatchOf: Array<number> = []
  const microBatches: Array<MicroBatch> = []

  for (const stretches of packed) {
    const nodes = stretches.flatMap(({ length, path, rows }) => path.slice(length - rows, length))
    const { length, path, rows } = stretches[0]!
    const parent = path[length - rows - 1]
    const under = parent === undefined ? undefined : microBatches[microBatchOf[parent]!]
    const slots = { first: under ? spanEnd(under.slots) : 0, count: nodes.length }
    const states = { first: under ? spanEnd(under.states) : 0, count: 0 }
    nodes.forEach((node, row) => {
      microBatchOf[node] = microBatches.length
      slotOf[node] = slots.first + row
      if (junctions.has(node)) stateOf.set(node, states.first + states.count++)
    })

    const runs: Array<Run> = []
    for (const { length, path, rows } of stretches) {
      for (let start = length - rows, end = start + 1; end <= length; end++) {
        if (end < length && !junctions.has(path[end - 1])) continue
        const [from, to] = [stateOf.get(path[start - 1]), stateOf.get(path[end - 1])]
        runs.push({ first: path[start]! - nodes[0]!, rows: end - start, from, to })
        start = end
      }
    }
    microBatches.push({
      firstNode: nodes[0]!,
      tokens: nodes.map((node) => tree.tokens[node]!),
      branches: stretches.map(({ length, path, rows }) => ({
        path: path.slice(0, length).map((node) => slotOf[node]!),
        rows
      })),
      runs,
      targets: nodes.flatMap((node, row) => (tree.targets.has(node) ? [[row, tree.targets.get(node)!] as const] : [])),
      depth: under ? under.depth + 1 : 0,
      slots,
      states
    })
  }
  return microBatches
}

/** For each micro-batch, the most tokens that are ever stacked on top of it. */
export const loads = (microBatches: ReadonlyArray<MicroBatch>): ReadonlyArray<number> =>
  microBatches.map(({ depth, slots }, index) => {
    let top = spanEnd(slots)
    for (let at = index + 1; at < microBatches.length && microBatches[at]!.depth > depth; at++) {
      top = Math.max(top, spanEnd(microBatches[at]!.slots))
    }
    return top - spanEnd(slots)
  })
