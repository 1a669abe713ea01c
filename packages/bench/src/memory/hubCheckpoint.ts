/** Random weights at Qwen3.5-4B's size, laid out as the hub has them. */
import { tensorShapes } from "@effect-grpo/model/internal"
import { Array, type Effect } from "effect"
import { type Named, writePooled } from "../pooledCheckpoint.ts"
import { shape4b } from "../shapes.ts"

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
  const decoder = [...tensorShapes(shape4b)]
  const attentionLayer = decoder.filter(([name]) => name.startsWith("model.layers.3."))
  return [
    ...decoder.map(([name, shape]): Named => [name.replace("model.", "model.language_model."), shape]),
    ...vision,
    ...attentionLayer.map(([name, shape]): Named => [name.replace("model.layers.3", "mtp.layers.0"), shape]),
    ...["norm", "pre_fc_norm_embedding", "pre_fc_norm_hidden"].map((name): Named => [`mtp.${name}.weight`, [2560]]),
    ["mtp.fc.weight", [2560, 5120]]
  ]
}

/** Gives the bytes of all the tensors. */
export const writeHubCheckpoint = (folder: string): Effect.Effect<number> =>
  writePooled(folder, { model_type: "qwen3_5", tie_word_embeddings: true, text_config: shape4b }, allTensors())
