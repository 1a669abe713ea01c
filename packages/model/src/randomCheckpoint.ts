import { Number, Schema } from "effect"
import { architectures } from "./architectures/choose.ts"
import { Config } from "./checkpoint/config.ts"
import type { Manifest } from "./checkpoint/Manifest.ts"
import { encodeSafetensors, type TensorToStore } from "./checkpoint/safetensors.ts"

/** A tensor's values by place. A vector is one row. */
export type Values = (row: number, col: number) => number

export interface RandomOptions {
  /** F32 by default. */
  readonly dtype?: "BF16" | "F32"
  /** Tensors that take their values from here instead. */
  readonly fixed?: Readonly<Record<string, Values>>
}

type ConfigFile = Config & { readonly model_type: string; readonly [key: string]: unknown }

const manifestOf = (config: ConfigFile): Manifest =>
  architectures.get(config.model_type)!(Schema.decodeSync(Config)(config)).manifest

export const tensorShapes = (config: ConfigFile): Manifest["shapes"] => manifestOf(config).shapes

/** The tensors of an untrained model. `random` gives values in [0, 1). */
const randomTensors = (
  config: ConfigFile,
  random: () => number,
  { dtype = "F32", fixed = {} }: RandomOptions
): ReadonlyArray<TensorToStore> => {
  const manifest = manifestOf(config)
  return Array.from(manifest.shapes, ([name, shape]) => {
    const cols = shape.at(-1)!
    const isZero = name.endsWith("bias") || manifest.zeroCentred.has(name)
    // A variance of 1 / cols keeps every layer's output near the size of its input.
    const spread: Values = () => (2 * random() - 1) * Math.sqrt(3 / cols)
    const usual: Values = shape.length > 1 ? spread : name.endsWith("A_log") ? () => -6 * random() : () => +!isZero
    const valueAt = fixed[name] ?? usual
    const values = new Float32Array(Number.multiplyAll(shape))
    for (let at = 0; at < values.length; at++) values[at] = valueAt(Math.floor(at / cols), at % cols)
    const data = dtype === "F32" ? values : new Uint16Array(new Uint32Array(values.buffer).map((bits) => bits >>> 16))
    return { name, dtype, shape, data }
  })
}

/** `config.json` and `model.safetensors` of an untrained model. */
export const randomCheckpoint = (
  config: ConfigFile,
  random: () => number,
  options: RandomOptions = {}
): Readonly<Record<string, string | Uint8Array>> => ({
  "config.json": JSON.stringify({ ...config, dtype: options.dtype === "BF16" ? "bfloat16" : "float32" }, null, 2),
  "model.safetensors": encodeSafetensors(randomTensors(config, random, options))
})
