import { expect, it } from "@effect/vitest"
import { type Random, seeded } from "../../../test/support/random.ts"
import { type PrefixTree, prefixTrees } from "../src/learner/prefixTree.ts"

/** From three tokens, so that rows often share a start, repeat or contain one another. */
const randomRows = (random: Random) =>
  Array.from({ length: random.int(0, 12) }, (_, index) => {
    const tokens = Array.from({ length: random.int(0, 9) }, () => random.int(0, 2))
    return { tokens, mask: tokens.map((_, at) => (at === 0 ? 0 : random.int(0, 1))), index, weight: random.next() }
  })

const cases = Array.from({ length: 300 }, (_, seed) => {
  const random = seeded(seed)
  const rows = randomRows(random)
  const maxNodes = random.pick([0, 4, 10, 1000])
  return { rows, maxNodes, trees: prefixTrees(rows, maxNodes) }
})

/** For each node, the nodes that it attends to. */
const pathsOf = ({ branches }: PrefixTree) =>
  branches.flatMap(({ path, rows }) =>
    Array.from({ length: rows }, (_, row) => path.slice(0, path.length - rows + row + 1))
  )

const contextsOf = (tree: PrefixTree) => pathsOf(tree).map((path) => path.map((node) => tree.tokens[node]))

it("predicts every target once, from exactly the tokens before it", () => {
  for (const { rows, trees } of cases) {
    const found = trees.flatMap((tree) =>
      [...tree.targets].flatMap(([node, own]) => own.map((target) => ({ ...target, context: contextsOf(tree)[node] })))
    )
    const wanted = rows.flatMap(({ index, mask, tokens, weight }) =>
      tokens.flatMap((token, position) =>
        mask[position] ? [{ token, weight, index, position, context: tokens.slice(0, position) }] : []
      )
    )
    expect(found.toSorted((a, b) => a.index - b.index || a.position - b.position)).toEqual(wanted)
  }
})

it("computes nothing twice within a tree, and nothing that no target needs", () => {
  for (const tree of cases.flatMap(({ trees }) => trees)) {
    const paths = pathsOf(tree)
    expect(new Set(contextsOf(tree).map(String)).size).toBe(tree.tokens.length)
    expect(new Set([...tree.targets.keys()].flatMap((node) => paths[node]!)).size).toBe(tree.tokens.length)
  }
})

it("numbers nodes depth first, so that those which see a node directly follow it", () => {
  for (const paths of cases.flatMap(({ trees }) => trees.map(pathsOf))) {
    for (const node of paths.keys()) {
      const viewers = [...paths.keys()].filter((viewer) => paths[viewer]!.includes(node))
      expect(viewers).toEqual(viewers.map((_, at) => node + at))
    }
  }
})

it("splits only at the limit, and exceeds it only for a single path", () => {
  for (const { maxNodes, trees } of cases) {
    const sizes = trees.map(({ tokens }) => tokens.length)
    expect(sizes.slice(1).filter((size, at) => sizes[at]! + size <= maxNodes)).toEqual([])
    expect(trees.filter(({ branches, tokens }) => tokens.length > maxNodes && branches.length > 1)).toEqual([])
  }
})

it("gives the same nodes whatever the order of the rows", () => {
  const nodes = ({ branches, tokens }: PrefixTree) => ({ branches, tokens })
  for (const { maxNodes, rows, trees } of cases) {
    expect(prefixTrees(rows.toReversed(), maxNodes).map(nodes)).toEqual(trees.map(nodes))
  }
})
