/**
 * Quantised weights. On the host a row is a run of blocks, each a scale and then its codes:
 *
 *   Q8    32 values in 34 bytes    an f16, then signed bytes: GGUF's Q8_0
 *   NF4   64 values in 36 bytes    an f32, then two codes a byte, high nibble first: bitsandbytes' NF4
 *
 * On the device, the same block of 64 rows makes a group of texels: all the scales, and then the codes chunk by chunk.
 * Neighbouring rows share a texel, so eight rows of a chunk take four or five fetches.
 */
import { unroll } from "./Kernel.ts"

export type Packing = "Q8" | "NF4"

export const packings: Readonly<Record<Packing, Readonly<Record<"values" | "scaleBytes" | "bytes", number>>>> = {
  Q8: { values: 32, scaleBytes: 2, bytes: 34 },
  NF4: { values: 64, scaleBytes: 4, bytes: 36 }
}

export const isPacking = (type: string): type is Packing => Object.hasOwn(packings, type)

/** Quantiles of the normal distribution, from the QLoRA paper. */
export const nf4Levels = Float32Array.of(
  -1,
  -0.6961928009986877,
  -0.5250730514526367,
  -0.39491748809814453,
  -0.28444138169288635,
  -0.18477343022823334,
  -0.09105003625154495,
  0,
  0.07958029955625534,
  0.16093020141124725,
  0.24611230194568634,
  0.33791524171829224,
  0.44070982933044434,
  0.5626170039176941,
  0.7229568362236023,
  1
)

const groupRows = 64

/** Lays the rows out in `texels`, and gives the largest value that they may hold. */
export const arrangePacked = (packing: Packing, cols: number, rows: Uint8Array, texels: Uint32Array): number => {
  const { bytes, scaleBytes, values } = packings[packing]
  const [blocks, words] = [cols / values, (bytes - scaleBytes) / 4]
  const chunkWords = (8 * words) / values
  const source = new DataView(rows.buffer, rows.byteOffset, rows.length)
  const halves = new Uint16Array(texels.buffer)
  let largest = 0
  for (let row = 0, from = 0; from < rows.length; row++) {
    const own = row % groupRows
    for (let block = 0; block < blocks; block++, from += bytes) {
      const group = (((row - own) * blocks + block * groupRows) * bytes) / 4
      if (packing === "Q8") halves[2 * group + own] = source.getUint16(from, true)
      else texels[group + own] = source.getUint32(from, true)
      largest = Math.max(
        largest,
        Math.abs(packing === "Q8" ? 128 * source.getFloat16(from, true) : source.getFloat32(from, true))
      )
      const codes = group + (groupRows * scaleBytes) / 4 + own * chunkWords
      for (let word = 0; word < words; word++) {
        const part = word % chunkWords
        texels[codes + (word - part) * groupRows + part] = source.getUint32(from + scaleBytes + 4 * word, true)
      }
    }
  }
  return largest
}

/** A tree of selections, since a table that lanes index apart is slow on a CPU and on some cards. */
const levelOf = (bit: number, first: number): string =>
  bit < 0
    ? `vec4f(${nf4Levels[first]})`
    : `select(${levelOf(bit - 1, first)}, ${levelOf(bit - 1, first + 2 ** bit)}, bit${bit})`

const decoders: Readonly<Record<Packing, string>> = {
  Q8: /* wgsl */ `
    fn quadOf(word: u32) -> vec4f { return vec4f(bitcast<vec4i>(vec4u(word) << vec4u(24u, 16u, 8u, 0u)) >> vec4u(24u)); }
    fn decode(codes: vec4u, scales: vec4u, row: u32) -> Chunk {
      let scale = unpack2x16float(scales[row % 8u / 2u])[row % 2u];
      let words = select(codes.xy, codes.zw, row % 2u == 1u);
      return Chunk(quadOf(words.x) * scale, quadOf(words.y) * scale);
    }`,
  NF4: /* wgsl */ `
    fn quadOf(word: u32, lowestBits: vec4u) -> vec4f {
      ${unroll(4, (bit) => `let bit${bit} = (vec4u(word) & (lowestBits << vec4u(${bit}u))) != vec4u();`)}
      return ${levelOf(3, 0)};
    }
    fn decode(codes: vec4u, scales: vec4u, row: u32) -> Chunk {
      const FIRST = vec4u(1u) << vec4u(4u, 0u, 12u, 8u);
      let scale = bitcast<f32>(scales[row % 4u]);
      let word = codes[row % 4u];
      return Chunk(quadOf(word, FIRST) * scale, quadOf(word, FIRST << vec4u(16u)) * scale);
    }`
}

/** How many rows share a texel. */
const sharers = (packing: Packing): Readonly<Record<"codes" | "scales", number>> => {
  const { bytes, scaleBytes, values } = packings[packing]
  return { codes: (2 * values) / (bytes - scaleBytes), scales: 16 / scaleBytes }
}

/** WGSL for `chunk(row, index)`, given `texelAt(place)` and `p.texelsPerBlock`, the length of 64 whole rows. */
export const packedReader = (packing: Packing): string => {
  const { codes, scales } = sharers(packing)
  const { bytes, values } = packings[packing]
  return /* wgsl */ `
    ${decoders[packing]}
    fn groupOf(row: u32, index: u32) -> u32 {
      return row / ${groupRows}u * p.texelsPerBlock + index / ${values / 8}u * ${(groupRows * bytes) / 16}u;
    }
    fn scalesOf(row: u32, index: u32) -> vec4u { return texelAt(groupOf(row, index) + row % ${groupRows}u / ${scales}u); }
    fn codesOf(row: u32, index: u32) -> vec4u {
      let place = (index % ${values / 8}u * ${groupRows}u + row % ${groupRows}u) / ${codes}u;
      return texelAt(groupOf(row, index) + ${groupRows / scales}u + place);
    }
    fn chunk(row: u32, index: u32) -> Chunk { return decode(codesOf(row, index), scalesOf(row, index), row); }`
}

/** Declares `name0` to `name7`: a chunk of eight rows from `row`, which is a multiple of eight. */
export const packedRows = (packing: Packing, name: string, row: string, index: string): string => {
  const { codes, scales } = sharers(packing)
  return /* wgsl */ `
    ${unroll(8 / codes, (n) => `let ${name}Codes${n} = codesOf(${row} + ${n * codes}u, ${index});`)}
    ${unroll(8 / scales, (n) => `let ${name}Scales${n} = scalesOf(${row} + ${n * scales}u, ${index});`)}
    ${unroll(8, (j) => `let ${name}${j} = decode(${name}Codes${Math.floor(j / codes)}, ${name}Scales${Math.floor(j / scales)}, ${j}u);`)}`
}
