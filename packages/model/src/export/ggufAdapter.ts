/**
 * An adapter under llama.cpp's names. Its converter reorders some of a base model's rows and columns, and a factor
 * that is not reordered with them loads without complaint and gives wrong results.
 */
import { AdapterError, type ModelFiles, type ModelFilesError, type ModelFormatError } from "@effect-grpo/core"
import { Effect, Schema } from "effect"
import type { SavedAdapter } from "../adapter/peft.ts"
import type { Decoder } from "../architectures/decoder.ts"
import { deltaHeads } from "../architectures/qwen35.ts"
import { type Config, readConfig, readDecoderConfig } from "../checkpoint/config.ts"
import { readTensor } from "../checkpoint/safetensors.ts"
import { encodeGguf, type Matrix } from "./ggufFile.ts"
import { toFloats } from "./values.ts"

/** For a place in llama.cpp's order, the place in transformers'. */
type Order = (place: number) => number
/** By projection. */
type Orders = Readonly<Record<string, { readonly inputs?: Order; readonly outputs?: Order }>>

const tensorNames: Readonly<Record<string, string>> = {
  q_proj: "attn_q",
  k_proj: "attn_k",
  v_proj: "attn_v",
  o_proj: "attn_output",
  gate_proj: "ffn_gate",
  up_proj: "ffn_up",
  down_proj: "ffn_down",
  in_proj_qkv: "attn_qkv",
  in_proj_z: "attn_gate",
  in_proj_a: "ssm_alpha",
  in_proj_b: "ssm_beta",
  out_proj: "ssm_out",
  per_layer_input_gate: "inp_gate",
  per_layer_projection: "proj"
}

/** transformers rotates a head's two halves against each other, and llama.cpp's Llama rotates neighbours. */
const llamaOrders = ({ manifest }: Decoder): Orders => {
  const { size } = manifest.attentionKinds[0]!.heads
  const outputs: Order = (place) => place - (place % size) + Math.floor((place % size) / 2) + (place % 2) * (size / 2)
  return { q_proj: { outputs }, k_proj: { outputs } }
}

/** transformers lists a key head's value heads together. llama.cpp lists the first of each key head, then the second. */
const qwen35Orders = (_: Decoder, config: Config): Orders => {
  const { keys, keySize, values, valueSize } = deltaHeads(config)
  const valueHeads =
    (size: number, first = 0): Order =>
    (place) => {
      if (place < first) return place
      const head = Math.floor((place - first) / size)
      return place + ((head % keys) * (values / keys) + Math.floor(head / keys) - head) * size
    }
  return {
    in_proj_qkv: { outputs: valueHeads(valueSize, 2 * keys * keySize) },
    in_proj_z: { outputs: valueHeads(valueSize) },
    in_proj_a: { outputs: valueHeads(1) },
    in_proj_b: { outputs: valueHeads(1) },
    out_proj: { inputs: valueHeads(valueSize) }
  }
}

/** By `model_type`, without any `_text` at its end. */
const architectures: Readonly<
  Record<string, readonly [name: string, orders?: (decoder: Decoder, config: Config) => Orders]>
> = {
  llama: ["llama", llamaOrders],
  qwen2: ["qwen2"],
  qwen3: ["qwen3"],
  mistral: ["llama", llamaOrders],
  qwen3_moe: ["qwen3moe"],
  qwen3_5: ["qwen35", qwen35Orders],
  qwen3_5_moe: ["qwen35moe", qwen35Orders],
  gemma4: ["gemma4"]
}

const unchanged: Order = (place) => place

export const encodeGgufAdapter = Effect.fnUntraced(function* (
  { factors, shape }: SavedAdapter,
  decoder: Decoder
): Effect.fn.Return<ReadonlyArray<Uint8Array>, AdapterError | ModelFilesError | ModelFormatError, ModelFiles> {
  const { model_type: type } = yield* readConfig(Schema.Struct({ model_type: Schema.String }))
  const [architecture, ordersOf] = architectures[type.replace(/_text$/, "")] ?? []
  if (architecture === undefined) {
    const remedy = "Export it for peft, or merge it into its model."
    return yield* new AdapterError({
      reason: "Unsupported",
      message: `A "${type}" model has no GGUF adapters.`,
      remedy
    })
  }
  const orders = ordersOf?.(decoder, yield* readDecoderConfig) ?? {}
  const matrices: Array<Matrix> = []
  for (const projection of shape.projections) {
    const [, layer, kind] = /^model\.layers\.(\d+)\.(?:\w+\.)*(\w+)$/.exec(projection.name)!
    const name = tensorNames[kind!] + (projection.name.includes(".shared_expert.") ? "_shexp" : "")
    const { inputs = unchanged, outputs = unchanged } = orders[kind!] ?? {}
    const sides = [
      { side: "a", cols: projection.inputs, row: unchanged, col: inputs },
      { side: "b", cols: shape.r, row: outputs, col: unchanged }
    ] as const
    for (const { col, cols, row, side } of sides) {
      const { data, dtype } = yield* readTensor(factors.get(projection.name)![side])
      const values = toFloats(dtype, data).map((_, at, all) => all[row(Math.floor(at / cols)) * cols + col(at % cols)]!)
      matrices.push({ name: `blk.${layer}.${name}.weight.lora_${side}`, cols, values })
    }
  }
  const metadata = {
    "general.architecture": architecture,
    "general.type": "adapter",
    "adapter.type": "lora",
    "adapter.lora.alpha": shape.alpha
  }
  return encodeGguf(metadata, matrices)
})
