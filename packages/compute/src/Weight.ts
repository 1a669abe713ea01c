/**
 * A frozen matrix W[rows][cols], on the device once and in its stored precision, or packed as `packedWeights.ts` describes.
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
import { unroll } from "./Kernel.ts"
import { arrangePacked, isPacking, type Packing, packedReader, packedRows, packings } from "./packedWeights.ts"
import { ceilDiv } from "./Tensor.ts"

export type Dtype = "BF16" | "F16" | "F32"

export const bytesPerValue: Readonly<Record<Dtype, number>> = { BF16: 2, F16: 2, F32: 4 }

/** A packed matrix's rows are whole blocks. */
export type WeightType = Dtype | Packing

/** Of one row, on the host. */
export const rowBytesOf = (cols: number, type: WeightType): number =>
  isPacking(type) ? (cols / packings[type].values) * packings[type].bytes : cols * bytesPerValue[type]

export interface WeightPart {
  readonly first: number
  readonly rows: number
  readonly dtype: WeightType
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

/** A matrix of `rows` for each expert. A part holds whole experts, and counts their rows with their padding. */
export interface ExpertWeights extends Weight {
  readonly experts: number
}

/** The width of a software driver's tile, so that a workgroup reads one unbroken run of memory. */
const blockRows = 64

export const paddedRows = (rows: number): number => ceilDiv(rows, blockRows) * blockRows

const texelsPerBlock = (cols: number, type: WeightType): number =>
  (blockRows * rowBytesOf(8 * ceilDiv(cols, 8), type)) / 16

/** What a matrix takes on the device, with its padding. */
export const weightBytes = (rows: number, cols: number, type: WeightType): number =>
  16 * ceilDiv(rows, blockRows) * texelsPerBlock(cols, type)

/** How many rows go into each part. The host holds a copy of one while it is uploaded. */
export const rowsPerPart = (device: Device, cols: number, dtype: WeightType): number => {
  const capacity = Math.min(
    device.limits.textureSide ** 2,
    device.tuning.chunkBytes / 16,
    device.limits.bufferBytes / 32
  )
  const block = texelsPerBlock(cols, dtype)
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

/** Within these bounds, neither the scale nor its product with a row's leaves f32's range. */
const halfScaleFor = (exponent: number): number => 2 ** Math.min(40, Math.max(-40, 14 - exponent))

const halfScaleOf = (words: Uint32Array, dtype: Dtype): number => {
  if (dtype === "F16") return 1
  const lowShift = dtype === "BF16" ? 16 : 0
  let largest = 0
  for (let at = 0; at < words.length; at++) {
    largest = Math.max(largest, words[at]! & exponentBits, (words[at]! << lowShift) & exponentBits)
  }
  return halfScaleFor((largest >> 23) - 127)
}

/** Lays the rows out in `texels`, and gives their `halfScale`. */
const arrange = (device: Device, cols: number, dtype: WeightType, bytes: Uint8Array, texels: Uint32Array): number => {
  if (isPacking(dtype)) return halfScaleFor(Math.floor(Math.log2(arrangePacked(dtype, cols, bytes, texels))))
  const perRow = texelsPerBlock(cols, dtype) / blockRows
  const words = alignedWords(bytes, rowBytesOf(cols, dtype), perRow * 16)
  for (let row = 0, from = 0; from < words.length; row++) {
    let to = 4 * ((row - (row % blockRows)) * perRow + (row % blockRows))
    for (let texel = 0; texel < perRow; texel++, to += 4 * blockRows) {
      for (let word = 0; word < 4; word++) texels[to + word] = words[from++]!
    }
  }
  return device.features.matrices ? halfScaleOf(words, dtype) : 1
}

/** Uploads whole row-major rows, at most `rowsPerPart` of them, as the part that starts at row `first`. */
export const uploadPart = (
  device: Device,
  cols: number,
  dtype: WeightType,
  first: number,
  bytes: Uint8Array
): WeightPart => {
  const rows = bytes.length / rowBytesOf(cols, dtype)
  const count = weightBytes(rows, cols, dtype) / 16
  const shift = Math.ceil(Math.log2(count) / 2)
  const size: [number, number] = [2 ** shift, ceilDiv(count, 2 ** shift)]
  const texels = new Uint32Array(size[0] * size[1] * 4)
  const halfScale = arrange(device, cols, dtype, bytes, texels)
  const texture = device.gpu.createTexture({ size, format: "rgba32uint", usage: Usage.texture })
  device.gpu.queue.writeTexture({ texture }, texels, { bytesPerRow: size[0] * 16 }, size)
  return { first, rows, dtype, halfScale, texture, view: texture.createView(), shift }
}

/** Uploads a row-major matrix that is already in memory. */
export const uploadWeight = (device: Device, cols: number, dtype: WeightType, data: ArrayBufferView): Weight => {
  const bytes = new Uint8Array(data.buffer, data.byteOffset, data.byteLength)
  const rowBytes = rowBytesOf(cols, dtype)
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
export const weightParamTypes = { shift: "u32", texelsPerBlock: "u32" } as const

export const weightParams = (weight: Weight, part: WeightPart): Readonly<Record<string, number>> => ({
  shift: part.shift,
  texelsPerBlock: texelsPerBlock(weight.cols, part.dtype)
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

const plainReader = (dtype: Dtype): string => /* wgsl */ `
  fn texel(row: u32, index: u32) -> vec4u {
    return texelAt(row / ${blockRows}u * p.texelsPerBlock + index * ${blockRows}u + row % ${blockRows}u);
  }
  fn chunk(row: u32, index: u32) -> Chunk {${widen[dtype]}
  }`

/**
 * WGSL for `chunk(row, index)`: W[row][8·index ..] of the part bound as `weight`, as two vectors of f32. The matrix
 * begins at the texel `first`.
 */
export const weightReader = (dtype: WeightType, first = "0u"): string => /* wgsl */ `
  struct Chunk { low: vec4f, high: vec4f }
  fn texelAt(place: u32) -> vec4u {
    let at = ${first} + place;
    return textureLoad(weight, vec2u(at & ((1u << p.shift) - 1u), at >> p.shift));
  }
  ${isPacking(dtype) ? packedReader(dtype) : plainReader(dtype)}`

/** Declares `name0` to `name7`: a chunk of eight rows from `row`, which is a multiple of eight. */
export const eightRows = (dtype: WeightType, name: string, row: string, index: string): string =>
  isPacking(dtype)
    ? packedRows(dtype, name, row, index)
    : unroll(8, (j) => `let ${name}${j} = chunk(${row} + ${j}u, ${index});`)
