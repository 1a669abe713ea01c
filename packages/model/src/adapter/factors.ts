/** A tensor of the adapter's shape as a safetensors file, under peft's keys. So no file depends on the flat layout. */
import { Effect } from "effect"
import { encodeSafetensors, inMemory, readHeader, type TensorToStore } from "../checkpoint/safetensors.ts"
import type { Adapter } from "./Adapter.ts"
import { type KeyForm, keyOf, sides } from "./keyForm.ts"

const factorsOf = (adapter: Adapter, values: Float32Array, form: KeyForm = "causal-lm"): ReadonlyArray<TensorToStore> =>
  adapter.shape.projections.flatMap(({ name }) =>
    sides.map((side) => {
      const { cols, offset, rows } = adapter.factors(adapter.values, name)[side]
      const data = values.subarray(offset / 4, offset / 4 + rows * cols)
      return { name: keyOf(form, name, side), dtype: "F32" as const, shape: [rows, cols], data }
    })
  )

export const encodeFactors = (adapter: Adapter, values: Float32Array, form?: KeyForm): Uint8Array =>
  encodeSafetensors(factorsOf(adapter, values, form))

/** Undefined unless the file holds exactly the adapter's factors, in either key form. */
export const decodeFactors = Effect.fnUntraced(function* (
  adapter: Adapter,
  bytes: Uint8Array
): Effect.fn.Return<Float32Array | undefined> {
  const stored = yield* Effect.orElseSucceed(readHeader(inMemory("", bytes)), () => [])
  const byName = new Map(stored.map((tensor) => [tensor.name, tensor]))
  const values = new Float32Array(adapter.values.rows * adapter.values.cols)
  const form = stored.some(({ name }) => name.includes(".language_model.")) ? "language-model" : "causal-lm"
  const factors = factorsOf(adapter, values, form)
  for (const { data, dtype, name, shape } of factors) {
    const tensor = byName.get(name)
    if (tensor?.dtype !== dtype || String(tensor.shape) !== String(shape)) return undefined
    new Uint8Array(data.buffer, data.byteOffset).set(bytes.subarray(tensor.offset, tensor.offset + tensor.length))
  }
  return stored.length === factors.length ? values : undefined
})
