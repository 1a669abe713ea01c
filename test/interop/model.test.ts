/** Checkpoints that transformers saved and adapters that peft saved, against both in f32. */
import { afterAll, beforeAll, beforeEach, expect, layer } from "@effect/vitest"
import { Effect, Layer } from "effect"
import { Chat, Learner, ModelFiles, Policy } from "effect-grpo"
import { ChatTemplate } from "effect-grpo/chat"
import { Hub } from "effect-grpo/hub"
import { Model } from "effect-grpo/model"
import { mkdtempSync, readdirSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { gpu, largestDifference, randomTokens, update, wholeRow } from "../../packages/model/test/support.ts"
import { oracle } from "../support/oracle.ts"
import { hasPretrained, needPretrained, pretrained } from "../support/pretrained.ts"
import { seeded } from "../support/random.ts"

const folder = mkdtempSync(join(tmpdir(), "effect-grpo-"))
afterAll(() => rmSync(folder, { recursive: true }))

const sizes = {
  vocab_size: 131,
  hidden_size: 60,
  intermediate_size: 77,
  num_hidden_layers: 3,
  num_attention_heads: 6,
  num_key_value_heads: 2,
  max_position_embeddings: 256
}
/** With heads of 10, one frequency is kept, one is blended and three are divided. */
const llama3 = {
  rope_type: "llama3",
  rope_theta: 500,
  factor: 32,
  low_freq_factor: 1,
  high_freq_factor: 4,
  original_max_position_embeddings: 32
}
const everyProjection = { r: 5, lora_alpha: 7, target_modules: "all-linear" }

const checkpoints = {
  "llama, f32, with biases": {
    dtype: "float32",
    config: { model_type: "llama", attention_bias: true, mlp_bias: true, rms_norm_eps: 1e-3 }
  },
  "llama, bf16, tied, sharded, llama3 scaling": {
    dtype: "bfloat16",
    shard: "40KB",
    config: { model_type: "llama", tie_word_embeddings: true, rope_parameters: llama3 }
  },
  "llama, f16, llama3 scaling, as transformers 4 spells it": {
    dtype: "float16",
    transformers4: true,
    config: { model_type: "llama", rope_parameters: llama3 }
  },
  "llama, linear scaling, adapted in one layer": {
    dtype: "float32",
    config: { model_type: "llama", rope_parameters: { rope_type: "linear", rope_theta: 1e4, factor: 3 } },
    lora: { r: 1, lora_alpha: 4, target_modules: ["q_proj", "v_proj"], layers_to_transform: [1] }
  },
  "qwen2, bf16, with a padded vocabulary": {
    dtype: "bfloat16",
    config: { model_type: "qwen2", vocab_size: 192, rope_parameters: { rope_type: "default", rope_theta: 1e6 } }
  },
  "qwen2, f16, tied, sharded, as transformers 4 spells it": {
    dtype: "float16",
    shard: "40KB",
    transformers4: true,
    config: { model_type: "qwen2", tie_word_embeddings: true, rope_parameters: { rope_theta: 1e6 } }
  },
  "qwen3, bf16, tied, with heads wider than the model": {
    dtype: "bfloat16",
    config: { model_type: "qwen3", head_dim: 22, tie_word_embeddings: true }
  },
  "qwen3, f32, sharded, with biases": {
    dtype: "float32",
    shard: "40KB",
    config: { model_type: "qwen3", head_dim: 22, attention_bias: true }
  }
}

const smol = "a pretrained model"
const cases: Record<string, { model: string; adapter: string; tokens: ReadonlyArray<number>; [key: string]: unknown }> =
  Object.fromEntries(
    Object.entries(checkpoints).map(([name, { config, ...rest }], index) => [
      name,
      {
        model: join(folder, `model-${index}`),
        adapter: join(folder, `adapter-${index}`),
        tokens: randomTokens(seeded(index), 75, sizes.vocab_size),
        config: { ...sizes, ...config },
        lora: everyProjection,
        spread: 0.1,
        ...rest
      }
    ])
  )

let expected: Record<string, { logprobs: Array<number>; withoutAdapter: Array<number>; gradNorm: number }>

const pretrainedCase = Effect.gen(function* () {
  const { open, revision } = yield* ModelFiles
  // The oracle reads them from the cache.
  yield* Effect.forEach(["config.json", "model.safetensors"], open)
  const { tokens } = yield* (yield* Chat).demonstration(
    [
      { role: "user", content: "My parcel has not arrived. Which team should I ask?" },
      { role: "assistant", content: "Ask the shipping team, and quote order 4417." }
    ],
    []
  )
  return { model: pretrained, revision, adapter: join(folder, "smol"), tokens, lora: everyProjection, spread: 0.03 }
}).pipe(Effect.provide(Layer.provideMerge(ChatTemplate.layer(), Hub.layer(pretrained))))

beforeAll(async () => {
  if (hasPretrained) cases[smol] = await Effect.runPromise(pretrainedCase)
  expected = await oracle("model_score.py", cases)
})

beforeEach((context) => {
  if (context.task.name === smol) needPretrained(context)
})

layer(gpu, { excludeTestServices: true })((it) => {
  it.effect.each([...Object.keys(checkpoints), smol])("%s", (name, { annotate }) => {
    const { adapter, model, shard, tokens } = cases[name]!
    const { gradNorm, logprobs, withoutAdapter } = expected[name]!
    if (shard) expect(readdirSync(model)).toContain("model.safetensors.index.json")
    expect(largestDifference(logprobs, withoutAdapter)).toBeGreaterThan(0.1)

    return Effect.gen(function* () {
      const learner = yield* Learner
      const scored = largestDifference(yield* learner.score(tokens), logprobs)

      const sequence = yield* (yield* Policy).open({ seed: 0, step: 0, group: 0, episode: 0 })
      yield* sequence.append(tokens)
      const sample = yield* sequence.sample({ maxTokens: 4, stopTokens: [], temperature: 0.7 })
      const rescored = yield* learner.score([...tokens, ...sample.tokens], 0.7)
      const sampled = largestDifference(sample.logprobs, rescored.slice(tokens.length))

      const gradient = yield* learner.gradient({ _tag: "Sft", rows: [wholeRow(tokens)] })
      const applied = yield* learner.apply(gradient, { ...update, normaliser: gradient.tokens })
      const norm = Math.abs(applied.gradNorm / gradNorm - 1)

      yield* Effect.promise(() => annotate(JSON.stringify({ tokens: tokens.length, scored, sampled, norm })))
      expect(scored).toBeLessThan(1e-3)
      expect(sampled).toBeLessThan(1e-3)
      expect(norm).toBeLessThan(1e-3)
    }).pipe(Effect.provide(Layer.provide(Model.layer({ adapter }), Hub.layer(model))))
  })
})
