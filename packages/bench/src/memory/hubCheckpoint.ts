/** Random weights at Qwen3.5-4B's size, laid out as the hub has them. */
import { encodeHeader, tensorShapes } from "@effect-grpo/model/internal"
import { Array, Effect, Number } from "effect"
import { writeFile } from "node:fs/promises"
import { join } from "node:path"
import { seeded } from "../random.ts"

export const text = {
  model_type: "qwen3_5_text",
  dtype: "bfloat16",
  vocab_size: 248_320,
  hidden_size: 2560,
  intermediate_size: 9216,
  num_hidden_layers: 32,
  full_attention_interval: 4,
  num_attention_heads: 16,
  num_key_value_heads: 4,
  head_dim: 256,
  linear_num_key_heads: 16,
  linear_num_value_heads: 32,
  linear_key_head_dim: 128,
  linear_value_head_dim: 128,
  linear_conv_kernel_dim: 4,
  max_position_embeddings: 262_144,
  tie_word_embeddings: true,
  rope_parameters: { rope_type: "default", rope_theta: 1e7, partial_rotary_factor: 0.25, mrope_section: [11, 11, 10] }
}

type Named = readonly [name: string, shape: ReadonlyArray<number>]

const withBiases = (prefix: string, modules: Readonly<Record<string, ReadonlyArray<number>>>): ReadonlyArray<Named> =>
  Object.entries(modules).flatMap(([name, shape]): ReadonlyArray<Named> => [
    [`${prefix}.${name}.weight`, shape],
    [`${prefix}.${name}.bias`, shape.slice(0, 1)]
  ])

const visionBlock = {
  norm1: [1024],
  norm2: [1024],
  "attn.qkv": [3072, 1024],
  "attn.proj": [1024, 1024],
  "mlp.linear_fc1": [4096, 1024],
  "mlp.linear_fc2": [1024, 4096]
}

const vision: ReadonlyArray<Named> = [
  ["model.visual.pos_embed.weight", [2304, 1024]],
  ...withBiases("model.visual", { "patch_embed.proj": [1024, 3, 2, 16, 16] }),
  ...withBiases("model.visual.merger", { norm: [1024], linear_fc1: [4096, 4096], linear_fc2: [2560, 4096] }),
  ...Array.makeBy(24, (block) => withBiases(`model.visual.blocks.${block}`, visionBlock)).flat()
]

const allTensors = (): ReadonlyArray<Named> => {
  const decoder = [...tensorShapes(text)]
  const attentionLayer = decoder.filter(([name]) => name.startsWith("model.layers.3."))
  return [
    ...decoder.map(([name, shape]): Named => [name.replace("model.", "model.language_model."), shape]),
    ...vision,
    ...attentionLayer.map(([name, shape]): Named => [name.replace("model.layers.3", "mtp.layers.0"), shape]),
    ...["norm", "pre_fc_norm_embedding", "pre_fc_norm_hidden"].map((name): Named => [`mtp.${name}.weight`, [2560]]),
    ["mtp.fc.weight", [2560, 5120]]
  ]
}

/** Gives the bytes of all the tensors. Each is cut from one pool of values, since drawing 4 billion would take minutes. */
export const writeHubCheckpoint = (folder: string): Effect.Effect<number> =>
  Effect.promise(async () => {
    const random = seeded("checkpoint")
    const values = new Float32Array(2 ** 23).map(() => 0.06 * (random() - 0.5))
    const pool = Buffer.from(Uint16Array.from(new Uint32Array(values.buffer), (bits) => bits >>> 16).buffer)
    const tensors = allTensors().map(([name, shape], index) => {
      const isSingle = /linear_attn\.(A_log|norm)/.test(name)
      const shard = `model.safetensors-0000${1 + (index % 2)}-of-00002.safetensors`
      return {
        name,
        shape,
        shard,
        dtype: isSingle ? "F32" : "BF16",
        length: Number.multiplyAll(shape) * (isSingle ? 4 : 2)
      }
    })

    function* contents(own: typeof tensors): Generator<Uint8Array> {
      yield encodeHeader(own)
      for (const { dtype, length } of own) {
        if (dtype === "F32") yield new Uint8Array(new Float32Array(length / 4).fill(1).buffer)
        for (let left = dtype === "F32" ? 0 : length; left > 0; left -= 2 ** 23) {
          const start = 2 * Math.floor(random() * 2 ** 22)
          yield pool.subarray(start, start + Math.min(left, 2 ** 23))
        }
      }
    }
    for (const [shard, own] of Map.groupBy(tensors, ({ shard }) => shard)) {
      await writeFile(join(folder, shard), contents(own))
    }
    const index = { weight_map: Object.fromEntries(tensors.map(({ name, shard }) => [name, shard])) }
    await writeFile(join(folder, "model.safetensors.index.json"), JSON.stringify(index))
    const config = { model_type: "qwen3_5", tie_word_embeddings: true, text_config: text }
    await writeFile(join(folder, "config.json"), JSON.stringify(config))
    return Number.sumAll(tensors.map(({ length }) => length))
  })
