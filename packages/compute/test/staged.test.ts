import { expect } from "@effect/vitest"
import { loraBackward, loraForward, sliceRows, tunings } from "../src/internal.ts"
import {
  download,
  error,
  loraReference,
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

const scale = 0.75

/** The kernels that `work` dispatches with a tensor in place of a texture. */
const stagedKernels = async (device, work) => {
  const names = new Set()
  const dispatch = device.dispatch.bind(device)
  device.dispatch = (kernel, launch) => {
    if (Object.keys(launch.split).some((name) => kernel.bindings[name] === "texture")) names.add(kernel.name)
    dispatch(kernel, launch)
  }
  await work().finally(() => delete device.dispatch)
  return [...names].sort((a, b) => a.localeCompare(b))
}

const all = ["lora gradient", "lora project", "matmul", "matmul backward"]

// [rows, inputs, outputs, rank]. Each depth of block and each step of ranks is a kernel that takes a second to compile.
const cases = [
  ["one block", [20, 192, 192, 16], all],
  ["several blocks, parts and windows", [203, 384, 1152, 4], all],
  ["a rank above 16", [37, 128, 32, 20], all.slice(0, 3)],
  ["columns that end inside a workgroup", [45, 192, 72, 8], all.slice(0, 3)]
] as const

// A part of the widest weight has 384 rows, and a binding of its output 56.
const limits = { textureSide: 144, bindingBytes: 2 ** 18 }

onDevice({ tuning: tunings.software, limits })("staged kernels", (it) => {
  for (const [name, [rows, inputs, outputs, rank], kernels] of cases) {
    it.effect(`${name}: a projection with LoRA matches float64, and few rows give the bits of many`, () =>
      run(async (arena) => {
        const random = seeded(rows)
        const { w, weight } = randomWeight(arena, random, outputs, inputs, "BF16")
        const [a, b, bias] = [matrix(random, rank, inputs), matrix(random, outputs, rank), matrix(random, 1, outputs)]
        const [x, dy] = [matrix(random, rows, inputs), matrix(random, rows, outputs)]
        const lora = { a: upload(arena, a), b: upload(arena, b), scale }
        const pass = async (first) => {
          const [input, dOutput] = [x, dy].map((values) => upload(arena, values.slice(first)))
          const { low, y } = loraForward(arena, input, weight, lora, { bias: upload(arena, bias), plus: dOutput })
          const gradient = { a: upload(arena, a), b: upload(arena, b) }
          const dx = loraBackward(arena, { x: input, low }, weight, lora, dOutput, gradient, arena.clone(input))
          const last = await Promise.all(
            [y, dx].map((tensor) => download(arena, sliceRows(tensor, tensor.rows - 3, 3)))
          )
          return { y, dx, last, ...gradient }
        }

        let many
        expect(await stagedKernels(arena.device, async () => (many = await pass(0)))).toEqual(kernels)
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
      })
    )
  }
})
