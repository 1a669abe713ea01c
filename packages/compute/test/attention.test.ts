import { expect } from "@effect/vitest"
import { tunings } from "../src/internal.ts"
import {
  attend,
  expectReference,
  expectSameBits,
  forest,
  operands,
  randomTree,
  reference,
  tree,
  trees,
  visible
} from "./attentionSupport.ts"
import { bothTunings, download, error, onDevice, range, run, seeded, tolerance } from "./support.ts"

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
