import { expect, it } from "@effect/vitest"
import { type Random, seeded } from "../../../test/support/random.ts"
import { cutMicroBatches, loads, spanEnd } from "../src/learner/microBatches.ts"
import { type PrefixTree, prefixTree } from "../src/learner/prefixTree.ts"

/** From three tokens, so that rows often share a start, repeat or contain one another. */
const randomRows = (random: Random) =>
  Array.from({ length: random.int(0, 12) }, (_, index) => {
    const tokens = Array.from({ length: random.int(0, 9) }, () => random.int(0, 2))
    return { tokens, mask: tokens.map((_, at) => (at === 0 ? 0 : random.int(0, 1))), index }
  })

const cases = Array.from({ length: 300 }, (_, seed) => {
  const random = seeded(seed)
  const rows = randomRows(random)
  const mostRows = random.pick([1, 4, 10, 1000])
  const tree = prefixTree(rows)
  return { rows, mostRows, tree, microBatches: cutMicroBatches(tree, mostRows) }
})

/** For each row, the nodes or slots that it attends to. */
const pathsOf = ({ branches }: Pick<PrefixTree, "branches">) =>
  branches.flatMap(({ path, rows }) =>
    Array.from({ length: rows }, (_, row) => path.slice(0, path.length - rows + row + 1))
  )

const contextsOf = (tree: PrefixTree) => pathsOf(tree).map((path) => path.map((node) => tree.tokens[node]))

it("predicts every target once, from exactly the tokens before it, through tables and through states", () => {
  for (const { microBatches, rows } of cases) {
    const table: Array<number> = []
    const states: Array<Array<number>> = []
    const found = microBatches.flatMap((microBatch) => {
      microBatch.tokens.forEach((token, row) => (table[microBatch.slots.first + row] = token))
      const attended = pathsOf(microBatch).map((path) => path.map((slot) => table[slot]))
      const scanned = microBatch.runs.flatMap(({ first, from, rows, to }) => {
        let state = from === undefined ? [] : states[from]!
        const seen = microBatch.tokens.slice(first, first + rows).map((token) => (state = [...state, token]))
        if (to !== undefined) states[to] = state
        return seen
      })
      expect(scanned).toEqual(attended)
      return microBatch.targets.flatMap(([row, own]) => own.map((target) => ({ ...target, context: attended[row] })))
    })
    const wanted = rows.flatMap(({ index, mask, tokens }) =>
      tokens.flatMap((token, position) =>
        mask[position] ? [{ token, index, position, context: tokens.slice(0, position) }] : []
      )
    )
    expect(found.toSorted((a, b) => a.index - b.index || a.position - b.position)).toEqual(wanted)
  }
})

it("computes nothing twice, and nothing that no target needs", () => {
  for (const { microBatches, tree } of cases) {
    const paths = pathsOf(tree)
    expect(new Set(contextsOf(tree).map(String)).size).toBe(tree.tokens.length)
    expect(new Set([...tree.targets.keys()].flatMap((node) => paths[node]!)).size).toBe(tree.tokens.length)
    expect(microBatches.flatMap(({ tokens }) => tokens)).toEqual(tree.tokens)
  }
})

it("numbers nodes depth first, so that those which see a node directly follow it", () => {
  for (const paths of cases.map(({ tree }) => pathsOf(tree))) {
    for (const node of paths.keys()) {
      const viewers = [...paths.keys()].filter((viewer) => paths[viewer]!.includes(node))
      expect(viewers).toEqual(viewers.map((_, at) => node + at))
    }
  }
})

it("stacks bounded micro-batches, each on exactly those that hold its past", () => {
  for (const { mostRows, microBatches } of cases) {
    const stack: Array<number> = []
    const tallest = microBatches.map(() => 0)
    for (const [index, microBatch] of microBatches.entries()) {
      expect(microBatch.depth).toBeLessThanOrEqual(stack.length)
      stack.length = microBatch.depth
      const past = pathsOf(microBatch)[0]!
      for (const under of stack) expect(past).toContain(microBatches[under]!.slots.first)
      expect(microBatch.slots.first).toBe(stack.reduce((total, under) => total + microBatches[under]!.tokens.length, 0))
      expect(microBatch.tokens.length).toBeLessThanOrEqual(mostRows)
      for (const under of stack) {
        tallest[under] = Math.max(tallest[under]!, spanEnd(microBatch.slots) - spanEnd(microBatches[under]!.slots))
      }
      stack.push(index)
    }
    expect(loads(microBatches)).toEqual(tallest)
  }
})

it("gives the same nodes whatever the order of the rows", () => {
  const nodes = ({ branches, tokens }: PrefixTree) => ({ branches, tokens })
  for (const { rows, tree } of cases) expect(nodes(prefixTree(rows.toReversed()))).toEqual(nodes(tree))
})
