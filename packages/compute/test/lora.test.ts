import { expect } from "@effect/vitest"
import { loraBackward } from "../src/internal.ts"
import {
  bothTunings,
  download,
  error,
  gradientError,
  inner,
  loraForward,
  loraReference,
  matrix,
  onDevice,
  plus,
  randomWeight,
  run,
  seeded,
  tolerance,
  upload
} from "./support.ts"

const scale = 0.75

const problem = (arena, [rows, inputs, outputs, rank]) => {
  const random = seeded(rows)
  const { w, weight } = randomWeight(arena, random, outputs, inputs, "F32")
  const a = matrix(random, rank, inputs)
  const b = matrix(random, outputs, rank)
  const lora = { a: upload(arena, a), b: upload(arena, b), scale, spans: [{ first: 0, cols: outputs }] }

  /** The gradients are added to `start`'s values, or to nothing. */
  const pass = async (x, dy, start) => {
    const input = upload(arena, x)
    const { input: saved, y } = loraForward(arena, input, weight, lora)
    const gradient = start
      ? { a: upload(arena, start.a), b: upload(arena, start.b) }
      : { a: arena.zeros(rank, inputs), b: arena.zeros(outputs, rank) }
    const into = start && upload(arena, start.x)
    const dx = loraBackward(arena, saved, weight, lora, upload(arena, dy), gradient, into)
    return {
      y: await download(arena, y),
      dx: await download(arena, dx),
      da: await download(arena, gradient.a),
      db: await download(arena, gradient.b)
    }
  }
  return { w, weight, a, b, lora, pass, x: matrix(random, rows, inputs), dy: matrix(random, rows, outputs) }
}

for (const tuning of bothTunings) {
  // [rows, inputs, outputs, rank]. None has both widths a multiple of eight, so that they share one matmul kernel.
  const shapes = [
    ["the smallest shape", [1, 1, 1, 1]],
    ["an odd rank", [19, 13, 37, 3]],
    ["widths and a rank that are multiples of four", [21, 12, 140, 8]],
    ["a rank above 16, in fours", [5, 20, 28, 20]],
    ["an odd rank above 32", [18, 12, 131, 35]],
    ["a weight in several parts", [7, 61, 530, 5]],
    ["several slabs of rows", [2 * tuning.slabRows + 3, 7, 12, 4]],
    ["more rows than one binding holds", [1700, 41, 6, 2]]
  ] as const

  onDevice({ tuning, limits: { textureSide: 64, bindingBytes: 2 ** 18 } })(tuning.name, (it) => {
    for (const [name, shape] of shapes) {
      it.effect(`LoRA and its gradients with ${name}`, () =>
        run(async (arena) => {
          const { a, b, dy, pass, w, x } = problem(arena, shape)
          const { da, db, dx, y } = await pass(x, dy)
          const loss = (x, a, b) => inner(loraReference(x, w, a, b, scale), dy)

          expect(error(y, loraReference(x, w, a, b, scale))).toBeLessThan(tolerance)
          expect(gradientError(dx, (x) => loss(x, a, b), x)).toBeLessThan(tolerance)
          expect(gradientError(da, (a) => loss(x, a, b), a)).toBeLessThan(tolerance)
          expect(gradientError(db, (b) => loss(x, a, b), b)).toBeLessThan(tolerance)
        })
      )
    }

    it.effect("the bias is added once", () =>
      run(async (arena) => {
        const { a, b, lora, w, weight, x } = problem(arena, [3, 61, 530, 5])
        const bias = matrix(seeded(1), 1, 530)
        const { y } = loraForward(arena, upload(arena, x), weight, lora, { bias: upload(arena, bias) })
        const expected = loraReference(x, w, a, b, scale).map((row) => plus([row], bias)[0])
        expect(weight.parts.length).toBeGreaterThan(1)
        expect(error(await download(arena, y), expected)).toBeLessThan(tolerance)
      })
    )

    it.effect("gradients are added to what is there", () =>
      run(async (arena) => {
        const { a, b, dy, pass, x } = problem(arena, [19, 13, 37, 3])
        const alone = await pass(x, dy)
        const added = await pass(x, dy, { x, a, b })
        expect(error(added.dx, plus(alone.dx, x))).toBeLessThan(tolerance)
        expect(error(added.da, plus(alone.da, a))).toBeLessThan(tolerance)
        expect(error(added.db, plus(alone.db, b))).toBeLessThan(tolerance)
      })
    )

    it.effect("a row gives the same bits in any batch", () =>
      run(async (arena) => {
        const { dy, pass, x } = problem(arena, [41, 20, 37, 19])
        const whole = await pass(x, dy)
        for (const [first, end] of [
          [40, 41],
          [3, 22]
        ]) {
          const part = await pass(x.slice(first, end), dy.slice(first, end))
          expect(part.y).toEqual(whole.y.slice(first, end))
          expect(part.dx).toEqual(whole.dx.slice(first, end))
        }
      })
    )
  })
}
