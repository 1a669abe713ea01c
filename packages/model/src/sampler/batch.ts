/** Chooses the tokens that a round computes, and claims their slots and states. */
import type { Run } from "@effect-grpo/compute/internal"
import type { Batch } from "../Network.ts"
import { sharedLength } from "../tokens.ts"
import type { Cursor, Node, PrefixCache } from "./PrefixCache.ts"

export interface Round extends Batch {
  readonly nodes: ReadonlyArray<Node>
  /** Each node's, among those of all the banks. */
  readonly slots: ReadonlyArray<number>
}

/** Where a run must stop, so that a state is left at the first place where another sequence parts from this one. */
const nextFork = (sequence: Cursor, start: number, others: ReadonlyArray<Cursor>): number => {
  const { path, tokens } = sequence
  if (tokens.length === start + 1) return tokens.length
  // It has followed a sequence that went by without leaving a state there. For one token, that is not worth a round.
  const forks = path.length > start + 1 ? [path.length] : []
  for (const other of others) {
    if (other.tip === sequence.tip) forks.push(sharedLength(tokens, other.tokens, start))
  }
  return Math.min(tokens.length, ...forks.filter((fork) => fork > start))
}

/**
 * A long prompt is taken in pieces of `mostRows`, which bounds a round's memory and how long it holds up the others.
 * `waiting` has every sequence that wants a token, and `admitted` those that there is memory for, bank after bank.
 * A branch that reaches its sequence's end is not copied, so the result must be read before anything is awaited.
 */
export const planBatch = (
  cache: PrefixCache,
  admitted: ReadonlyArray<Cursor>,
  waiting: ReadonlyArray<Cursor>,
  mostRows: number
): Round => {
  const nodes: Array<Node> = []
  const slots: Array<number> = []
  const branches: Array<Round["branches"][number]> = []
  const runs: Array<Run> = []
  const claimed = new Set<Node | undefined>()
  const left: Array<Node | undefined> = []

  /** A state that no one else holds is overwritten. Any other is let go only once the whole batch has its slots. */
  const moveTip = (sequence: Cursor, to: Node): Pick<Run, "from" | "to"> => {
    const { tip } = sequence
    const from = tip?.state?.slot
    if (tip?.state?.holds === 1) [to.state, tip.state] = [tip.state, undefined]
    else {
      to.state = { slot: cache.states.take(), holds: 1 }
      left.push(tip)
    }
    sequence.tip = to
    return { from, to: to.state.slot }
  }

  for (const sequence of admitted) {
    if (cache.follow(sequence)) continue
    const { bank, path } = sequence
    const start = cache.isRecurrent ? (sequence.tip?.depth ?? 0) : path.length
    // Another sequence is computing its next tokens, and it can take over the state in the next round.
    if (claimed.has(path[start])) continue
    const fork = cache.isRecurrent ? nextFork(sequence, start, waiting) : sequence.tokens.length
    const end = Math.min(fork, start + Math.max(1, mostRows - nodes.length))
    cache.extend(sequence, end)
    const rows = end - start
    if (cache.isRecurrent) {
      claimed.add(path[start])
      runs.push({ first: nodes.length, rows, ...moveTip(sequence, path[end - 1]!) })
      if (end === fork && (fork < sequence.tokens.length ? rows > 1 : sequence.isPrompt)) cache.anchor(sequence)
    }
    for (const node of path.slice(start, end)) {
      nodes.push(node)
      slots.push(cache.banks[bank]!.firstSlot + node.slot)
    }
    branches.push({ path: end === sequence.tokens.length ? sequence.slots : sequence.slots.slice(0, end), rows, bank })
  }
  for (const node of left) cache.letGo(node)
  return { nodes, slots, tokens: nodes.map(({ token }) => token), branches, runs }
}
