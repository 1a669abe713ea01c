import { expect } from "@effect/vitest"
import { matmul, matmulBackward, tunings } from "../src/internal.ts"
import {
  download,
  error,
  gradientError,
  inner,
  matrix,
  onDevice,
  plus,
  product,
  randomWeight,
  run,
  seeded,
  tolerance,
  transpose,
  upload
} from "./support.ts"

// Each dtype, alignment and direction is a kernel that takes seconds to compile, so the LoRA tests cover F32.
// A shape is [rows, inputs, outputs]. The last of each kind needs several textures.
const kinds = [
  [
    "aligned BF16",
    "BF16",
    [
      [1, 8, 8],
      [17, 24, 136],
      [37, 200, 40],
      [70, 72, 1000]
    ]
  ],
  [
    "ragged F16",
    "F16",
    [
      [1, 1, 1],
      [16, 3, 129],
      [19, 8, 5],
      [33, 131, 16],
      [35, 67, 901]
    ]
  ]
] as const

/** From this many rows, a product takes the tile that is meant for a large one. */
const manyRows = 150

for (const [small, large] of [
  [tunings.software, tunings.softwareWide],
  [tunings.gpu, tunings.gpu]
]) {
  const tile = (rows, cols) => (rows < manyRows ? small.matmul(rows, cols) : large.matmul(2 ** 14, 2 ** 14))

  onDevice({ tuning: { ...small, matmul: tile }, limits: { textureSide: 64 } })(small.name, (it) => {
    for (const [kind, dtype, shapes] of kinds) {
      it.effect(`${kind}: x·Wᵀ, alone, with a bias, and added to a tensor`, () =>
        run(async (arena) => {
          const random = seeded(1)
          for (const [rows, inputs, outputs] of shapes) {
            const { w, weight } = randomWeight(arena, random, outputs, inputs, dtype)
            const x = matrix(random, rows, inputs)
            const bias = matrix(random, 1, outputs)
            const before = matrix(random, rows, outputs)
            const y = (extras) => download(arena, matmul(arena, upload(arena, x), weight, extras))
            const biased = product(x, w).map((row) => plus([row], bias)[0])

            expect(weight.parts.length > 1).toBe(outputs > 900)
            expect(error(await y({}), product(x, w))).toBeLessThan(tolerance)
            expect(error(await y({ bias: upload(arena, bias) }), biased)).toBeLessThan(tolerance)
            expect(error(await y({ plus: upload(arena, before) }), plus(product(x, w), before))).toBeLessThan(tolerance)
            expect(error(await y({ into: upload(arena, before) }), plus(product(x, w), before))).toBeLessThan(tolerance)
          }
        })
      )

      it.effect(`${kind}: the backward pass is the gradient, alone and added to a tensor`, () =>
        run(async (arena) => {
          const random = seeded(2)
          for (const [rows, inputs, outputs] of shapes) {
            const { w, weight } = randomWeight(arena, random, outputs, inputs, dtype)
            const x = matrix(random, rows, inputs)
            const dy = matrix(random, rows, outputs)
            const dx = (extras) => download(arena, matmulBackward(arena, upload(arena, dy), weight, extras))
            const expected = product(dy, transpose(w))

            expect(error(await dx({}), expected)).toBeLessThan(tolerance)
            expect(gradientError(await dx({}), (x) => inner(product(x, w), dy), x)).toBeLessThan(tolerance)
            expect(error(await dx({ into: upload(arena, x) }), plus(expected, x))).toBeLessThan(tolerance)
          }
        })
      )

      it.effect(`${kind}: a row gives the same bits in any batch`, () =>
        run(async (arena) => {
          const random = seeded(3)
          const [rows, inputs, outputs] = shapes.at(-1)
          const { weight } = randomWeight(arena, random, outputs, inputs, dtype)
          for (const [multiply, cols] of [
            [matmul, inputs],
            [matmulBackward, outputs]
          ]) {
            const x = matrix(random, rows, cols)
            const of = (x) => download(arena, multiply(arena, upload(arena, x), weight))
            const whole = await of(x)
            expect(await of(x.slice(-1))).toEqual(whole.slice(-1))
            expect(await of(x.slice(3, 21))).toEqual(whole.slice(3, 21))
          }
        })
      )
    }

    // Only the shared family stages its weights differently going backward.
    for (const multiply of large === tunings.gpu ? [matmul, matmulBackward] : [matmul]) {
      it.effect(`${multiply.name} with the largest ${large.name} tile gives the bits of the smallest`, () =>
        run(async (arena) => {
          const random = seeded(4)
          const { w, weight } = randomWeight(arena, random, 264, 136, "BF16")
          const reference = multiply === matmul ? w : transpose(w)
          const x = matrix(random, manyRows + 13, reference[0].length)
          const of = (x) => download(arena, multiply(arena, upload(arena, x), weight))
          const whole = await of(x)

          expect(error(whole, product(x, reference))).toBeLessThan(tolerance)
          expect(await of(x.slice(-5))).toEqual(whole.slice(-5))
        })
      )
    }
  })
}
