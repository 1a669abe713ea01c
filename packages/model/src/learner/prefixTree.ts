/** Packs training rows into trees in which a token that rows share, after the same tokens, appears once. */
import type { Branch, Target } from "@effect-grpo/compute/internal"
import type { TokenRow } from "@effect-grpo/core"
import type { Batch } from "../Network.ts"

export interface WeightedRow extends TokenRow {
  /** The row's place in the caller's list. */
  readonly index: number
  readonly weight: number
}

export interface RowTarget extends Target {
  readonly index: number
  readonly position: number
}

export interface PrefixTree extends Batch {
  /** By the node that predicts them. */
  readonly targets: ReadonlyMap<number, ReadonlyArray<RowTarget>>
}

const sharedLength = (a: ReadonlyArray<number>, b: ReadonlyArray<number>): number => {
  let length = 0
  while (length < a.length && a[length] === b[length]) length++
  return length
}

const lexicographic = (a: ReadonlyArray<number>, b: ReadonlyArray<number>): number => {
  const at = sharedLength(a, b)
  return (a[at] ?? -1) - (b[at] ?? -1)
}

interface Growing {
  readonly tokens: Array<number>
  readonly branches: Array<Branch>
  readonly targets: Map<number, Array<RowTarget>>
}

/**
 * Trees of at most `maxNodes`, unless a single row is longer. Sorting puts the nodes in depth-first order, which
 * attention's backward pass needs, and makes the order of every sum depend on the rows alone.
 */
export const prefixTrees = (rows: ReadonlyArray<WeightedRow>, maxNodes: number): ReadonlyArray<PrefixTree> => {
  const sorted = rows
    // Nothing from the last target on is an input to anything that is trained.
    .map((row) => ({ row, inputs: row.tokens.slice(0, Math.max(0, row.mask.lastIndexOf(1))) }))
    .filter(({ inputs }) => inputs.length > 0)
    .sort((a, b) => lexicographic(a.inputs, b.inputs))

  const trees: Array<Growing> = []
  let previous: ReadonlyArray<number> = []
  let path: Array<number> = []
  for (const { inputs, row } of sorted) {
    let shared = sharedLength(previous, inputs)
    const fresh = inputs.length - shared
    if (trees.length === 0 || (fresh > 0 && trees.at(-1)!.tokens.length + fresh > maxNodes)) {
      trees.push({ tokens: [], branches: [], targets: new Map() })
      shared = 0
    }
    const { branches, targets, tokens } = trees.at(-1)!
    path = path.slice(0, shared)
    for (const token of inputs.slice(shared)) path.push(tokens.push(token) - 1)
    if (shared < inputs.length) branches.push({ path, rows: inputs.length - shared })
    path.forEach((node, at) => {
      if (row.mask[at + 1] !== 1) return
      if (!targets.has(node)) targets.set(node, [])
      targets.get(node)!.push({ token: row.tokens[at + 1]!, weight: row.weight, index: row.index, position: at + 1 })
    })
    previous = inputs
  }
  return trees
}
