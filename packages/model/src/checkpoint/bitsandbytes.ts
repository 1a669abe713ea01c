/** Weights that bitsandbytes saved in NF4. Each is a tensor of codes, with its scales and its shape in others beside it. */
import { packings } from "@effect-grpo/compute/internal"
import { type ModelFilesError, ModelFormatError } from "@effect-grpo/core"
import { Effect, Number, Schema } from "effect"
import { toFloats } from "../export/values.ts"
import { computedTensor } from "./quantize.ts"
import type { StoredTensor } from "./safetensors.ts"

type ReadError = ModelFormatError | ModelFilesError

const Size = Schema.Int.check(Schema.isGreaterThan(0))
const State = Schema.fromJsonString(
  Schema.Struct({
    shape: Schema.Tuple([Size, Size]),
    blocksize: Size.check(Schema.isMultipleOf(64)),
    /** With double quantisation. */
    nested_blocksize: Schema.optional(Size),
    nested_offset: Schema.optional(Schema.Finite)
  })
)

const stateSuffix = ".quant_state.bitsandbytes__nf4"
const companion = /\.weight\.(?:(?:nested_)?(?:absmax|quant_map)|quant_state\.bitsandbytes__nf4)$/

const whole = ({ file, length, offset }: StoredTensor): Effect.Effect<Uint8Array, ModelFilesError> =>
  file.read(offset, length)

const joined = Effect.fnUntraced(function* (
  codes: StoredTensor,
  byName: ReadonlyMap<string, StoredTensor>
): Effect.fn.Return<StoredTensor, ReadError> {
  const malformed = (problem: string): ModelFormatError =>
    new ModelFormatError({
      reason: "Malformed",
      message: `${codes.name} in ${codes.file.location} is not a whole NF4 weight: ${problem}.`,
      remedy: "Download or save the model again."
    })
  const state = yield* Schema.decodeEffect(State)(
    new TextDecoder().decode(yield* whole(byName.get(codes.name + stateSuffix)!))
  ).pipe(
    Effect.mapError(({ message }) => malformed(`its quant_state cannot be used: ${message.replaceAll(/\s+/g, " ")}`))
  )
  const { blocksize, nested_blocksize: nestedSize, nested_offset: offset = 0, shape } = state
  const size = Number.multiplyAll(shape)
  if (codes.length < size / 2) return yield* malformed("it has too few codes")
  const part = (name: string, dtype: "F32" | "U8", count: number): Effect.Effect<StoredTensor, ModelFormatError> => {
    const own = byName.get(`${codes.name}.${name}`)
    return own?.dtype === dtype && own.length === Math.ceil(count) * (dtype === "F32" ? 4 : 1)
      ? Effect.succeed(own)
      : Effect.fail(malformed(`its ${name} is missing, or of another size or type`))
  }
  const floats = (tensor: StoredTensor, first: number, end: number): Effect.Effect<Float32Array, ModelFilesError> =>
    Effect.map(tensor.file.read(tensor.offset + 4 * first, 4 * (end - first)), (bytes) => toFloats("F32", bytes))

  const absmax = yield* part("absmax", nestedSize ? "U8" : "F32", size / blocksize)
  const nested = nestedSize && {
    size: nestedSize,
    levels: yield* part("nested_quant_map", "F32", 256),
    scales: yield* part("nested_absmax", "F32", size / blocksize / nestedSize)
  }
  const scalesOf = Effect.fnUntraced(function* (first: number, end: number) {
    if (!nested) return yield* floats(absmax, first, end)
    const [levels, outer] = [yield* floats(nested.levels, 0, 256), Math.floor(first / nested.size)]
    const scales = yield* floats(nested.scales, outer, Math.ceil(end / nested.size))
    return Float32Array.from(
      yield* absmax.file.read(absmax.offset + first, end - first),
      (code, at) =>
        Math.fround(levels[code]! * scales[Math.floor((first + at) / nested.size) - outer]!) + Math.fround(offset)
    )
  })

  return computedTensor(
    { ...codes, shape },
    "NF4",
    packings.NF4,
    Effect.fnUntraced(function* (first, count) {
      const scaleOf = (block: number): number => Math.floor((64 * block) / blocksize)
      const scales = yield* scalesOf(scaleOf(first), scaleOf(first + count - 1) + 1)
      const own = yield* codes.file.read(codes.offset + 32 * first, Math.min(32 * count, codes.length - 32 * first))
      const blocks = Buffer.alloc(36 * count)
      for (let at = 0; at < count; at++) {
        blocks.writeFloatLE(scales[scaleOf(first + at) - scaleOf(first)]!, 36 * at)
        blocks.set(own.subarray(32 * at, 32 * at + 32), 36 * at + 4)
      }
      return blocks
    })
  )
})

/** The same tensors, with each such weight as one of the dtype NF4. */
export const joinNf4 = (
  tensors: ReadonlyArray<StoredTensor>
): Effect.Effect<ReadonlyArray<StoredTensor>, ReadError> => {
  const byName = new Map(tensors.map((tensor) => [tensor.name, tensor]))
  return Effect.forEach(
    tensors.filter(({ name }) => !companion.test(name)),
    (tensor) => (byName.has(tensor.name + stateSuffix) ? joined(tensor, byName) : Effect.succeed(tensor))
  )
}
