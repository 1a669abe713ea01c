/** Attention in float64, the trees that it is tested on, and the comparisons. */
import { expect } from "@effect/vitest"
import { attention, attentionBackward, attentionLayout, viewerTiles } from "../src/internal.ts"
import {
  dot,
  download,
  error,
  gradientError,
  inner,
  logSoftmaxReference,
  matrix,
  range,
  seeded,
  tolerance,
  upload
} from "./support.ts"

/** For each query, the rows of the keys that it sees. */
export const visible = (branches, window = Infinity) =>
  branches.flatMap(({ path, rows }) =>
    range(rows, path.length - rows + 1).map((length) => path.slice(0, length).slice(-window))
  )

export const reference = ({ keyValues, queries, size, window }, branches, q, k, v) =>
  visible(branches, window).map((keys, row) =>
    range(queries).flatMap((head) => {
      const start = Math.floor(head / (queries / keyValues)) * size
      const query = q[row].slice(head * size, (head + 1) * size)
      const scores = keys.map((key) => dot(query, k[key].slice(start, start + size)) / Math.sqrt(size))
      const weights = logSoftmaxReference(scores).map(Math.exp)
      return range(size, start).map((col) => keys.reduce((total, key, at) => total + weights[at] * v[key][col], 0))
    })
  )

/** Element by element, for results whose rows differ too much in size to be probed along a few directions. */
export const referenceGradients = ({ keyValues, queries, size }, branches, q, k, v, dO) => {
  const [dQ, dK, dV] = [q, k, v].map((values) => values.map((row) => row.map(() => 0)))
  visible(branches).forEach((keys, row) => {
    for (const head of range(queries)) {
      const [own, start] = [head * size, Math.floor(head / (queries / keyValues)) * size]
      const dots = (left, table) =>
        keys.map((key) => dot(left[row].slice(own, own + size), table[key].slice(start, start + size)))
      const weights = logSoftmaxReference(dots(q, k).map((score) => score / Math.sqrt(size))).map(Math.exp)
      const dWeights = dots(dO, v)
      const delta = dot(weights, dWeights)
      keys.forEach((key, at) => {
        const dScore = (weights[at] * (dWeights[at] - delta)) / Math.sqrt(size)
        for (let col = 0; col < size; col++) {
          dQ[row][own + col] += dScore * k[key][start + col]
          dK[key][start + col] += dScore * q[row][own + col]
          dV[key][start + col] += weights[at] * dO[row][own + col]
        }
      })
    }
  })
  return { dQ, dK, dV }
}

/** Branches in depth-first order, from how many tokens each keeps of the path before it and how many it adds. */
export const tree = (...steps) => {
  let path = []
  let row = 0
  return steps.map(([kept, rows]) => {
    path = [...path.slice(0, kept), ...range(rows, row)]
    row += rows
    return { path, rows }
  })
}

export const forest = tree([0, 21], [13, 18], [15, 1], [13, 3], [1, 2], [0, 1], [0, 7])
export const trees = { "one token": tree([0, 1]), "one sequence": tree([0, 37]), "a forest of shared prefixes": forest }

export const operands = (heads, rows, scale = 2) => {
  const random = seeded(rows)
  const of = (count) => matrix(random, rows, count * heads.size, scale)
  return { q: of(heads.queries), k: of(heads.keyValues), v: of(heads.keyValues), dO: of(heads.queries) }
}

export const attend = (arena, heads, branches, q, k, v) => {
  const layout = attentionLayout(arena, heads, branches)
  const attended = attention(arena, layout, upload(arena, q), upload(arena, k), upload(arena, v))
  return {
    output: () => download(arena, attended.o),
    logSums: () => download(arena, attended.logSums),
    backward: (dO) => attentionBackward(arena, layout, viewerTiles(arena, layout), attended, upload(arena, dO))
  }
}

/** With one key the output is that key's value, so dq and dk are differences that cancel, and need a floor. */
export const expectReference = async (arena, heads, branches) => {
  const paths = visible(branches)
  const { dO, q } = operands(heads, paths.length)
  const { k, v } = operands(heads, paths.at(-1).at(-1) + 1)
  const { backward, output } = attend(arena, heads, branches, q, k, v)
  const { dK, dQ, dV } = backward(dO)
  const loss = (q, k, v) => inner(reference(heads, branches, q, k, v), dO)
  const floor = Math.sqrt(inner(dO, dO))

  expect(error(await output(), reference(heads, branches, q, k, v))).toBeLessThan(tolerance)
  expect(gradientError(await download(arena, dQ), (q) => loss(q, k, v), q, floor)).toBeLessThan(tolerance)
  expect(gradientError(await download(arena, dK), (k) => loss(q, k, v), k, floor)).toBeLessThan(tolerance)
  expect(gradientError(await download(arena, dV), (v) => loss(q, k, v), v)).toBeLessThan(tolerance)
}

/** Each of `rows`, decoded as a branch of its own, has the output and the log-sums that it has in the whole tree. */
export const expectSameBits = async (arena, heads, branches, rows) => {
  const paths = visible(branches)
  const { k, q, v } = operands(heads, paths.length)
  const pick = (values) => rows.map((row) => values[row])
  const singly = pick(paths).map((path) => ({ path, rows: 1 }))
  const whole = attend(arena, heads, branches, q, k, v)
  const decoded = attend(arena, heads, singly, pick(q), k, v)
  expect(await decoded.output()).toEqual(pick(await whole.output()))
  expect(await decoded.logSums()).toEqual(pick(await whole.logSums()))
}

export const randomTree = (random, count, mostRows) => {
  let length = 0
  return tree(
    ...range(count).map(() => {
      const [kept, rows] = [random.int(0, length), random.int(1, mostRows)]
      length = kept + rows
      return [kept, rows]
    })
  )
}
