/** What the plan says of published models, from their configs alone. */
import { expect, layer } from "@effect/vitest"
import { Effect, Layer } from "effect"
import { Gpu } from "effect-grpo"
import { Model } from "effect-grpo/model"
import { MockModelFiles } from "effect-grpo/testing"
import { countingGpu } from "../../bench/src/counts/countingGpu.ts"
import { expertShape, shape4b, shape8b } from "../../bench/src/shapes.ts"

const qwen9b = { ...shape4b, hidden_size: 4096, intermediate_size: 12_288, tie_word_embeddings: false }
const qwen30b = { ...expertShape, num_hidden_layers: 48 }

/** As on a card of so many GiB, of which nine tenths are used. */
const plan = (config, gigabytes, options) =>
  Model.plan({ memoryBytes: 0.9 * gigabytes * 2 ** 30, contextLength: 4096, ...options }).pipe(
    Effect.provide(MockModelFiles.layer({ "config.json": JSON.stringify(config) }))
  )

layer(Layer.sync(Gpu, () => countingGpu().gpu))((it) => {
  it.effect.each([
    { name: "Qwen3.5-9B", config: qwen9b, gigabytes: 24, sequences: 8, quantize: "q8" },
    { name: "Qwen3.5-9B", config: qwen9b, gigabytes: 24, sequences: 8, quantize: "nf4" },
    { name: "Qwen3-30B-A3B", config: qwen30b, gigabytes: 32, sequences: 4, quantize: "nf4" }
  ])(
    "$name in $quantize runs $sequences sequences together in $gigabytes GB",
    ({ config, gigabytes, quantize, sequences }) =>
      Effect.map(plan(config, gigabytes, { quantize, sequences }), (made) => {
        expect(made).toMatchObject({ sequences, contextLength: 4096 })
        expect(made.totalBytes).toBeLessThanOrEqual(0.9 * gigabytes * 2 ** 30)
      })
  )

  it.effect.each([
    [shape8b, 24, "q8"],
    [shape8b, 16, "nf4"],
    [qwen30b, 32, "nf4"]
  ] as const)("a refusal names the least quantisation that fits (%#)", ([config, gigabytes, quantize]) =>
    Effect.gen(function* () {
      expect((yield* Effect.flip(plan(config, gigabytes, {}))).remedy).toContain(`--quantize ${quantize}`)
      yield* plan(config, gigabytes, { quantize })
    })
  )

  it.effect("a refusal names none where none would fit", () =>
    Effect.map(Effect.flip(plan(qwen30b, 8, {})), ({ remedy }) => expect(remedy).not.toContain("--quantize"))
  )
})
