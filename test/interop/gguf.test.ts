/** llama.cpp, with an exported adapter on an f32 base, gives our log-probabilities. */
import { beforeAll, expect, it } from "@effect/vitest"
import { Effect, Layer } from "effect"
import { Learner } from "effect-grpo"
import { Hub } from "effect-grpo/hub"
import { Model } from "effect-grpo/model"
import { gpu, largestDifference, randomTokens } from "../../packages/model/test/support.ts"
import { besideExperts, qwen35Moe, usualProjections } from "../support/architectures.ts"
import { newPath, succeed } from "../support/cli.ts"
import { llamaServer } from "../support/llamaServer.ts"
import { oracle } from "../support/oracle.ts"
import { qwen35Text } from "../support/qwen35.ts"
import { seeded } from "../support/random.ts"

const sizes = {
  vocab_size: 131,
  hidden_size: 60,
  intermediate_size: 77,
  num_hidden_layers: 2,
  num_attention_heads: 6,
  num_key_value_heads: 2,
  max_position_embeddings: 1024
}
const experts = { num_experts: 7, num_experts_per_tok: 3, moe_intermediate_size: 21 }
const cases = [
  { model_type: "llama", ...sizes },
  { model_type: "qwen2", ...sizes },
  { model_type: "qwen3", ...sizes, head_dim: 22 },
  { model_type: "mistral", ...sizes, sliding_window: null },
  { model_type: "qwen3_moe", ...sizes, ...experts, head_dim: 22, norm_topk_prob: true },
  { ...qwen35Moe, linear_value_head_dim: qwen35Text.linear_key_head_dim },
  // llama.cpp's DeltaNet has one size for keys and values.
  { ...qwen35Text, linear_value_head_dim: qwen35Text.linear_key_head_dim }
].map((config) => ({ type: config.model_type, config, model: newPath("model"), adapter: newPath("adapter") }))
const tokens = randomTokens(seeded(1), 40, sizes.vocab_size)

beforeAll(() => {
  const lora = ({ model_type: type }) => ({
    r: 6,
    lora_alpha: 9,
    target_modules: type === "qwen3_moe" ? besideExperts : usualProjections
  })
  return oracle(
    "model_save.py",
    cases.map(({ adapter, ...rest }) => ({
      ...rest,
      dtype: "float32",
      adapters: [{ folder: adapter, loader: "AutoModelForCausalLM", lora: lora(rest.config) }]
    }))
  )
})

it.for(cases)("$type", async ({ adapter, model }, { annotate }) => {
  const [base, exported] = [newPath("base.gguf"), newPath("exported")]
  await oracle("gguf_write.py", { folder: model, to: base })
  await succeed("export", adapter, "--format", "gguf", "--to", exported)
  const exact = "--cache-type-k f32 --cache-type-v f32 --flash-attn off --parallel 1".split(" ")
  const url = await llamaServer(base, "--lora", `${exported}/adapter.gguf`, ...exact)

  const theirs = async (scale: number) => {
    const logprobs = [0]
    for (let at = 1; at < tokens.length; at++) {
      const body = {
        prompt: tokens.slice(0, at),
        n_predict: 1,
        n_probs: sizes.vocab_size,
        cache_prompt: false,
        lora: [{ id: 0, scale }]
      }
      const answer = await (await fetch(`${url}/completion`, { method: "POST", body: JSON.stringify(body) })).json()
      logprobs.push(answer.completion_probabilities[0].top_logprobs.find(({ id }) => id === tokens[at]).logprob)
    }
    return logprobs
  }
  const ours = await Learner.use((learner) => learner.score(tokens)).pipe(
    Effect.provide(Layer.provide(Model.layer({ adapter }), [Hub.layer(model), gpu])),
    Effect.runPromise
  )
  const [applied, without] = [largestDifference(ours, await theirs(1)), largestDifference(ours, await theirs(0))]
  await annotate(JSON.stringify({ applied, without }))
  expect(applied).toBeLessThan(1e-3)
  expect(without).toBeGreaterThan(0.3)
})
