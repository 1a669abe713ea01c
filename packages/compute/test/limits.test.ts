/** Work that is larger than one dispatch, one binding or one submission. */
import { expect } from "@effect/vitest"
import { Effect } from "effect"
import { activate, add, attention, attentionLayout, matmul, reshape, rmsNorm, sliceRows } from "../src/internal.ts"
import {
  bothTunings,
  download,
  error,
  matrix,
  onDevice,
  product,
  randomWeight,
  range,
  run,
  seeded,
  tolerance,
  upload
} from "./support.ts"

const mebibyte = 2 ** 20
const submissionWork = 2 ** 25

// The inner width is 4 throughout, so that one matmul kernel serves.
for (const tuning of bothTunings) {
  onDevice({ tuning, limits: { bindingBytes: mebibyte, submissionWork } })(tuning.name, (it) => {
    for (const outputs of [65_535, 65_536, 248_320]) {
      it.effect(`width 4 projects onto ${outputs} rows, and leaves what follows alone`, () =>
        run(async (arena) => {
          const random = seeded(outputs)
          const { w, weight } = randomWeight(arena, random, outputs, 4, "BF16")
          const x = matrix(random, 1, 4)
          const sentinel = range(64).fill(7)
          const memory = arena.upload(new Float32Array(outputs + sentinel.length).fill(7, outputs))
          matmul(arena, upload(arena, x), weight, { into: reshape(sliceRows(memory, 0, outputs), outputs) })
          const values = [...(await arena.device.read(memory))]

          expect(error([values.slice(0, outputs)], product(x, w))).toBeLessThan(tolerance)
          expect(values.slice(outputs)).toEqual(sentinel)
        })
      )
    }

    it.effect("a kernel with a workgroup for each of 65,537 rows reaches them all", () =>
      run(async (arena) => {
        const x = range(65_537).map((row) => [row % 3 === 0 ? -2 : 2])
        const y = await download(arena, activate(arena, rmsNorm(upload(arena, x), upload(arena, [[2]]), 0)))
        expect(error(y, x)).toBeLessThan(tolerance)
      })
    )

    it.effect("a result of 1 MiB + 4 bytes is split over bindings of 1 MiB", () =>
      run(async (arena) => {
        const random = seeded(1)
        const { w, weight } = randomWeight(arena, random, 65, 4, "BF16")
        const x = matrix(random, (mebibyte + 4) / 4 / 65, 4)
        const y = await download(arena, matmul(arena, upload(arena, x), weight))
        expect(4 * y.flat().length).toBe(mebibyte + 4)
        expect(error(y, product(x, w))).toBeLessThan(tolerance)
      })
    )

    it.effect("what cannot be split or held is a typed error, and the device carries on", () =>
      Effect.gen(function* () {
        const oneRow = (arena) => add(arena, arena.zeros(1, mebibyte / 4 + 1), arena.zeros(1, mebibyte / 4 + 1))
        const oneBuffer = (arena) => arena.empty(arena.device.limits.bufferBytes, 1)
        for (const batch of [oneRow, oneBuffer]) {
          expect(yield* Effect.flip(run(batch))).toMatchObject({ _tag: "ComputeError", reason: "TooLarge" })
        }
        expect(yield* run((arena) => download(arena, upload(arena, [[1, 2]])))).toEqual([[1, 2]])
      })
    )

    it.effect("a prefill of 32,768 tokens is split into bounded submissions", () =>
      run(async (arena) => {
        const { encoder } = arena.device
        const before = encoder.totalWork
        const random = seeded(2)
        const { w, weight } = randomWeight(arena, random, 2, 4, "BF16")
        const x = matrix(random, 32_768, 4)
        const v = matmul(arena, upload(arena, x), weight)
        // Equal scores make each output the mean of the values so far. Separate sequences keep the test cheap.
        const length = 1024
        const branches = range(x.length / length).map((at) => ({ path: range(length, at * length), rows: length }))
        const layout = attentionLayout(arena, { queries: 1, keyValues: 1, size: 2 }, branches)
        const o = await download(arena, attention(arena, layout, arena.zeros(x.length, 2), v, v).o)

        let totals = [0, 0]
        const means = product(x, w).map((values, row) => {
          totals = values.map((value, col) => value + (row % length === 0 ? 0 : totals[col]))
          return totals.map((total) => total / ((row % length) + 1))
        })
        expect(error(o, means)).toBeLessThan(tolerance)
        expect(encoder.totalWork - before).toBeGreaterThanOrEqual(8 * submissionWork)
        expect(encoder.largestSubmission).toBeLessThanOrEqual(submissionWork)
      })
    )
  })
}
