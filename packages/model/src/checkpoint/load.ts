/** Streams a checkpoint's weights to the device, one part of one tensor at a time. */
import {
  add,
  type Arena,
  bytesPerValue,
  destroyParts,
  reshape,
  rowsPerPart,
  uploadPart,
  type WeightPart,
  widen
} from "@effect-grpo/compute/internal"
import { ModelFormatError, type ComputeError, ModelFiles, type ModelFilesError, Progress } from "@effect-grpo/core"
import { Effect, type Scope } from "effect"
import type { Manifest } from "./Manifest.ts"
import { dtypeOf, type StoredTensor } from "./safetensors.ts"
import { readShards } from "./shards.ts"

type LoadError = ModelFormatError | ModelFilesError | ComputeError

/** A model that also sees keeps its decoder one level down. Its other tensors are never asked for. */
export const decoderName = (stored: string): string => stored.replace(/^model\.language_model\./, "model.")

export const neededTensors = Effect.fnUntraced(function* (
  manifest: Manifest
): Effect.fn.Return<ReadonlyArray<StoredTensor>, ModelFormatError | ModelFilesError, ModelFiles> {
  const { id } = yield* ModelFiles
  const { shards } = yield* readShards((name) => manifest.shapes.has(decoderName(name)))
  const stored = new Map([...shards.values()].flat().map((tensor) => [decoderName(tensor.name), tensor]))
  return yield* Effect.forEach(manifest.shapes, ([name, shape]) => {
    const tensor = stored.get(name)
    if (tensor?.shape.join() === shape.join()) return Effect.succeed({ ...tensor, name })
    const found = tensor ? `it is ${tensor.shape.join(" × ")}` : "it is missing"
    return Effect.fail(
      new ModelFormatError({
        reason: "Malformed",
        message: `The config of ${id} needs a tensor ${name} of ${shape.join(" × ")}, and ${found}.`,
        remedy: "Use the config.json and the weights of one and the same model."
      })
    )
  })
})

/** Fills the manifest. Vectors go into `arena`; matrices last until the scope closes. */
export const loadWeights = Effect.fnUntraced(function* (
  arena: Arena,
  manifest: Manifest
): Effect.fn.Return<void, LoadError, ModelFiles | Scope.Scope> {
  const { device } = arena
  const tensors = yield* neededTensors(manifest)
  const uploaded: Array<WeightPart> = []
  yield* Effect.addFinalizer(() => Effect.ignore(device.run(() => destroyParts(device, uploaded))))

  const load = Effect.fnUntraced(function* (tensor: StoredTensor): Effect.fn.Return<void, LoadError> {
    const { file, length, name, offset } = tensor
    const dtype = yield* dtypeOf(tensor)
    if (tensor.shape.length !== 2) {
      const bytes = yield* file.read(offset, length)
      const size = length / bytesPerValue[dtype]
      const vector = yield* device.run((scratch) => {
        const centre = scratch.upload(new Float32Array(size).fill(manifest.zeroCentred.has(name) ? 1 : 0))
        return reshape(add(arena, widen(scratch, 1, dtype, bytes), centre), size)
      })
      manifest.vectors.set(name, vector)
      return
    }
    const [rows, cols] = tensor.shape as [number, number]
    const rowBytes = cols * bytesPerValue[dtype]
    const step = yield* device.run(() => rowsPerPart(device, cols, dtype))
    const firstPart = uploaded.length
    for (let first = 0; first < rows; first += step) {
      const bytes = yield* file.read(offset + first * rowBytes, Math.min(step, rows - first) * rowBytes)
      yield* device.run(() => {
        uploaded.push(uploadPart(device, cols, dtype, first, bytes))
        // Until the upload has run, Dawn holds a second copy of it.
        return device.finish()
      })
    }
    manifest.matrices.set(name, { rows, cols, dtype, parts: uploaded.slice(firstPart) })
  })

  yield* Effect.scoped(
    Effect.gen(function* () {
      const total = tensors.reduce((sum, { length }) => sum + length, 0)
      const report = yield* (yield* Progress).track({ label: "Loading weights", total, unit: "bytes" })
      let done = 0
      for (const tensor of tensors) {
        yield* load(tensor)
        yield* report((done += tensor.length))
      }
    })
  )
})
