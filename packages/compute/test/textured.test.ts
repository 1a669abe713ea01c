import { tunings } from "../src/internal.ts"
import { expectProjection } from "./texturedSupport.ts"
import { onDevice, run } from "./support.ts"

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

onDevice({ tuning: tunings.software, limits })("textured kernels", (it) => {
  for (const [name, sizes, kernels] of cases) {
    it.effect(`${name}: a projection with LoRA matches float64, and few rows give the bits of many`, () =>
      run((arena) => expectProjection(arena, sizes, kernels))
    )
  }
})
