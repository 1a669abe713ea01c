import { expect, it } from "@effect/vitest"
import { Effect, Option } from "effect"
import { ModelFiles } from "effect-grpo"
import { MockModelFiles } from "effect-grpo/testing"
import { type Random, seeded } from "../../../test/support/random.ts"
import { dtypeOf, encodeSafetensors, readHeader } from "../src/checkpoint/safetensors.ts"

const read = (contents: string | Uint8Array) =>
  ModelFiles.use(({ open }) => open("file")).pipe(
    Effect.flatMap((file) => readHeader(Option.getOrThrow(file))),
    Effect.provide(MockModelFiles.layer({ file: contents }))
  )

const randomTensors = (random: Random, count: number) =>
  Array.from({ length: count }, (_, index) => {
    const dtype = random.pick(["BF16", "F16", "F32"] as const)
    const shape = Array.from({ length: random.int(0, 3) }, () => random.int(0, 4))
    const length = shape.reduce((a, b) => a * b, dtype === "F32" ? 4 : 2)
    const data = Uint8Array.from({ length }, () => random.int(0, 255))
    return { name: `${random.pick(["model.norm", 'é"😀', ""])}.${index}`, dtype, shape, data }
  })

/** Unpadded, as older writers left it. */
const withHeader = (header: unknown, dataLength = 0) => {
  const json = Buffer.from(typeof header === "string" ? header : JSON.stringify(header))
  const length = Buffer.alloc(8)
  length.writeBigUInt64LE(BigInt(json.length))
  return Buffer.concat([length, json, Buffer.alloc(dataLength)])
}

it.effect("reads back what was written", () =>
  Effect.gen(function* () {
    for (let seed = 0; seed < 100; seed++) {
      const tensors = randomTensors(seeded(seed), seed % 7)
      const stored = yield* Effect.forEach(yield* read(encodeSafetensors(tensors)), ({ file, ...tensor }) =>
        Effect.map(file.read(tensor.offset, tensor.length), (data) => ({ ...tensor, data }))
      )
      expect(stored).toMatchObject(tensors)
    }
  })
)

it.effect("a file cut at any byte is truncated", () =>
  Effect.gen(function* () {
    const whole = encodeSafetensors(randomTensors(seeded(3), 4))
    for (let length = 0; length < whole.length; length++) {
      const error = yield* Effect.flip(read(whole.subarray(0, length)))
      expect(error).toMatchObject({ _tag: "ModelFormatError", reason: "Truncated" })
      expect(error.message).toContain(`it has ${length} bytes`)
    }
  })
)

it.effect.each([
  { name: "a web page", contents: "<!doctype html><html>", says: /does not start with a header/ },
  { name: "a Git LFS pointer", contents: "version https://git-lfs.github.com/spec/v1\n", says: /git lfs pull/ },
  { name: "a header that is not JSON", contents: withHeader("{nope"), says: /does not list tensors/ },
  { name: "an entry without offsets", contents: withHeader({ a: { dtype: "F32", shape: [] } }), says: /not list/ },
  {
    name: "a size that is not the shape's",
    contents: withHeader({ a: { dtype: "F32", shape: [3], data_offsets: [0, 8] } }, 8),
    says: /size of a/
  },
  {
    name: "offsets that run backwards",
    contents: withHeader({ a: { dtype: "F32", shape: [2], data_offsets: [8, 0] } }, 8),
    says: /size of a/
  }
])("$name is malformed", ({ contents, says }) =>
  Effect.gen(function* () {
    const error = yield* Effect.flip(read(contents))
    expect(error.reason).toBe("Malformed")
    expect(`${error.message} ${error.remedy}`).toMatch(says)
  })
)

it.effect("a tensor of another type is refused only when it is used", () =>
  Effect.gen(function* () {
    const [steps] = yield* read(withHeader({ steps: { dtype: "I64", shape: [1], data_offsets: [0, 8] } }, 8))
    expect(yield* Effect.flip(dtypeOf(steps!))).toMatchObject({ reason: "Unsupported", message: /steps.*I64/ })
  })
)
