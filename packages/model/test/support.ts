import { NodeFileSystem } from "@effect/platform-node"
import { Context, Effect, FileSystem, Layer, Logger, Schema } from "effect"
import { Learner, Policy, type Update } from "effect-grpo"
import { Dawn } from "effect-grpo/compute"
import { Model } from "effect-grpo/model"
import { MockModelFiles } from "effect-grpo/testing"
import { mkdirSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { type Random, seeded } from "../../../test/support/random.ts"
import { architectures } from "../src/architectures/choose.ts"
import { Config } from "../src/checkpoint/config.ts"
import { encodeSafetensors } from "../src/checkpoint/safetensors.ts"

export type Files = Readonly<Record<string, string | Uint8Array>>

export const gpu = Layer.provide(Dawn.layer, Logger.layer([]))

/** Qwen3 with biases has every kind of block. Each new dtype, alignment or head shape costs seconds to compile. */
export const tiny = {
  model_type: "qwen3",
  vocab_size: 40,
  hidden_size: 16,
  intermediate_size: 24,
  num_hidden_layers: 2,
  num_attention_heads: 4,
  num_key_value_heads: 2,
  head_dim: 8,
  max_position_embeddings: 1024,
  attention_bias: true
}

/** Qwen3.5: three DeltaNet layers, with more value heads than key heads, and one of attention. */
export const hybrid = {
  ...tiny,
  model_type: "qwen3_5_text",
  num_hidden_layers: 4,
  attention_bias: false,
  rope_parameters: { rope_type: "default", rope_theta: 1e4, partial_rotary_factor: 0.5 },
  linear_num_key_heads: 2,
  linear_num_value_heads: 8,
  linear_key_head_dim: 8,
  linear_value_head_dim: 4,
  linear_conv_kernel_dim: 4
}

export const randomTensors = (config: typeof Config.Encoded & { model_type: string }) => {
  const random = seeded(1)
  const { manifest } = architectures.get(config.model_type)!(Schema.decodeSync(Config)(config))
  return [...manifest.shapes].map(([name, shape]) => {
    const size = shape.reduce((a, b) => a * b)
    const centre = name.endsWith("bias") || manifest.zeroCentred.has(name) ? 0 : 1
    // From heads that forget in a token to heads that remember hundreds.
    const data = name.endsWith("A_log")
      ? new Float32Array(size).map((_, head) => 1 - (6 * head) / size)
      : shape.length === 1
        ? random.floats(size, 0.3).map((value) => centre + value)
        : random.floats(size, Math.sqrt(3 / shape.at(-1)!))
    return { name, dtype: "F32" as const, shape, data }
  })
}

export const checkpoint = (config: Parameters<typeof randomTensors>[0] = tiny) => ({
  "config.json": JSON.stringify(config),
  "model.safetensors": encodeSafetensors(randomTensors(config))
})

/** Tests that hold in either precision also run in `mixed`. */
export const precision = process.env.EFFECT_GRPO_TEST_PRECISION ?? "f32"

/** A model that lasts as long as the scope. */
export const load = (options: Model.Options = {}, files: Files = checkpoint()) =>
  Layer.build(Layer.provide(Model.layer({ precision, ...options }), MockModelFiles.layer(files))).pipe(
    Effect.map((context) => ({ learner: Context.get(context, Learner), policy: Context.get(context, Policy) }))
  )

export const randomTokens = (random: Random, length: number, vocabulary = tiny.vocab_size) =>
  Array.from({ length }, () => random.int(0, vocabulary - 1))

/** Every token but the first is a target. */
export const wholeRow = (tokens: ReadonlyArray<number>) => ({ tokens, mask: tokens.map((_, at) => Math.min(at, 1)) })

export const update: Update = {
  normaliser: 1,
  learningRate: 0.05,
  maxGradNorm: 1,
  beta1: 0.9,
  beta2: 0.999,
  epsilon: 1e-8,
  weightDecay: 0
}

/** One large step, after which no factor of the adapter is zero. */
export const nudge = (learner: Learner["Service"]) =>
  learner.gradient({ _tag: "Sft", rows: [wholeRow(randomTokens(seeded(2), 12))] }).pipe(
    Effect.flatMap((gradient) => learner.apply(gradient, update)),
    Effect.scoped
  )

/** NaN if the lengths differ or a value is NaN, so that no bound holds. */
export const largestDifference = (a: ArrayLike<number>, b: ArrayLike<number>) =>
  a.length === b.length ? Array.from(a).reduce((most, value, at) => Math.max(most, Math.abs(value - b[at]!)), 0) : NaN

export const temporaryFolder = FileSystem.FileSystem.use((fs) => fs.makeTempDirectoryScoped()).pipe(
  Effect.provide(NodeFileSystem.layer)
)

export const writeFiles = (folder: string, files: Iterable<readonly [string, string | Uint8Array]>) => {
  mkdirSync(folder, { recursive: true })
  for (const [name, contents] of files) writeFileSync(join(folder, name), contents)
  return folder
}
