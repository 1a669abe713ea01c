/** Packs training rows into a tree in which a token that rows share, after the same tokens, appears once. */
import type { Branch } from "@effect-grpo/compute/internal"
import type { TokenRow } from "@effect-grpo/core"
import { sharedLength } from "../tokens.ts"

export interface IndexedRow extends TokenRow {
  /** The row's place in the caller's list. */
  readonly index: number
}

export interface RowTarget {
  readonly token: number
  readonly index: number
  readonly position: number
}

export interface PrefixTree {
  /** By node. */
  readonly tokens: ReadonlyArray<number>
  /** Their paths are of nodes. */
  readonly branches: ReadonlyArray<Branch>
  /** By the node that predicts them. */
  readonly targets: ReadonlyMap<number, ReadonlyArray<RowTarget>>
}

const lexicographic = (a: ReadonlyArray<number>, b: ReadonlyArray<number>): number => {
  const at = sharedLength(a, b)
  return (a[at] ?? -1) - (b[at] ?? -1)
}

/**
 * Sorting puts the nodes in depth-first order, which the backward pass needs, and makes the order of every sum depend
 * on the rows alone.
 */
export const prefixTree = (rows: ReadonlyArray<IndexedRow>): PrefixTree => {
  const sorted = rows
    // Nothing from the last target on is an input to anything that is trained.
    .map((row) => ({ row, inputs: row.tokens.slice(0, Math.max(0, row.mask.lastIndexOf(1))) }))
    .filter(({ inputs }) => inputs.length > 0)
    .sort((a, b) => lexicographic(a.inputs, b.inputs))

  const tokens: Array<number> = []
  const branches: Array<Branch> = []
  const targets = new Map<number, Array<RowTarget>>()
  let previous: ReadonlyArray<number> = []
  let path: Array<number> = []
  for (const { inputs, row } of sorted) {
    const shared = sharedLength(previous, inputs)
    path = path.slice(0, shared)
    for (const token of inputs.slice(shared)) path.push(tokens.push(token) - 1)
    if (shared < inputs.length) branches.push({ path, rows: inputs.length - shared })
    path.forEach((node, at) => {
      if (row.mask[at + 1] !== 1) return
      if (!targets.has(node)) targets.set(node, [])
      targets.get(node)!.push({ token: row.tokens[at + 1]!, index: row.index, position: at + 1 })
    })
    previous = inputs
  }
  return { tokens, branches, targets }
}
