/** Against bitsandbytes and `gguf`: their codes, and transformers on the values that those decode to. */
import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { Hub } from "effect-grpo/hub"
import { Export } from "effect-grpo/model"
import { readFileSync } from "node:fs"
import { join } from "node:path"
import { nf4Levels } from "../../packages/compute/src/internal.ts"
import { packBlocks } from "../../packages/model/src/checkpoint/quantize.ts"
import { largestDifference, randomTokens } from "../../packages/model/test/support.ts"
import { qwen35Moe, qwen3Moe, sizes, usualProjections } from "../support/architectures.ts"
import { oracle } from "../support/oracle.ts"
import { describeParity } from "../support/parity.ts"
import { loaders } from "../support/qwen35.ts"
import { seeded } from "../support/random.ts"

const plain = { dtype: "bfloat16", loader: loaders["causal-lm"], targets: usualProjections }
/** Rows are whole blocks, but for attention's output, of 144 values. */
const llama = { model_type: "llama", ...sizes, hidden_size: 192, intermediate_size: 320, num_hidden_layers: 2 }
const experts = { hidden_size: 128, moe_intermediate_size: 64 }

const cases = describeParity(
  {
    "Llama in q8": { ...plain, config: llama, quantize: "q8", factors: 28 },
    "Llama in nf4": { ...plain, config: llama, quantize: "nf4", factors: 28 },
    "Qwen3-MoE in q8": { ...plain, config: { ...qwen3Moe, ...experts }, quantize: "q8", factors: 30 },
    "Qwen3.5-MoE in nf4": { ...plain, config: { ...qwen35Moe, ...experts }, fused: true, quantize: "nf4", factors: 62 },
    "saved in NF4": { ...plain, config: llama, savedInNf4: { double: false }, factors: 28 },
    "saved in NF4 with double quantisation, but for one projection": {
      ...plain,
      config: llama,
      savedInNf4: { double: true, skip: ["lm_head", "model.layers.0.self_attn.k_proj"] },
      factors: 28
    }
  },
  [129]
)

it("our NF4 codes are bitsandbytes', and our Q8_0 blocks gguf's", async () => {
  const random = seeded(1)
  const toBf16 = (values) => new Float32Array(new Uint32Array(values.buffer).map((bits) => bits & 0xffff0000).buffer)
  const midpoints = Array.from(nf4Levels.slice(1), (level, at) => Math.fround((level + nf4Levels[at]) / 2))
  const edges = [
    [],
    [1, ...midpoints, ...midpoints.map((one) => one * (1 + 2 ** -23)), ...midpoints.map((one) => one * (1 - 2 ** -23))],
    [127, 0.5, -0.5, 1.5, -2.5, 126.5]
  ]
  const values = Float32Array.from([
    ...edges.flatMap((block) => Array.from({ length: 64 }, (_, at) => block[at] ?? 0)),
    ...[1e-6, 0.02, 300].flatMap((scale) => [
      ...random.floats(2 ** 15, scale),
      ...toBf16(random.floats(2 ** 16, scale))
    ])
  ])
  const theirs = await oracle("quantize_values.py", [...values])
  expect(Buffer.from(packBlocks("Q8", values)).equals(Buffer.from(theirs.q8, "hex"))).toBe(true)
  const ours = packBlocks("NF4", values)
  const part = (isScale) => Buffer.from(ours.filter((_, at) => at % 36 < 4 === isScale))
  expect(part(true).equals(Buffer.from(theirs.scales, "hex"))).toBe(true)
  expect(part(false).equals(Buffer.from(theirs.codes, "hex"))).toBe(true)
  expect([...nf4Levels]).toEqual(theirs.levels)
})

it("an adapter merges into an NF4 checkpoint's dequantised values, and the card says so", async () => {
  const { adapter, loader, model } = cases.at(-1)
  const to = `${model}-merged`
  await Effect.runPromise(Effect.provide(Export.merged({ from: adapter, to, dtype: "f32" }), Hub.layer(model)))
  const score = [randomTokens(seeded(1), 40, sizes.vocab_size)]
  const { merged, unmerged } = await oracle("model_gradients.py", {
    merged: { model: to, loader, score },
    unmerged: { model: `${model}-dequantised`, adapter, loader, score }
  })
  expect(largestDifference(merged.logprobs[0], unmerged.logprobs[0])).toBeLessThan(1e-3)
  expect(readFileSync(join(to, "README.md"), "utf8")).toContain("dequantised values of the base model's NF4 weights")
})
