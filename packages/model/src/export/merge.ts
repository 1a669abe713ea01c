/** A checkpoint with W + (alpha / r)·B·A in place of each adapted W, as streams of a few rows at a time. */
import { bytesPerValue, type Dtype } from "@effect-grpo/compute/internal"
import {
  ModelFormatError,
  ExportError,
  type ModelFile,
  ModelFiles,
  type ModelFilesError,
  Progress
} from "@effect-grpo/core"
import { Effect, type Scope, Stream } from "effect"
import type { SavedAdapter } from "../adapter/peft.ts"
import { dtypeOf, encodeHeader, isDtype, readTensor, type StoredTensor } from "../checkpoint/safetensors.ts"
import { decoderName } from "../checkpoint/tensors.ts"
import type { OutputFile } from "./destination.ts"
import { configIn, indexOfSize, readLayout } from "./layout.ts"
import { addUpdate, fromFloats, type LowRank, squaredDistance, toFloats } from "./values.ts"

type MergeError = ModelFormatError | ModelFilesError | ExportError

/** How much of a tensor is in memory at once. */
const pieceBytes = 2 ** 21

/** Sums of squares over the adapted weights: of the update, and of what rounding them changed. */
export interface Rounding {
  update: number
  error: number
}

/** A tensor as it will be written. */
interface Planned extends Omit<StoredTensor, "file" | "offset"> {
  readonly source: StoredTensor
}

/** Qwen3.5 is published with these in f32, and a checkpoint that is all f32 cannot show it. */
const needsF32 = /\.linear_attn\.(A_log|norm\.weight)$/

/** Integers stay as they are, and so does an f32 tensor that the checkpoint keeps wider than its matrices. */
const plan = (source: StoredTensor, dtype: Dtype, isAllF32: boolean): Planned => {
  const { name, shape } = source
  if (!isDtype(source.dtype) || (source.dtype === "F32" && shape.length < 2 && (!isAllF32 || needsF32.test(name)))) {
    return { ...source, source }
  }
  return { name, shape, dtype, length: (source.length / bytesPerValue[source.dtype]) * bytesPerValue[dtype], source }
}

const valueBytes = ({ length, shape }: Planned): number => length / shape.reduce((a, b) => a * b, 1) || 0

/** The library's name for each adapted projection, by the tensor that holds its weight. */
const adaptedTensors = Effect.fnUntraced(function* (
  tensors: ReadonlyArray<StoredTensor>,
  { shape }: SavedAdapter
): Effect.fn.Return<ReadonlyMap<StoredTensor, string>, ModelFormatError, ModelFiles> {
  const { id } = yield* ModelFiles
  const stored = Map.groupBy(tensors, ({ name }) => decoderName(name))
  const adapted = new Map<StoredTensor, string>()
  for (const { inputs, name, outputs } of shape.projections) {
    const copies = stored.get(`${name}.weight`) ?? []
    const wrong = copies.find((tensor) => tensor.shape.join() !== `${outputs},${inputs}`)
    if (wrong || copies.length === 0) {
      const found = wrong ? wrong.shape.join(" × ") : "missing"
      return yield* new ModelFormatError({
        reason: "Malformed",
        message: `The config of ${id} needs a tensor ${name}.weight of ${outputs} × ${inputs}, and it is ${found}.`,
        remedy: "Use the config.json and the weights of one and the same model."
      })
    }
    yield* Effect.forEach(copies, dtypeOf)
    for (const tensor of copies) adapted.set(tensor, name)
  }
  return adapted
})

const readUpdate = Effect.fnUntraced(function* (
  { factors, shape }: SavedAdapter,
  name: string
): Effect.fn.Return<LowRank, ModelFormatError | ModelFilesError> {
  const floats = (tensor: StoredTensor): Effect.Effect<Float32Array, ModelFormatError | ModelFilesError> =>
    Effect.map(readTensor(tensor), ({ data, dtype }) => toFloats(dtype, data))
  const { a, b } = factors.get(name)!
  return { a: yield* floats(a), b: yield* floats(b), rank: shape.r, scale: shape.alpha / shape.r }
})

const pieces = (
  file: ModelFile,
  offset = 0,
  length = file.size,
  step = pieceBytes
): Stream.Stream<Uint8Array, ModelFilesError> =>
  Stream.fromIterable(Array.from({ length: Math.ceil(length / step) }, (_, index) => index * step)).pipe(
    Stream.mapEffect((start) => file.read(offset + start, Math.min(step, length - start)))
  )

const notFinite = (name: string, isOverflow: boolean): ExportError =>
  new ExportError({
    reason: "NotFinite",
    message: `${name} has a value that is ${isOverflow ? "too large for the chosen dtype" : "infinite or not a number"}.`,
    remedy: isOverflow
      ? "Merge in a dtype of wider range: bf16 or f32."
      : "Use an adapter and a model that have not diverged."
  })

const contents = (
  { dtype: to, name, source }: Planned,
  update: LowRank | undefined,
  rounding: Rounding
): Stream.Stream<Uint8Array, MergeError> => {
  const { dtype: from, file, length, offset, shape } = source
  if (!isDtype(from) || !isDtype(to) || (from === to && !update)) return pieces(file, offset, length)

  const rowBytes = (update ? shape[1]! : 1) * bytesPerValue[from]
  const rows = Math.ceil(pieceBytes / rowBytes)
  return Stream.mapEffect(pieces(file, offset, length, rows * rowBytes), (bytes, index) => {
    const values = toFloats(from, bytes)
    if (update) rounding.update += addUpdate(values, index * rows, update)
    const rounded = fromFloats(to, values)
    const error = squaredDistance(values, toFloats(to, rounded))
    if (update) rounding.error += error
    return Number.isFinite(error)
      ? Effect.succeed(rounded)
      : Effect.fail(notFinite(name, values.every(Number.isFinite)))
  })
}

/** Every file of the merged model. `rounding` grows as they are read. */
export const mergedFiles = Effect.fnUntraced(function* (
  adapter: SavedAdapter,
  dtype: Dtype,
  rounding: Rounding
): Effect.fn.Return<ReadonlyArray<OutputFile<MergeError>>, MergeError, ModelFiles | Scope.Scope> {
  const { companions, config, index, shards } = yield* readLayout
  const tensors = [...shards.values()].flat()
  const adapted = yield* adaptedTensors(tensors, adapter)
  const isAllF32 = tensors.every((tensor) => tensor.dtype === "F32" || !isDtype(tensor.dtype))
  // Wider values go first, so that each tensor is aligned for a reader that maps the file.
  const planned = [...shards].map(([name, stored]) => ({
    name,
    tensors: stored.map((tensor) => plan(tensor, dtype, isAllF32)).sort((a, b) => valueBytes(b) - valueBytes(a))
  }))

  const total = planned.flatMap(({ tensors }) => tensors).reduce((sum, { length }) => sum + length, 0)
  const report = yield* (yield* Progress).track({ label: "Merging", total, unit: "bytes" })
  let done = 0
  const write = (tensor: Planned): Stream.Stream<Uint8Array, MergeError> => {
    const projection = adapted.get(tensor.source)
    return Stream.fromEffect(projection === undefined ? Effect.undefined : readUpdate(adapter, projection)).pipe(
      Stream.flatMap((update) => contents(tensor, update, rounding)),
      Stream.tap((bytes) => report((done += bytes.length)))
    )
  }

  const text = (name: string, value: string): OutputFile<never> => [name, Stream.succeed(Buffer.from(value))]
  return [
    text("config.json", configIn(dtype, config)),
    ...(index ? [text(index.name, indexOfSize(total, index.contents))] : []),
    ...[...companions].map(([name, file]) => [name, pieces(file)] as const),
    ...planned.map(({ name, tensors }): OutputFile<MergeError> => [
      name,
      Stream.concat(Stream.succeed(encodeHeader(tensors)), Stream.flatMap(Stream.fromIterable(tensors), write))
    ])
  ]
})
