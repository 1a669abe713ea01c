import { expect } from "@effect/vitest"
import { attention, attentionBackward, attentionLayout, tunings, viewerTiles } from "../src/internal.ts"
import {
  bothTunings,
  dot,
  download,
  error,
  gradientError,
  inner,
  logSoftmaxReference,
  matrix,
  onDevice,
  range,
  run,
  seeded,
  tolerance,
  upload
} from "./support.ts"

/** For each query, the rows of the keys that it sees. */
const visible = (branches) =>
  branches.flatMap(({ path, rows }) => range(rows, path.length - rows + 1).map((length) => path.slice(0, length)))

const reference = ({ keyValues, queries, size }, branches, q, k, v) =>
  visible(branches).map((keys, row) =>
    range(queries).flatMap((head) => {
      const start = Math.floor(head / (queries / keyValues)) * size
      const query = q[row].slice(head * size, (head + 1) * size)
      const scores = keys.map((key) => dot(query, k[key].slice(start, start + size)) / Math.sqrt(size))
      const weights = logSoftmaxReference(scores).map(Math.exp)
      return range(size, start).map((col) => keys.reduce((total, key, at) => total + weights[at] * v[key][col], 0))
    })
  )

/** Branches in depth-first order, from how many tokens each keeps of the path before it and how many it adds. */
const tree = (...steps) => {
  let path = []
  let row = 0
  return steps.map(([kept, rows]) => {
    path = [...path.slice(0, kept), ...range(rows, row)]
    row += rows
    return { path, rows }
  })
}

const forest = tree([0, 21], [13, 18], [15, 1], [13, 3], [1, 2], [0, 1], [0, 7])
const trees = { "one token": tree([0, 1]), "one sequence": tree([0, 37]), "a forest of shared prefixes": forest }

const operands = (heads, rows, scale = 2) => {
  const random = seeded(rows)
  const of = (count) => matrix(random, rows, count * heads.size, scale)
  return { q: of(heads.queries), k: of(heads.keyValues), v: of(heads.keyValues), dO: of(heads.queries) }
}

const attend = (arena, heads, branches, q, k, v) => {
  const layout = attentionLayout(arena, heads, branches)
  const attended = attention(arena, layout, upload(arena, q), upload(arena, k), upload(arena, v))
  return {
    output: () => download(arena, attended.o),
    logSums: () => download(arena, attended.logSums),
    backward: (dO) => attentionBackward(arena, layout, viewerTiles(arena, layout), attended, upload(arena, dO))
  }
}

/** With one key the output is that key's value, so dq and dk are differences that cancel, and need a floor. */
const expectReference = async (arena, heads, branches) => {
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
const expectSameBits = async (arena, heads, branches, rows) => {
  const paths = visible(branches)
  const { k, q, v } = operands(heads, paths.length)
  const pick = (values) => rows.map((row) => values[row])
  const singly = pick(paths).map((path) => ({ path, rows: 1 }))
  const whole = attend(arena, heads, branches, q, k, v)
  const decoded = attend(arena, heads, singly, pick(q), k, v)
  expect(await decoded.output()).toEqual(pick(await whole.output()))
  expect(await decoded.logSums()).toEqual(pick(await whole.logSums()))
}

const randomTree = (random, count, mostRows) => {
  let length = 0
  return tree(
    ...range(count).map(() => {
      const [kept, rows] = [random.int(0, length), random.int(1, mostRows)]
      length = kept + rows
      return [kept, rows]
    })
  )
}

const grouped = { queries: 6, keyValues: 2, size: 6 }
const wide = { queries: 2, keyValues: 2, size: 64 }

for (const tuning of bothTunings) {
  onDevice({ tuning })(tuning.name, (it) => {
    for (const heads of [grouped, wide]) {
      const kind = `${heads.queries} heads of ${heads.size} over ${heads.keyValues}`

      for (const [name, branches] of Object.entries(trees)) {
        it.effect(`${kind}: attention and its gradients on ${name}`, () =>
          run((arena) => expectReference(arena, heads, branches))
        )
      }

      it.effect(`${kind}: decoding from a scattered cache gives the bits of the whole pass`, () =>
        run(async (arena) => {
          const paths = visible(forest)
          const { k, q, v } = operands(heads, paths.length)
          const whole = await attend(arena, heads, forest, q, k, v).output()

          // Backwards, and with a slot that must never be read between each two.
          const cache = (rows) => rows.toReversed().flatMap((row) => [row, row.map(() => Number.NaN)])
          const slot = (row) => 2 * (paths.length - 1 - row)
          // Single tokens, and a prefill that continues from the cache.
          const pieces = [[38], [0], range(9, 8), [39], [52]]
          const branches = pieces.map((rows) => ({ path: paths[rows.at(-1)].map(slot), rows: rows.length }))
          const pick = (values) => pieces.flat().map((row) => values[row])
          expect(await attend(arena, heads, branches, pick(q), cache(k), cache(v)).output()).toEqual(pick(whole))
        })
      )
    }

    // The `registers` family compiles for each head size, and the `shared` one for each class of sizes.
    const sizes = tuning === tunings.gpu ? [1, 7, 20, 33, 63, 132, 256] : [7, 32]
    for (const size of sizes) {
      it.effect(`heads of ${size} on a random tree`, () =>
        run(async (arena) => {
          const random = seeded(size)
          const keyValues = size > 64 ? 1 : random.int(1, 2)
          const heads = { queries: keyValues * random.int(2, 3), keyValues, size }
          const branches = randomTree(random, 4, 16)
          await expectReference(arena, heads, branches)
          await expectSameBits(arena, heads, branches, range(visible(branches).length).toReversed())
        })
      )
    }

    it.effect("long paths give the reference, and the same bits whether decoded or whole", () =>
      run(async (arena) => {
        const heads = { queries: 3, keyValues: 1, size: 6 }
        // The second branch leaves in mid-block, and tiles lie across the ends of blocks and of segments.
        const branches = tree([0, 1030], [475, 70])
        const rows = [0, 63, 64, 511, 512, 1023, 1024, 1029, 1030, 1066, 1067, 1099]
        await expectSameBits(arena, heads, branches, rows)

        const paths = visible(branches)
        const { k, q, v } = operands(heads, paths.length)
        const singly = rows.map((row) => ({ path: paths[row], rows: 1 }))
        const picked = rows.map((row) => q[row])
        const o = await attend(arena, heads, singly, picked, k, v).output()
        expect(error(o, reference(heads, singly, picked, k, v))).toBeLessThan(tolerance)
      })
    )

    it.effect("gradients are whole over thousands of keys, and over thousands of queries", () =>
      run(async (arena) => {
        const cases = [
          { heads: { queries: 2, keyValues: 1, size: 6 }, length: 2100, rows: 2 },
          { heads: { queries: 700, keyValues: 1, size: 6 }, length: 3, rows: 3 }
        ]
        for (const { heads, length, rows } of cases) {
          await expectReference(arena, heads, [{ path: range(length), rows }])
        }
      })
    )

    it.effect("scores that would overflow an exponential pick the best key", () =>
      run(async (arena) => {
        const levels = [-300, 100, -100, 400, 400, 0]
        const q = levels.map(() => range(36).fill(1))
        const k = levels.map((level) => range(12).fill(level))
        const { v } = operands(grouped, levels.length)
        const branches = tree([0, levels.length])
        const o = await attend(arena, grouped, branches, q, k, v).output()
        expect(error(o, reference(grouped, branches, q, k, v))).toBeLessThan(tolerance)
      })
    )

    it.effect("a sequence's gradients have the same bits after another sequence", () =>
      run(async (arena) => {
        const { dO, k, q, v } = operands(grouped, 5 + 67)
        const last = (values) => values.slice(5)
        const packed = attend(arena, grouped, tree([0, 5], [0, 67]), q, k, v).backward(dO)
        const alone = attend(arena, grouped, tree([0, 67]), last(q), last(k), last(v)).backward(last(dO))
        for (const name of ["dQ", "dK", "dV"]) {
          expect(last(await download(arena, packed[name]))).toEqual(await download(arena, alone[name]))
        }
      })
    )
  })
}
