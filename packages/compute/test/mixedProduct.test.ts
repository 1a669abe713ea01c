/** Products on subgroup matrices. */
import { expect } from "@effect/vitest"
import { matmul, matmulBackward, tunings, uploadWeight } from "../src/internal.ts"
import { matrixShape } from "../src/ops/matmul/matrices.ts"
import { expectExperts } from "./expertsSupport.ts"
import { expectProduct, randomProduct } from "./productSupport.ts"
import {
  download,
  error,
  flat,
  matrix,
  onDevice,
  product,
  randomWeight,
  range,
  run,
  seeded,
  transpose,
  upload
} from "./support.ts"

/** Each operand is rounded to eleven bits. */
const tolerance = 2 * 2 ** -11

const mixed = (batch) => run(batch, "mixed")

onDevice({ tuning: tunings.gpu })((it) => {
  it.effect.each([1, 2, 3])("projections of aligned sizes that share an input, seed %i", (seed) =>
    mixed((arena) => expectProduct(arena, randomProduct(seed, 8), tolerance))
  )

  it.effect.each([4, 5, 6])("projections of any sizes with f32 weights, seed %i", (seed) =>
    mixed((arena) => expectProduct(arena, { ...randomProduct(seed, 1), dtype: "F32" }, tolerance))
  )

  it.effect.each(["Q8", "NF4"])("projections and experts in %s", (dtype) =>
    mixed(async (arena) => {
      await expectProduct(arena, { ...randomProduct(1, 8), inputs: 320, dtype }, tolerance)
      await expectExperts(
        arena,
        { tokens: 20, experts: 5, active: 2, renormalises: true, rows: 21, cols: 64, dtype },
        2 * tolerance
      )
    })
  )

  it.effect("the largest tile matches float64 both ways, and gives the bits of the smallest", () =>
    mixed(async (arena) => {
      const [rows, narrow, wide] = [129, 40, 8072]
      expect(matrixShape(rows, wide)).toBe("large")
      const x = matrix(seeded(1), rows, narrow)
      for (const multiply of [matmul, matmulBackward]) {
        const { w, weight } = randomWeight(
          arena,
          seeded(2),
          ...(multiply === matmul ? [wide, narrow] : [narrow, wide]),
          "BF16"
        )
        const of = (x) => download(arena, multiply(arena, upload(arena, x), weight))
        const whole = await of(x)
        expect(error(whole, product(x, multiply === matmul ? w : transpose(w)))).toBeLessThan(tolerance)
        expect(await of(x.slice(-3))).toEqual(whole.slice(-3))
      }
    })
  )

  it.effect.each([1e-9, 1, 1e7])(
    "rows from 1e-12 to 1e12 in one batch all keep their precision, with weights of %f",
    (size) =>
      mixed(async (arena) => {
        const random = seeded(3)
        const x = range(9, -4).flatMap((power) => matrix(random, 1, 21, 1000 ** power))
        const w = matrix(random, 21, 21, size)
        const weight = uploadWeight(arena.device, 21, "F32", flat(w))
        for (const [multiply, reference] of [
          [matmul, w],
          [matmulBackward, transpose(w)]
        ]) {
          const y = await download(arena, multiply(arena, upload(arena, [...x, range(21).fill(0)]), weight))
          expect(y.pop()).toEqual(range(21).fill(0))
          product(x, reference).forEach((row, at) => expect(error([y[at]], [row])).toBeLessThan(tolerance))
        }
      })
  )
})
