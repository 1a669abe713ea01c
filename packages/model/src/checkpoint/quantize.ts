/** Packs a stored matrix while it is read, with the very codes of GGUF's Q8_0 and of bitsandbytes' NF4. */
import {
  bytesPerValue,
  type Dtype,
  isPacking,
  nf4Levels,
  type Packing,
  packings,
  type WeightType
} from "@effect-grpo/compute/internal"
import type { ModelFile, ModelFilesError } from "@effect-grpo/core"
import { Effect, Number } from "effect"
import { toFloats } from "../export/values.ts"
import { isDtype, type StoredTensor } from "./safetensors.ts"

const { fround } = Math

const midpoints = nf4Levels.map((level, at) => (at < 15 ? (level + nf4Levels[at + 1]!) / 2 : Infinity))
/** The lowest code in each 128th from −1 on. No such stretch holds two midpoints. */
const lowestCodes = Uint8Array.from({ length: 257 }, (_, at) => midpoints.findIndex((one) => (at - 128) / 128 <= one))

const nf4Code = (value: number): number => {
  const lowest = lowestCodes[(128 * value + 128) | 0]!
  return lowest + +(value > midpoints[lowest]!)
}

/** Packs the block that begins at `values[first]`, whose largest magnitude is known, into `into` from `at`. */
type Pack = (values: Float32Array, first: number, largest: number, into: DataView, at: number) => void

const packers: Readonly<Record<Packing, Pack>> = {
  Q8: (values, first, largest, into, at) => {
    const scale = fround(largest / 127)
    const inverse = scale === 0 ? 0 : fround(1 / scale)
    into.setFloat16(at, scale, true)
    for (let own = 0; own < 32; own++) {
      const value = fround(values[first + own]! * inverse)
      // Halves round away from zero, and the store cuts the fraction off.
      into.setInt8(at + 2 + own, value + (+(value > 0) - 0.5))
    }
  },
  NF4: (values, first, largest, into, at) => {
    const inverse = fround(1 / Math.max(largest, 1e-38))
    into.setFloat32(at, largest, true)
    for (let own = 0; own < 64; own += 2) {
      const [high, low] = [fround(values[first + own]! * inverse), fround(values[first + own + 1]! * inverse)]
      into.setUint8(at + 4 + own / 2, (nf4Code(high) << 4) | nf4Code(low))
    }
  }
}

/** `values` are whole blocks. */
export const packBlocks = (packing: Packing, values: Float32Array): Uint8Array => {
  const [{ bytes, values: size }, pack] = [packings[packing], packers[packing]]
  const into = new DataView(new ArrayBuffer((values.length / size) * bytes))
  // Magnitudes are in the order of their bits, and a NaN's are the highest, so it spoils its block's scale.
  const [bits, largest] = [new Int32Array(values.buffer, values.byteOffset, values.length), new Int32Array(1)]
  const asFloat = new Float32Array(largest.buffer)
  for (let first = 0, at = 0; first < values.length; first += size, at += bytes) {
    let most = 0
    for (let own = first; own < first + size; own++) most = Math.max(most, bits[own]! & 0x7fffffff)
    largest[0] = most
    pack(values, first, asFloat[0]!, into, at)
  }
  return new Uint8Array(into.buffer)
}

export const unpackNf4 = (blocks: Uint8Array): Float32Array => {
  const view = new DataView(blocks.buffer, blocks.byteOffset, blocks.length)
  return new Float32Array((64 * blocks.length) / 36).map((_, index) => {
    const at = 36 * (index >> 6)
    const pair = blocks[at + 4 + ((index & 63) >> 1)]!
    return nf4Levels[index % 2 === 0 ? pair >> 4 : pair & 15]! * view.getFloat32(at, true)
  })
}

/** So that little is in memory beside the result, and the event loop turns. */
const blocksAtOnce = 2 ** 14

/** A tensor whose bytes are made as they are read. `make` gives so many blocks, from the first so many on. */
export const computedTensor = (
  source: StoredTensor,
  dtype: WeightType,
  block: { readonly values: number; readonly bytes: number },
  make: (first: number, count: number) => Effect.Effect<Uint8Array, ModelFilesError>
): StoredTensor => {
  const size = Number.multiplyAll(source.shape)
  const length = isPacking(dtype) ? Math.ceil(size / block.values) * block.bytes : size * bytesPerValue[dtype]
  const read: ModelFile["read"] = Effect.fnUntraced(function* (offset, wanted) {
    const [first, end] = [Math.floor(offset / block.bytes), Math.ceil((offset + wanted) / block.bytes)]
    const bytes = new Uint8Array((end - first) * block.bytes)
    for (let at = first; at < end; at += blocksAtOnce)
      bytes.set(yield* make(at, Math.min(blocksAtOnce, end - at)), (at - first) * block.bytes)
    return bytes.subarray(offset % block.bytes, (offset % block.bytes) + wanted)
  })
  return { ...source, dtype, offset: 0, length, file: { location: source.file.location, size: length, read } }
}

/** An NF4 tensor's values, in f32. */
export const unpacked = (tensor: StoredTensor): StoredTensor =>
  computedTensor(tensor, "F32", { values: 64, bytes: 256 }, (first, count) =>
    Effect.map(tensor.file.read(36 * first, 36 * count), (blocks) => new Uint8Array(unpackNf4(blocks).buffer))
  )

/**
 * How a matrix is held. The kernels need rows of whole blocks, which every published model has. Otherwise NF4's blocks run
 * on across the rows, so its values are held in f32, and Q8_0 leaves the matrix as it is, as llama.cpp does.
 */
export const heldAs = (stored: Dtype, cols: number, packing: Packing): WeightType =>
  cols % packings[packing].values === 0 ? packing : packing === "NF4" ? "F32" : stored

const pack = (tensor: StoredTensor, dtype: Dtype, packing: Packing): StoredTensor =>
  computedTensor(tensor, packing, packings[packing], (first, count) => {
    const blockBytes = packings[packing].values * bytesPerValue[dtype]
    const length = Math.min(count * blockBytes, tensor.length - first * blockBytes)
    return Effect.map(tensor.file.read(tensor.offset + first * blockBytes, length), (bytes) =>
      packBlocks(
        packing,
        toFloats(dtype, length < count * blockBytes ? Buffer.concat([bytes], count * blockBytes) : bytes)
      )
    )
  })

/** The tensor as the device will hold it. One that is packed already stays so. */
export const forDevice = (tensor: StoredTensor, packing: Packing | undefined): StoredTensor => {
  const { dtype, shape } = tensor
  const cols = shape.at(-1)!
  if (dtype === "NF4") return cols % 64 === 0 ? tensor : unpacked(tensor)
  if (packing === undefined || !isDtype(dtype) || (packing === "Q8" && cols % 32 !== 0)) return tensor
  return forDevice(pack(tensor, dtype, packing), undefined)
}
