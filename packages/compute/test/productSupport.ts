/** Several projections as one product, with a norm before it and LoRA on some of them, against float64. */
import { expect } from "@effect/vitest"
import { loraBackward, loraInput, matmul, notKept, rmsNorm, sliceRows } from "../src/internal.ts"
import {
  apart,
  download,
  error,
  matrix,
  plus,
  product,
  randomWeight,
  range,
  rmsNormReference,
  seeded,
  sum,
  transpose,
  upload
} from "./support.ts"

const scale = 0.75

/** `widths` are the projections', and those at `adapted` have LoRA. */
export const expectProduct = async (arena, { adapted, dtype = "BF16", inputs, rank, rows, widths }, tolerance) => {
  const random = seeded(rows + inputs)
  const outputs = sum(widths)
  const { w, weight } = randomWeight(arena, random, outputs, inputs, dtype)
  const [source, norm, bias] = [matrix(random, rows, inputs), matrix(random, 1, inputs), matrix(random, 1, outputs)]
  const [dy, residual] = range(2).map(() => matrix(random, rows, outputs))
  const factors = adapted.map((at) => ({
    at,
    a: matrix(random, rank, inputs, 0.3),
    b: matrix(random, widths[at], rank)
  }))
  const stacked = (side) => factors.flatMap((own) => own[side])
  const spans = adapted.map((at) => ({ first: sum(widths.slice(0, at)), cols: widths[at] }))
  const lora = { a: upload(arena, stacked("a")), b: upload(arena, stacked("b")), scale, spans }

  const forward = (own, more = {}) => {
    const pick = (values) =>
      upload(
        arena,
        own.map((row) => values[row])
      )
    const input = loraInput(arena, arena, rmsNorm(pick(source), upload(arena, norm), 1e-6), lora)
    return {
      input,
      y: matmul(arena, input.x, weight, { ...input, bias: upload(arena, bias), plus: pick(residual), ...more })
    }
  }
  const { input, y } = forward(range(rows))
  const gradient = { a: arena.clone(lora.a), b: arena.clone(lora.b) }
  const dx = loraBackward(arena, input, weight, lora, upload(arena, dy), gradient)

  const x = rmsNormReference(source, norm, 1e-6)
  const dys = apart(dy, ...widths)
  const merged = apart(transpose(w), ...widths).flatMap((own, at) => {
    const { a, b } = factors.find((one) => one.at === at) ?? {}
    return a ? plus(transpose(own), product(b, transpose(a)), scale) : transpose(own)
  })
  const outer = (left, right) => product(transpose(left), transpose(right))
  const expected = {
    y: plus(product(x, merged), residual).map((row) => plus([row], bias)[0]),
    dx: product(dy, transpose(merged)),
    a: factors.flatMap(({ a, at, b }) => plus(a, outer(product(dys[at], transpose(b)), x), scale)),
    b: factors.flatMap(({ a, at, b }) => plus(b, outer(dys[at], product(x, a)), scale))
  }
  for (const [name, tensor] of Object.entries({ y, dx, ...gradient })) {
    expect(error(await download(arena, tensor), expected[name]), `the error of ${name}`).toBeLessThan(tolerance)
  }

  // However few the rows, whether they are picked out, and wherever else they are kept, their bits are the same.
  const whole = await download(arena, y)
  for (const own of [[rows - 1], range(Math.min(rows, 11)).toReversed(), range(rows).slice(1)].filter(
    ({ length }) => length > 0
  )) {
    const table = arena.zeros(own.length + 1, outputs)
    const count = Math.max(1, own.length - 1)
    const places = arena.indices(own.map((_, at) => (at < count ? at + 1 : notKept)))
    const copy = (result) => arena.device.copy(sliceRows(result, 0, count), sliceRows(table, 1, count))
    const picked = own.map((row) => whole[row])
    const zeros = range(outputs).fill(0)
    expect(await download(arena, forward(own, { kept: { table, places, copy } }).y)).toEqual(picked)
    expect(await download(arena, table)).toEqual([zeros, ...picked.map((row, at) => (at < count ? row : zeros))])

    const only = { rows: arena.indices(own), output: arena.zeros(rows, outputs) }
    expect(await download(arena, forward(range(rows), { only }).y)).toEqual(
      whole.map((row, at) => (own.includes(at) ? row : zeros))
    )
  }
}

/** Seeded sizes. All are multiples of `unit`. */
export const randomProduct = (seed, unit) => {
  const random = seeded(seed)
  const widths = range(random.int(1, 4)).map(() => unit * random.int(1, Math.ceil(70 / unit)))
  const adapted = range(widths.length).filter((at) => at === widths.length - 1 || random.next() < 0.6)
  const sizes = { rows: random.int(1, 100), inputs: unit * random.int(1, Math.ceil(700 / unit)), widths, adapted }
  return { ...sizes, rank: unit === 1 ? random.int(1, 19) : 4 * random.int(1, 5) }
}
