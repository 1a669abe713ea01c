/** The kernels that fetch, move and fill rows. None of them rounds, except to add. */
import { expect } from "@effect/vitest"
import { add, embedding, fillUniform, gatherRows, scatterRows, widen } from "../src/internal.ts"
import {
  bothTunings,
  dot,
  download,
  matrix,
  onDevice,
  plus,
  randomWeight,
  range,
  run,
  seeded,
  sum,
  upload
} from "./support.ts"

const uniform = async (arena, rows, cols, ...setting) => {
  const tensor = arena.empty(rows, cols)
  fillUniform(arena.device, tensor, ...setting)
  return [...(await arena.device.read(tensor))]
}

for (const tuning of bothTunings) {
  onDevice({ tuning, limits: { textureSide: 64, bindingBytes: 2 ** 16 } })(tuning.name, (it) => {
    for (const dtype of ["BF16", "F16", "F32"]) {
      it.effect(`a ${dtype} embedding gives every token's row exactly`, () =>
        run(async (arena) => {
          const random = seeded(1)
          for (const [vocabulary, cols] of [
            [1, 1],
            [130, 8],
            [50, 13],
            [901, 67]
          ]) {
            const { w, weight } = randomWeight(arena, random, vocabulary, cols, dtype)
            const tokens = [...range(vocabulary).toReversed(), 0, 0, vocabulary - 1]
            const y = await download(arena, embedding(arena, arena.indices(tokens), weight))
            expect(weight.parts.length > 1).toBe(vocabulary > 900)
            expect(y).toEqual(tokens.map((token) => w[token]))
          }
        })
      )

      it.effect(`${dtype} values are widened exactly, from bytes at any offset`, () =>
        run(async (arena) => {
          for (const cols of [5, 16]) {
            const { stored, w } = randomWeight(arena, seeded(2), 3, cols, dtype)
            const bytes = Uint8Array.of(0, ...new Uint8Array(stored.buffer)).subarray(1)
            expect(await download(arena, widen(arena, cols, dtype, bytes))).toEqual(w)
          }
        })
      )
    }

    it.effect("rows are gathered in any order, with repeats", () =>
      run(async (arena) => {
        const random = seeded(3)
        const table = matrix(random, 40, 37)
        const indices = range(1000).map(() => random.int(0, 39))
        const rows = gatherRows(arena, upload(arena, table), arena.indices(indices))
        expect(await download(arena, rows)).toEqual(indices.map((index) => table[index]))
      })
    )

    it.effect("scattered rows replace only the rows that are named", () =>
      run(async (arena) => {
        const random = seeded(4)
        const before = matrix(random, 40, 37)
        const rows = matrix(random, 4, 37)
        const indices = [39, 0, 17, 5]
        const table = upload(arena, before)
        scatterRows(arena.device, upload(arena, rows), arena.indices(indices), table)
        expect(await download(arena, table)).toEqual(before.map((row, at) => rows[indices.indexOf(at)] ?? row))
      })
    )

    it.effect("a sum is correctly rounded", () =>
      run(async (arena) => {
        const random = seeded(5)
        const [a, b] = range(2).map(() => matrix(random, 501, 37))
        const total = await download(arena, add(arena, upload(arena, a), upload(arena, b)))
        expect(total).toEqual(plus(a, b).map((row) => row.map(Math.fround)))
      })
    )

    it.effect("uniform values fill ±bound evenly, and neighbours are unrelated", () =>
      run(async (arena) => {
        const values = await uniform(arena, 125, 128, 0.25, 1, 0)
        const counts = range(10).map((bin) => values.filter((value) => Math.floor(20 * value + 5) === bin).length)
        expect(sum(counts)).toBe(16_000)
        // χ² with nine degrees of freedom passes 27.9 once in a thousand.
        expect(sum(counts.map((count) => (count - 1600) ** 2 / 1600))).toBeLessThan(27.9)
        expect(Math.abs(dot(values.slice(1), values) / dot(values, values))).toBeLessThan(4 / Math.sqrt(16_000))
      })
    )

    it.effect("uniform values depend on the seed, the stream and the place, and not on the shape", () =>
      run(async (arena) => {
        const values = await uniform(arena, 100, 40, 1, 1, 2)
        expect(await uniform(arena, 7, 11, 1, 1, 2)).toEqual(values.slice(0, 77))
        for (const [seed, stream] of [
          [2, 2],
          [1, 3],
          [2, 1]
        ]) {
          const other = await uniform(arena, 100, 40, 1, seed, stream)
          expect(Math.abs(dot(other, values) / dot(values, values))).toBeLessThan(4 / Math.sqrt(4000))
        }
      })
    )
  })
}
