/** The safetensors format: the header's length as a u64, a JSON header, and then every tensor's bytes. */
import { ModelFormatError, type ModelFile, type ModelFilesError } from "@effect-grpo/core"
import { bytesPerValue, type Dtype } from "@effect-grpo/compute/internal"
import { Effect, Record, Schema } from "effect"

export interface StoredTensor {
  readonly name: string
  readonly file: ModelFile
  readonly dtype: string
  readonly shape: ReadonlyArray<number>
  /** From the start of the file. */
  readonly offset: number
  readonly length: number
}

const Count = Schema.Int.check(Schema.isGreaterThanOrEqualTo(0))
const Entries = Schema.Record(
  Schema.String,
  Schema.Struct({ dtype: Schema.String, shape: Schema.Array(Count), data_offsets: Schema.Tuple([Count, Count]) })
)
const Header = Schema.fromJsonString(Schema.Record(Schema.String, Schema.Unknown))

/** The format's own limit. */
const largestHeader = 100_000_000

const fetchAgain = "Delete the file, then download or copy it again."

export const inMemory = (location: string, bytes: Uint8Array): ModelFile => ({
  location,
  size: bytes.length,
  read: (offset, length) => Effect.succeed(bytes.subarray(offset, offset + length))
})

export const readHeader = Effect.fnUntraced(function* (
  file: ModelFile
): Effect.fn.Return<ReadonlyArray<StoredTensor>, ModelFormatError | ModelFilesError> {
  const truncated = (needed: number): ModelFormatError =>
    new ModelFormatError({
      reason: "Truncated",
      message: `${file.location} is truncated: it has ${file.size} bytes, and needs at least ${needed}.`,
      remedy: fetchAgain
    })
  const malformed = (problem: string, remedy = fetchAgain): ModelFormatError =>
    new ModelFormatError({
      reason: "Malformed",
      message: `${file.location} is not a safetensors file: ${problem}.`,
      remedy
    })

  if (file.size < 8) return yield* truncated(8)
  const start = Buffer.from(yield* file.read(0, 8))
  if (start.toString() === "version ") return yield* malformed("it is a Git LFS pointer", "Run `git lfs pull` there.")
  const headerLength = Number(start.readBigUInt64LE())
  if (headerLength > largestHeader) return yield* malformed("it does not start with a header")
  const data = 8 + headerLength
  if (data > file.size) return yield* truncated(data)

  const entries = yield* Schema.decodeEffect(Header)(new TextDecoder().decode(yield* file.read(8, headerLength))).pipe(
    Effect.flatMap((header) => Schema.decodeUnknownEffect(Entries)(Record.remove(header, "__metadata__"))),
    Effect.mapError(() => malformed("its header does not list tensors"))
  )
  const tensors = Object.entries(entries).map(([name, { data_offsets: offsets, dtype, shape }]) => {
    const [from, to] = offsets
    return { name, file, dtype, shape, offset: data + from, length: to - from }
  })
  const end = tensors.reduce((furthest, { length, offset }) => Math.max(furthest, offset + length), data)
  if (end > file.size) return yield* truncated(end)
  const wrong = tensors.find(
    ({ dtype, length, shape }) => isDtype(dtype) && length !== shape.reduce((a, b) => a * b, bytesPerValue[dtype])
  )
  return wrong ? yield* malformed(`the size of ${wrong.name} does not fit its shape`) : tensors
})

export const isDtype = (dtype: string): dtype is Dtype => Object.hasOwn(bytesPerValue, dtype)

/** The tensor's type, if the kernels can read it. */
export const dtypeOf = ({ dtype, file, name }: StoredTensor): Effect.Effect<Dtype, ModelFormatError> =>
  isDtype(dtype)
    ? Effect.succeed(dtype)
    : Effect.fail(
        new ModelFormatError({
          reason: "Unsupported",
          message: `${name} in ${file.location} is stored as ${dtype}.`,
          remedy: "Use weights in bf16, f16 or f32."
        })
      )

export interface TensorToStore {
  readonly name: string
  readonly dtype: Dtype
  readonly shape: ReadonlyArray<number>
  readonly data: ArrayBufferView
}

export const readTensor = Effect.fnUntraced(function* (
  tensor: StoredTensor
): Effect.fn.Return<TensorToStore & { readonly data: Uint8Array }, ModelFormatError | ModelFilesError> {
  const { file, length, name, offset, shape } = tensor
  return { name, shape, dtype: yield* dtypeOf(tensor), data: yield* file.read(offset, length) }
})

/** All that comes before the tensors' bytes, which follow in the same order. */
export const encodeHeader = (tensors: ReadonlyArray<Omit<StoredTensor, "file" | "offset">>): Uint8Array => {
  let end = 0
  const entries = tensors.map(({ dtype, length, name, shape }) => [
    name,
    { dtype, shape, data_offsets: [end, (end += length)] }
  ])
  const json = Buffer.from(JSON.stringify({ __metadata__: { format: "pt" }, ...Object.fromEntries(entries) }))
  const header = Buffer.alloc(8 + Math.ceil(json.length / 8) * 8, " ")
  header.writeBigUInt64LE(BigInt(header.length - 8))
  json.copy(header, 8)
  return header
}

export const encodeSafetensors = (tensors: ReadonlyArray<TensorToStore>): Uint8Array =>
  Buffer.concat([
    encodeHeader(tensors.map((tensor) => ({ ...tensor, length: tensor.data.byteLength }))),
    ...tensors.map(({ data }) => new Uint8Array(data.buffer, data.byteOffset, data.byteLength))
  ])
