/** As much of GGUF version 3 as an adapter needs: text and f32 values, and f32 matrices. */
import { fromFloats } from "./values.ts"

export interface Matrix {
  readonly name: string
  readonly cols: number
  /** Row-major. */
  readonly values: Float32Array
}

const [version, alignment] = [3, 32]
const valueTypes = { f32: 6, text: 8 }
const f32Tensor = 0

const u32 = (value: number): Uint8Array => new Uint8Array(Uint32Array.of(value).buffer)
const u64 = (value: number): Uint8Array => new Uint8Array(BigUint64Array.of(BigInt(value)).buffer)
const text = (value: string): Uint8Array => Buffer.concat([u64(Buffer.byteLength(value)), Buffer.from(value)])
const padded = (bytes: Uint8Array): Uint8Array =>
  Buffer.concat([bytes], Math.ceil(bytes.length / alignment) * alignment)

/** The file, in pieces. */
export const encodeGguf = (
  metadata: Readonly<Record<string, string | number>>,
  matrices: ReadonlyArray<Matrix>
): ReadonlyArray<Uint8Array> => {
  const entries = Object.entries(metadata)
  const header: Array<Uint8Array> = [Buffer.from("GGUF"), u32(version), u64(matrices.length), u64(entries.length)]
  for (const [key, value] of entries) {
    header.push(text(key))
    if (typeof value === "string") header.push(u32(valueTypes.text), text(value))
    else header.push(u32(valueTypes.f32), fromFloats("F32", Float32Array.of(value)))
  }
  let offset = 0
  const data = matrices.map(({ cols, name, values }) => {
    // Dimensions are listed from the innermost.
    header.push(text(name), u32(2), u64(cols), u64(values.length / cols), u32(f32Tensor), u64(offset))
    const bytes = padded(fromFloats("F32", values))
    offset += bytes.length
    return bytes
  })
  return [padded(Buffer.concat(header)), ...data]
}
