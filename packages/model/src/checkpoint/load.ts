/** Streams a checkpoint's weights to the device, one part of one matrix at a time. */
import {
  add,
  type Arena,
  bytesPerValue,
  canSharePart,
  destroyParts,
  type Device,
  type Dtype,
  reshape,
  rowsPerPart,
  sliceRows,
  uploadPart,
  type WeightPart,
  widen
} from "@effect-grpo/compute/internal"
import { type ModelFormatError, type ComputeError, type ModelFilesError, Progress } from "@effect-grpo/core"
import { Array as Arr, Effect, Number, type Scope } from "effect"
import type { Manifest } from "./Manifest.ts"
import { dtypeOf, type StoredTensor } from "./safetensors.ts"

type LoadError = ModelFormatError | ModelFilesError | ComputeError

type Typed = Omit<StoredTensor, "dtype"> & { readonly dtype: Dtype }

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
        const own = widen(scratch, 1, dtype, bytes)
        device.copy(own, sliceRows(values, first, own.rows))
        first += own.rows
      }
      const centre = scratch.upload(new Float32Array(size).fill(manifest.zeroCentred.has(name) ? 1 : 0))
      return reshape(add(arena, values, centre), size)
    })
    manifest.vectors.set(name, vector)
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
      const step = cols * bytesPerValue[dtype] * (yield* device.run(() => rowsPerPart(device, cols, dtype)))
      for (let start = 0; start < bytesIn(run); start += step) {
        const bytes = yield* readAcross(run, start, start + step)
        yield* device.run(() => {
          uploaded.push(uploadPart(device, cols, dtype, rows, bytes))
          // Until the upload has run, Dawn holds a second copy of it.
          return device.finish()
        })
        rows += uploaded.at(-1)!.rows
      }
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
          return Effect.map(dtypeOf(tensor), (dtype) => ({ ...tensor, dtype }))
        })
        yield* (stack[0]!.shape.length === 2 ? loadMatrix : loadVector)(name, stack)
        yield* report((done += bytesIn(stack)))
      }
    })
  )
})
