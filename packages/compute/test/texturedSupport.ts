import { expect } from "@effect/vitest"
import { loraBackward, sliceRows } from "../src/internal.ts"
import {
  download,
  error,
  loraForward,
  loraReference,
  matrix,
  plus,
  product,
  randomWeight,
  seeded,
  tolerance,
  transpose,
  upload
} from "./support.ts"

const scale = 0.75

/** The kernels that `work` dispatches with a tensor in place of a texture. */
export const texturedKernels = async (device, work) => {
  const names = new Set()
  const dispatch = device.dispatch.bind(device)
  device.dispatch = (kernel, launch) => {
    const bound = Object.entries({ ...launch.whole, ...launch.split })
    if (bound.some(([name, value]) => kernel.bindings[name] === "texture" && value?.buffer)) names.add(kernel.name)
    dispatch(kernel, launch)
  }
  await work().finally(() => delete device.dispatch)
  return [...names].sort((a, b) => a.localeCompare(b))
}

/** A projection with LoRA runs `kernels` textured, matches float64, and gives few rows the bits of many. */
export const expectProjection = async (arena, [rows, inputs, outputs, rank], kernels) => {
  const random = seeded(rows)
  const { w, weight } = randomWeight(arena, random, outputs, inputs, "BF16")
  const [a, b, bias] = [matrix(random, rank, inputs), matrix(random, outputs, rank), matrix(random, 1, outputs)]
  const [x, dy] = [matrix(random, rows, inputs), matrix(random, rows, outputs)]
  const lora = { a: upload(arena, a), b: upload(arena, b), scale, spans: [{ first: 0, cols: outputs }] }
  const pass = async (first) => {
    const [input, dOutput] = [x, dy].map((values) => upload(arena, values.slice(first)))
    const { input: saved, y } = loraForward(arena, input, weight, lora, { bias: upload(arena, bias), plus: dOutput })
    const gradient = { a: upload(arena, a), b: upload(arena, b) }
    const dx = loraBackward(arena, saved, weight, lora, dOutput, gradient, arena.clone(input))
    const last = await Promise.all([y, dx].map((tensor) => download(arena, sliceRows(tensor, tensor.rows - 3, 3))))
    return { y, dx, last, ...gradient }
  }

  let many
  expect(await texturedKernels(arena.device, async () => (many = await pass(0)))).toEqual(kernels)
  const [low, dLow] = [product(x, a), product(dy, transpose(b))]
  const expected = {
    y: plus(loraReference(x, w, a, b, scale), dy).map((row) => plus([row], bias)[0]),
    dx: plus(x, loraReference(dy, transpose(w), transpose(b), transpose(a), scale)),
    a: plus(a, product(transpose(dLow), transpose(x)), scale),
    b: plus(b, product(transpose(dy), transpose(low)), scale)
  }
  for (const [part, values] of Object.entries(expected)) {
    expect(error(await download(arena, many[part]), values)).toBeLessThan(tolerance)
  }
  expect((await pass(rows - 3)).last).toEqual(many.last)
}
