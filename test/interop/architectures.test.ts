/** Windows, YaRN, experts and Gemma 4. Most rows are longer than the windows. */
import { expect, it } from "@effect/vitest"
import { Effect, Layer } from "effect"
import { Hub } from "effect-grpo/hub"
import { Export, Model } from "effect-grpo/model"
import { RunFolder, Sft } from "effect-grpo/train"
import { Learner } from "effect-grpo"
import { gpu, largestDifference, randomTokens, wholeRow } from "../../packages/model/test/support.ts"
import { oracle } from "../support/oracle.ts"
import { seeded } from "../support/random.ts"
import { gemma4, gemma4Moe, mistral, qwen35Moe, qwen3Moe, sizes, usualProjections } from "../support/architectures.ts"
import { describeParity } from "../support/parity.ts"
import { loaders, qwen35Nested, qwen35Text } from "../support/qwen35.ts"

const plain = { dtype: "float32", loader: loaders["causal-lm"], targets: usualProjections }
const yarn = { rope_type: "yarn", factor: 4, original_max_position_embeddings: 256 }
const tower = {
  hidden_size: 16,
  intermediate_size: 16,
  num_hidden_layers: 1,
  num_attention_heads: 2,
  num_key_value_heads: 2,
  head_dim: 8
}

const cases = describeParity(
  {
    "Mistral, in bf16": { ...plain, dtype: "bfloat16", config: mistral, factors: 42 },
    "Qwen2 with a window in its later layers, and YaRN": {
      ...plain,
      config: {
        model_type: "qwen2",
        ...sizes,
        max_position_embeddings: 256,
        use_sliding_window: true,
        sliding_window: 37,
        max_window_layers: 1,
        rope_parameters: { ...yarn, rope_theta: 1e4 }
      },
      factors: 42
    },
    "Qwen3.5 with YaRN": {
      ...plain,
      config: {
        ...qwen35Text,
        rope_parameters: { ...qwen35Text.rope_parameters, ...yarn, beta_fast: 16, truncate: false }
      },
      factors: 62
    },
    "Qwen3-MoE, with a tensor for each expert": { ...plain, config: qwen3Moe, shard: "100KB", factors: 30 },
    "Qwen3-MoE, renormalised, with its experts fused": {
      ...plain,
      config: { ...qwen3Moe, norm_topk_prob: true },
      fused: true,
      factors: 30
    },
    "Qwen3.5-MoE in the hub's layout": {
      ...plain,
      loader: "AutoModelForImageTextToText",
      config: { ...qwen35Nested(false), model_type: "qwen3_5_moe", text_config: qwen35Moe },
      factors: 62
    },
    "Gemma 4 in the hub's layout, with every projection adapted": {
      ...plain,
      loader: "AutoModelForImageTextToText",
      targets: `${usualProjections}|.*layers\\.\\d+\\.per_layer_(input_gate|projection)`,
      config: { model_type: "gemma4", text_config: gemma4, vision_config: tower },
      factors: 82
    },
    "Gemma 4 with experts": { ...plain, config: gemma4Moe, factors: 40 }
  },
  [37, 38, 129, 600]
)

it("a run on Gemma 4 with a vision tower resumes, and peft loads its adapter and its export", async () => {
  const { model } = cases.find(({ config }) => config.model_type === "gemma4")
  const [run, exported] = [`${model}-run`, `${model}-exported`]
  const row = wholeRow(randomTokens(seeded(1), 50, sizes.vocab_size))
  const train = (maxSteps, resume) =>
    Sft.run([row], { maxSteps, learningRate: 1e-2, lrSchedulerType: "constant" }).pipe(
      Effect.andThen(Learner.use((learner) => learner.score(row.tokens))),
      Effect.provide([Layer.provide(Model.layer(), [Hub.layer(model), gpu]), RunFolder.layer(run, { resume })]),
      Effect.runPromise
    )
  const [early, ours] = [await train(1, false), await train(3, true)]
  await Effect.runPromise(Effect.provide(Export.adapter({ from: run, to: exported }), Hub.layer(model)))
  const request = { model, loader: loaders["causal-lm"], score: [row.tokens] }
  const theirs = await oracle("model_gradients.py", {
    run: { ...request, adapter: `${run}/adapter` },
    exported: { ...request, adapter: exported }
  })
  expect(largestDifference(early, ours)).toBeGreaterThan(0.1)
  for (const { logprobs, strayKeys } of Object.values(theirs)) {
    expect(strayKeys).toEqual([])
    expect(largestDifference(logprobs[0], ours)).toBeLessThan(1e-3)
  }
})
