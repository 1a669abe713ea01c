/** Streams a checkpoint's weights to the device, one part of one matrix at a time. */
import {
  add,
  type Arena,
  canSharePart,
  destroyParts,
  type Device,
  type Dtype,
  isPacking,
  paddedRows,
  reshape,
  rowBytesOf,
  rowsPerPart,
  scaleInPlace,
  sliceRows,
  uploadPart,
  type WeightPart,
  type WeightType,
  widen
} from "@effect-grpo/compute/internal"
import { ModelFormatError, type ComputeError, type ModelFilesError, Progress } from "@effect-grpo/core"
import { Array as Arr, Effect, Number, type Scope } from "effect"
import type { Manifest } from "./Manifest.ts"
import { dtypeOf, type StoredTensor } from "./safetensors.ts"

type LoadError = ModelFormatError | ModelFilesError | ComputeError

type Typed = Omit<StoredTensor, "dtype"> & { readonly dtype: WeightType }

/** The matrices of a stack that go into parts together. */
const runsOf = (device: Device, stack: ReadonlyArray<Typed>): ReadonlyArray<ReadonlyArray<Typed>> => {
  const runs: Array<Array<Typed>> = []
  for (const tensor of stack) {
    const last = runs.at(-1)
    const rows = [...(last ?? []), tensor].map(({ shape }) => shape[0]!)
    if (last?.[0]!.dtype === tensor.dtype && canSharePart(device, rows)) last.push(tensor)
    else runs.push([tensor])
  }
  return runs
}

/** Bytes of tensors as if each followed the last. */
const readAcross = Effect.fnUntraced(function* (
  tensors: ReadonlyArray<Typed>,
  start: number,
  end: number
): Effect.fn.Return<Uint8Array, ModelFilesError | ModelFormatError> {
  const pieces: Array<Uint8Array> = []
  let before = 0
  for (const { file, length, offset } of tensors) {
    const [from, to] = [Math.max(0, start - before), Math.min(length, end - before)]
    if (from < to) pieces.push(yield* file.read(offset + from, to - from))
    before += length
  }
  return pieces.length === 1 ? pieces[0]! : Buffer.concat(pieces)
})

const bytesIn = (tensors: ReadonlyArray<Pick<StoredTensor, "length">>): number =>
  Number.sumAll(tensors.map(({ length }) => length))

const mixedExperts = (one: Typed, other: Typed): ModelFormatError =>
  new ModelFormatError({
    reason: "Unsupported",
    message: `${one.name} is stored as ${one.dtype}, and ${other.name} as ${other.dtype}.`,
    remedy: "Use a checkpoint that stores a layer's experts alike."
  })

const typeOf = (tensor: StoredTensor): Effect.Effect<WeightType, ModelFormatError> =>
  isPacking(tensor.dtype) ? Effect.succeed(tensor.dtype) : dtypeOf(tensor)

/** Fills the manifest. Vectors go into `arena`; matrices last until the scope closes. */
export const loadWeights = Effect.fnUntraced(function* (
  arena: Arena,
  manifest: Manifest,
  tensors: ReadonlyArray<StoredTensor>
): Effect.fn.Return<void, LoadError, Scope.Scope> {
  const { device } = arena
  const uploaded: Array<WeightPart> = []
  yield* Effect.addFinalizer(() => Effect.ignore(device.run(() => destroyParts(device, uploaded))))

  const loadVector = Effect.fnUntraced(function* (
    name: string,
    stack: ReadonlyArray<Typed>
  ): Effect.fn.Return<void, LoadError> {
    const stored = yield* Effect.forEach(stack, ({ file, length, offset }) => file.read(offset, length))
    const size = Number.sumAll(stack.map(({ shape }) => Number.multiplyAll(shape)))
    const vector = yield* device.run((scratch) => {
      const values = scratch.empty(size, 1)
      let first = 0
      for (const [{ dtype }, bytes] of Arr.zip(stack, stored)) {
        const own = widen(scratch, 1, dtype as Dtype, bytes)
        device.copy(own, sliceRows(values, first, own.rows))
        first += own.rows
      }
      const centre = scratch.upload(new Float32Array(size).fill(manifest.zeroCentred.has(name) ? 1 : 0))
      const [loaded, scale] = [add(arena, values, centre), manifest.scales.get(name)]
      return reshape(scale ? scaleInPlace(device, loaded, scratch.upload(Float32Array.of(scale))) : loaded, size)
    })
    manifest.vectors.set(name, vector)
  })

  /** Gives the part's rows. */
  const upload = (
    cols: number,
    dtype: WeightType,
    first: number,
    bytes: Uint8Array
  ): Effect.Effect<number, ComputeError> =>
    device.run(async () => {
      uploaded.push(uploadPart(device, cols, dtype, first, bytes))
      // Until the upload has run, Dawn holds a second copy of it.
      await device.finish()
      return uploaded.at(-1)!.rows
    })

  const loadMatrix = Effect.fnUntraced(function* (
    name: string,
    stack: ReadonlyArray<Typed>
  ): Effect.fn.Return<void, LoadError> {
    const cols = stack[0]!.shape[1]!
    const firstPart = uploaded.length
    let rows = 0
    for (const run of runsOf(device, stack)) {
      const { dtype } = run[0]!
      const step = rowBytesOf(cols, dtype) * (yield* device.run(() => rowsPerPart(device, cols, dtype)))
      for (let start = 0; start < bytesIn(run); start += step)
        rows += yield* upload(cols, dtype, rows, yield* readAcross(run, start, start + step))
    }
    manifest.matrices.set(name, { rows, cols, parts: uploaded.slice(firstPart) })
  })

  /** Each expert's rows are padded to whole blocks, and a part holds whole experts. */
  const loadExperts = Effect.fnUntraced(function* (
    name: string,
    stack: ReadonlyArray<Typed>
  ): Effect.fn.Return<void, LoadError> {
    const { dtype, shape } = stack[0]!
    const odd = stack.find((tensor) => tensor.dtype !== dtype)
    if (odd) return yield* mixedExperts(stack[0]!, odd)
    const experts = Arr.chunksOf(stack, stack.length / manifest.expertCounts.get(name)!)
    const [cols, rows, firstPart] = [shape[1]!, experts[0]!.length * shape[0]!, uploaded.length]
    const expertBytes = paddedRows(rows) * rowBytesOf(cols, dtype)
    const perPart = Math.floor((yield* device.run(() => rowsPerPart(device, cols, dtype))) / paddedRows(rows))
    let first = 0
    for (const own of Arr.chunksOf(experts, Math.max(1, perPart))) {
      const bytes = new Uint8Array(own.length * expertBytes)
      for (const [at, expert] of own.entries()) bytes.set(yield* readAcross(expert, 0, Infinity), at * expertBytes)
      first += yield* upload(cols, dtype, first, bytes)
    }
    manifest.matrices.set(name, { rows, cols, parts: uploaded.slice(firstPart) })
  })

  yield* Effect.scoped(
    Effect.gen(function* () {
      const byName = new Map(tensors.map((tensor) => [tensor.name, tensor]))
      const report = yield* (yield* Progress).track({
        label: "Loading weights",
        total: bytesIn(tensors),
        unit: "bytes"
      })
      let done = 0
      for (const [name, members] of manifest.stacks) {
        const stack = yield* Effect.forEach(members, (member) => {
          const tensor = byName.get(member)!
          return Effect.map(typeOf(tensor), (dtype) => ({ ...tensor, dtype }))
        })
        const load = manifest.expertCounts.has(name)
          ? loadExperts
          : stack[0]!.shape.length === 2
            ? loadMatrix
            : loadVector
        yield* load(name, stack)
        yield* report((done += bytesIn(stack)))
      }
    })
  )
})
