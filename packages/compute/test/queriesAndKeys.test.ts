/** From a layer's projections to attention's operands: head norms, rotary positions and the tables. */
import { expect } from "@effect/vitest"
import { queriesAndKeys, queriesAndKeysBackward, rotaryTable } from "../src/internal.ts"
import {
  apart,
  beside,
  bothTunings,
  download,
  error,
  gradientError,
  inner,
  matrix,
  onDevice,
  range,
  rmsNormReference,
  run,
  seeded,
  tolerance,
  upload
} from "./support.ts"

const epsilon = 0.01

/** The angle is rounded to f32, as it was when the model was trained. */
const turn = (head, positions, frequencies) =>
  head.map((row, at) =>
    row.map((value, col) => {
      const half = frequencies.length
      if (col >= 2 * half) return value
      const angle = Math.fround(positions[at] * frequencies[col % half])
      return value * Math.cos(angle) + (col < half ? -row[col + half] : row[col - half]) * Math.sin(angle)
    })
  )

const cases = [
  ["one pair", { queries: 1, keyValues: 1, size: 2 }, 1, 10, {}],
  ["normalised heads of 6", { queries: 3, keyValues: 1, size: 6 }, 3, 500, { normed: true }],
  [
    "gates, and only the start of each head",
    { queries: 4, keyValues: 2, size: 20 },
    4,
    500,
    { normed: true, gated: true }
  ],
  ["positions up to 32,767", { queries: 2, keyValues: 1, size: 64 }, 32, 32_767, {}],
  ["positions up to 262,143", { queries: 1, keyValues: 1, size: 130 }, 65, 262_143, {}]
] as const

for (const tuning of bothTunings) {
  onDevice({ tuning, limits: { bindingBytes: 2 ** 17, groupsPerDimension: 31 } })(tuning.name, (it) => {
    it.effect.each(cases)(
      "queries, keys, values and their gradient with %s",
      ([, heads, half, last, { gated = false, normed }]) =>
        run(async (arena) => {
          const { keyValues, queries, size } = heads
          const random = seeded(size)
          const positions = [0, last, ...range(148).map(() => random.int(0, last))]
          const rows = positions.length
          const frequencies = range(half).map((index) => Math.fround(1e5 ** (-index / half)))
          const weights = range(2).map(() => matrix(random, 1, size))
          const count = (gated ? 2 : 1) * queries + 2 * keyValues
          const x = matrix(random, rows, count * size)
          const reference = (x) => {
            const all = apart(x, ...range(count).fill(size))
            const prepared = (own, weight) =>
              beside(
                ...own.map((head) =>
                  turn(normed ? rmsNormReference(head, weight, epsilon) : head, positions, frequencies)
                )
              )
            const q = range(queries).map((head) => all[gated ? 2 * head : head])
            return [
              prepared(q, weights[0]),
              prepared(all.slice(-2 * keyValues, -keyValues), weights[1]),
              beside(...all.slice(-keyValues))
            ]
          }

          const [queryWeight, keyWeight] = weights.map((weight) => upload(arena, weight))
          const inputFor = (own) => ({
            heads,
            gated,
            projected: upload(
              arena,
              own.map((row) => x[row])
            ),
            rotary: rotaryTable(arena, arena.indices(own.map((row) => positions[row])), upload(arena, [frequencies])),
            // Backwards, so that a row's slot is not its number.
            slots: arena.indices(own.map((row) => rows - 1 - row)),
            norm: normed && { queryWeight, keyWeight, epsilon }
          })
          const results = async (own) => {
            const table = () => arena.empty(rows / 2, keyValues * size)
            const banks = [0, rows / 2].map((firstSlot) => ({ firstSlot, k: table(), v: table() }))
            const q = await download(arena, queriesAndKeys(arena, inputFor(own), banks))
            const read = async (name) => [
              ...(await download(arena, banks[0][name])),
              ...(await download(arena, banks[1][name]))
            ]
            return [q, ...[await read("k"), await read("v")].map((all) => own.map((row) => all[rows - 1 - row]))]
          }
          const whole = await results(range(rows))
          reference(x).forEach((expected, at) => expect(error(whole[at], expected)).toBeLessThan(tolerance))
          expect(await results([131, 7])).toEqual(whole.map((values) => [values[131], values[7]]))

          const [dQ, dK, dV] = whole.map((values) => matrix(random, rows, values[0].length))
          const gradients = {
            dQ: upload(arena, dQ),
            dK: upload(arena, dK.toReversed()),
            dV: upload(arena, dV.toReversed())
          }
          const dx = arena.zeros(rows, count * size)
          queriesAndKeysBackward(arena.device, inputFor(range(rows)), gradients, dx)
          const loss = (x) => inner(beside(...reference(x)), beside(dQ, dK, dV))
          expect(gradientError(await download(arena, dx), loss, x)).toBeLessThan(tolerance)
        })
    )
  })
}
