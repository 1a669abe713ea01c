import { readFileSync } from "node:fs"
import { join } from "node:path"

/** Every value of the adapter in a folder. */
export const adapterOf = (folder: string) => {
  const file = readFileSync(join(folder, "adapter_model.safetensors"))
  return new Float32Array(new Uint8Array(file.subarray(8 + Number(file.readBigUInt64LE()))).buffer)
}

export const distance = (a: Float32Array, b: Float32Array) =>
  Math.sqrt(a.reduce((sum, value, at) => sum + (value - b[at]) ** 2, 0))
