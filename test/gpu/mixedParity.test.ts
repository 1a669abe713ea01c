/** Mixed precision against transformers in f32, beside transformers' own bf16. */
import { beforeAll, expect, layer } from "@effect/vitest"
import { Effect, Layer } from "effect"
import { Learner } from "effect-grpo"
import { Hub } from "effect-grpo/hub"
import { Model } from "effect-grpo/model"
import { gpu, largestDifference, randomTokens } from "../../packages/model/test/support.ts"
import { newPath } from "../support/cli.ts"
import { oracle } from "../support/oracle.ts"
import { qwen35Text } from "../support/qwen35.ts"
import { seeded } from "../support/random.ts"

const sizes = {
  vocab_size: qwen35Text.vocab_size,
  hidden_size: 96,
  intermediate_size: 200,
  num_hidden_layers: 3,
  num_attention_heads: 4,
  num_key_value_heads: 2
}
const configs = [
  ...["llama", "qwen2", "qwen3"].map((model_type) => ({ ...sizes, model_type })),
  { ...qwen35Text, model_type: "qwen3_5_text" }
]
const cases = Object.fromEntries(
  configs.map((config, at) => [
    config.model_type,
    {
      config,
      model: newPath("model"),
      adapter: newPath("adapter"),
      tokens: randomTokens(seeded(at), 150, sizes.vocab_size),
      dtype: "bfloat16",
      lora: { r: 8, lora_alpha: 8, target_modules: "all-linear" },
      spread: 0.1,
      alsoBf16: true
    }
  ])
)

let expected
beforeAll(async () => {
  expected = await oracle("model_score.py", cases)
})

const rootMeanSquare = (a, b) => Math.hypot(...a.map((value, at) => value - b[at])) / Math.sqrt(a.length)

layer(gpu, { excludeTestServices: true })((it) => {
  it.effect.each(Object.keys(cases))("%s is nearer to f32 than transformers' bf16 is", (name, { annotate }) => {
    const { adapter, model, tokens } = cases[name]
    const { inBf16, logprobs } = expected[name]
    return Effect.gen(function* () {
      const ours = yield* (yield* Learner).score(tokens)
      const [largest, typical] = [largestDifference, rootMeanSquare].map((measure) => ({
        ours: measure(ours, logprobs),
        bf16: measure(inBf16, logprobs)
      }))
      yield* Effect.promise(() => annotate(JSON.stringify({ largest, typical })))
      expect(largest.ours).toBeLessThan(largest.bf16)
      expect(typical.ours).toBeLessThan(typical.bf16)
    }).pipe(Effect.provide(Layer.provide(Model.layer({ adapter, precision: "mixed" }), Hub.layer(model))))
  })
})
