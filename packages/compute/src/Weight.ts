/**
 * A frozen matrix W[rows][cols], on the device once and in its stored precision.
 *
 * It lives in storage textures, because a software driver fetches a texel's four words at once and a buffer's one by
 * one. Eight consecutive values of a row make a chunk: one texel at 16 bits, two at 32. Rows come in blocks, and a
 * block holds its rows' first chunks, then their second ones, and so on, so that both x·Wᵀ and dy·W read whole cache
 * lines. That sequence of texels wraps at the texture's width. A matrix too large for one texture is cut into parts by
 * rows. Padding is zero.
 */
import type { Device } from "./device/Device.ts"
import { tooLarge } from "./device/plan.ts"
import { Usage } from "./device/usage.ts"
import { ceilDiv } from "./Tensor.ts"

export type Dtype = "BF16" | "F16" | "F32"

export const bytesPerValue: Readonly<Record<Dtype, number>> = { BF16: 2, F16: 2, F32: 4 }

export interface WeightPart {
  readonly first: number
  readonly rows: number
  readonly dtype: Dtype
  /** A power of two that brings the largest value near the top of f16's range. */
  readonly halfScale: number
  readonly texture: GPUTexture
  readonly view: GPUTextureView
  /** log₂ of the texture's width. */
  readonly shift: number
}

export interface Weight {
  readonly rows: number
  readonly cols: number
  readonly parts: ReadonlyArray<WeightPart>
}

/** The width of a software driver's tile, so that a workgroup reads one unbroken run of memory. */
const blockRows = 64

const texelsPerRow = (cols: number, dtype: Dtype): number => (ceilDiv(cols, 8) * bytesPerValue[dtype]) / 2

/** What a matrix takes on the device, with its padding. */
export const weightBytes = (rows: number, cols: number, dtype: Dtype): number =>
  16 * ceilDiv(rows, blockRows) * blockRows * texelsPerRow(cols, dtype)

/** How many rows go into each part. The host holds a copy of one while it is uploaded. */
export const rowsPerPart = (device: Device, cols: number, dtype: Dtype): number => {
  const capacity = Math.min(
    device.limits.textureSide ** 2,
    device.tuning.chunkBytes / 16,
    device.limits.bufferBytes / 32
  )
  const block = blockRows * texelsPerRow(cols, dtype)
  if (block > capacity) throw tooLarge(`A block of weights ${cols} wide`, block * 16, capacity * 16)
  return Math.floor(capacity / block) * blockRows
}

/** Rows as whole texels of 32-bit words. */
const alignedWords = (bytes: Uint8Array, rowBytes: number, paddedRowBytes: number): Uint32Array => {
  if (rowBytes === paddedRowBytes && bytes.byteOffset % 4 === 0) {
    return new Uint32Array(bytes.buffer, bytes.byteOffset, bytes.length / 4)
  }
  const rows = bytes.length / rowBytes
  const padded = new Uint8Array(rows * paddedRowBytes)
  for (let row = 0; row < rows; row++) {
    padded.set(bytes.subarray(row * rowBytes, (row + 1) * rowBytes), row * paddedRowBytes)
  }
  return new Uint32Array(padded.buffer)
}

const exponentBits = 0x7f800000

const halfScaleOf = (words: Uint32Array, dtype: Dtype): number => {
  if (dtype === "F16") return 1
  const lowShift = dtype === "BF16" ? 16 : 0
  let largest = 0
  for (let at = 0; at < words.length; at++) {
    largest = Math.max(largest, words[at]! & exponentBits, (words[at]! << lowShift) & exponentBits)
  }
  // Within these bounds, neither the scale nor its product with a row's leaves f32's range.
  return 2 ** Math.min(40, Math.max(-40, 14 - ((largest >> 23) - 127)))
}

/** Uploads whole row-major rows, at most `rowsPerPart` of them, as the part that starts at row `first`. */
export const uploadPart = (
  device: Device,
  cols: number,
  dtype: Dtype,
  first: number,
  bytes: Uint8Array
): WeightPart => {
  const rowBytes = cols * bytesPerValue[dtype]
  const rows = bytes.length / rowBytes
  const perRow = texelsPerRow(cols, dtype)
  const texels = ceilDiv(rows, blockRows) * blockRows * perRow
  const shift = Math.ceil(Math.log2(texels) / 2)
  const size: [number, number] = [2 ** shift, ceilDiv(texels, 2 ** shift)]

  const words = alignedWords(bytes, rowBytes, perRow * 16)
  const packed = new Uint32Array(size[0] * size[1] * 4)
  for (let row = 0, from = 0; row < rows; row++) {
    let to = 4 * ((row - (row % blockRows)) * perRow + (row % blockRows))
    for (let texel = 0; texel < perRow; texel++, to += 4 * blockRows) {
      for (let word = 0; word < 4; word++) packed[to + word] = words[from++]!
    }
  }

  const texture = device.gpu.createTexture({ size, format: "rgba32uint", usage: Usage.texture })
  device.gpu.queue.writeTexture({ texture }, packed, { bytesPerRow: size[0] * 16 }, size)
  const halfScale = device.features.matrices ? halfScaleOf(words, dtype) : 1
  return { first, rows, dtype, halfScale, texture, view: texture.createView(), shift }
}

/** Uploads a row-major matrix that is already in memory. */
export const uploadWeight = (device: Device, cols: number, dtype: Dtype, data: ArrayBufferView): Weight => {
  const bytes = new Uint8Array(data.buffer, data.byteOffset, data.byteLength)
  const rowBytes = cols * bytesPerValue[dtype]
  const rows = bytes.length / rowBytes
  const step = rowsPerPart(device, cols, dtype)
  const parts = Array.from({ length: ceilDiv(rows, step) }, (_, index) =>
    uploadPart(
      device,
      cols,
      dtype,
      index * step,
      bytes.subarray(index * step * rowBytes, (index + 1) * step * rowBytes)
    )
  )
  return { rows, cols, parts }
}

export const destroyParts = (device: Device, parts: ReadonlyArray<WeightPart>): void => {
  device.encoder.submit()
  for (const part of parts) part.texture.destroy()
}

/** What `weightReader` needs in a kernel's parameters. */
export const weightParamTypes = { shift: "u32", texelsPerRow: "u32" } as const

export const weightParams = (weight: Weight, part: WeightPart): Readonly<Record<string, number>> => ({
  shift: part.shift,
  texelsPerRow: texelsPerRow(weight.cols, part.dtype)
})

const widen: Readonly<Record<Dtype, string>> = {
  BF16: /* wgsl */ `
    let t = texel(row, index);
    let even = bitcast<vec4f>(t << vec4u(16u));
    let odd = bitcast<vec4f>(t & vec4u(0xffff0000u));
    return Chunk(vec4f(even.x, odd.x, even.y, odd.y), vec4f(even.z, odd.z, even.w, odd.w));`,
  F16: /* wgsl */ `
    let t = texel(row, index);
    return Chunk(vec4f(unpack2x16float(t.x), unpack2x16float(t.y)), vec4f(unpack2x16float(t.z), unpack2x16float(t.w)));`,
  F32: /* wgsl */ `
    return Chunk(bitcast<vec4f>(texel(row, 2u * index)), bitcast<vec4f>(texel(row, 2u * index + 1u)));`
}

/** WGSL for `chunk(row, index)`: W[row][8·index ..] of the part bound as `weight`, as two vectors of f32. */
export const weightReader = (dtype: Dtype): string => /* wgsl */ `
  struct Chunk { low: vec4f, high: vec4f }
  fn texel(row: u32, index: u32) -> vec4u {
    let at = (row / ${blockRows}u * p.texelsPerRow + index) * ${blockRows}u + row % ${blockRows}u;
    return textureLoad(weight, vec2u(at & ((1u << p.shift) - 1u), at >> p.shift));
  }
  fn chunk(row: u32, index: u32) -> Chunk {${widen[dtype]}
  }`
