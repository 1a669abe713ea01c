/** What `Export` writes, loaded by peft and transformers in f32, and by us. */
import { afterAll, beforeAll, describe, expect, it } from "@effect/vitest"
import { Effect, Layer, Logger } from "effect"
import { Learner } from "effect-grpo"
import { Hub } from "effect-grpo/hub"
import { Export, Model } from "effect-grpo/model"
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { gpu, largestDifference, randomTokens } from "../../packages/model/test/support.ts"
import { oracle } from "../support/oracle.ts"
import { languageProjections, loaders, qwen35Nested, qwen35Text } from "../support/qwen35.ts"
import { seeded } from "../support/random.ts"

const root = mkdtempSync(join(tmpdir(), "effect-grpo-"))
afterAll(() => rmSync(root, { recursive: true }))

const tokens = randomTokens(seeded(1), 75, qwen35Text.vocab_size)
const llama = {
  model_type: "llama",
  vocab_size: 131,
  hidden_size: 60,
  intermediate_size: 77,
  num_hidden_layers: 2,
  num_attention_heads: 6,
  num_key_value_heads: 2,
  max_position_embeddings: 256
}
const modules = ["layers.0.linear_attn.in_proj_qkv", "layers.2.mlp.up_proj", "layers.3.self_attn.v_proj"]

interface Case {
  readonly checkpoint: object
  /** The form that peft saves. */
  readonly saved: Export.KeyForm
  readonly targets: string | ReadonlyArray<string>
  /** How many projections those are. */
  readonly adapted: number
  /** The forms that the model has. */
  readonly forms: ReadonlyArray<Export.KeyForm>
}

const both = ["causal-lm", "language-model"] as const
const cases = Object.entries<Case>({
  "llama, f16, sharded": {
    checkpoint: { config: llama, dtype: "float16", shard: "40KB" },
    saved: "causal-lm",
    targets: "all-linear",
    adapted: 14,
    forms: ["causal-lm"]
  },
  "qwen3.5, text only, f32": {
    checkpoint: { config: qwen35Text, dtype: "float32" },
    saved: "causal-lm",
    targets: "all-linear",
    adapted: 31,
    forms: ["causal-lm"]
  },
  "qwen3.5 as on the hub, targeted by a regular expression": {
    checkpoint: { config: qwen35Nested(true) },
    saved: "language-model",
    targets: languageProjections,
    adapted: 31,
    forms: both
  },
  "qwen3.5 as on the hub, targeted by whole causal-lm names": {
    checkpoint: { config: qwen35Nested(false) },
    saved: "causal-lm",
    targets: modules.map((name) => `model.${name}`),
    adapted: 3,
    forms: both
  },
  "qwen3.5 as on the hub, targeted by whole language-model names": {
    checkpoint: { config: qwen35Nested(true) },
    saved: "language-model",
    targets: modules.map((name) => `model.language_model.${name}`),
    adapted: 3,
    forms: both
  }
}).map(([name, rest], at) => ({ name, path: (part: string) => join(root, String(at), part), ...rest }))

const dtypes = { f32: "float32", bf16: "bfloat16", f16: "float16" }
const merges = Object.keys(dtypes) as Array<keyof typeof dtypes>

const score = (model: string, adapter?: string) =>
  Effect.provide(
    Learner.use((learner) => learner.score(tokens)),
    Layer.provide(Model.layer({ adapter }), Hub.layer(model))
  )

/** Log-probabilities by folder, and for transformers by folder and form. */
const ours: Record<string, ReadonlyArray<number>> = {}
let theirs: Record<string, { strayKeys: Array<string>; logprobs: [Array<number>] }>
let tensors: Record<
  string,
  { stray: Array<string>; changed: Array<string>; misrounded: Array<string>; dtypes: object; bytes: number }
>

beforeAll(async () => {
  await oracle(
    "model_save.py",
    cases.map(({ checkpoint, path, saved, targets }) => ({
      ...checkpoint,
      model: path("base"),
      adapters: [
        { folder: path("saved"), loader: loaders[saved], lora: { r: 5, lora_alpha: 7, target_modules: targets } }
      ]
    }))
  )

  const loads: Record<string, object> = {}
  const comparisons: Record<string, object> = {}
  const exportAll = Effect.gen(function* () {
    for (const { forms, path, saved } of cases) {
      const [base, from] = [path("base"), path("saved")]
      const files = Hub.layer((yield* Export.baseModel(from)).model)
      ours[base] = yield* score(base)
      ours[from] = yield* score(base, from)
      loads[from] = { model: base, adapter: from, loader: loaders[saved], score: [tokens] }
      for (const keyForm of forms) {
        const to = path(keyForm)
        yield* Effect.provide(Export.adapter({ from, to, keyForm }), files)
        ours[to] = yield* score(base, to)
        loads[to] = { model: base, adapter: to, loader: loaders[keyForm], score: [tokens] }
      }
      for (const dtype of merges) {
        const to = path(dtype)
        yield* Effect.provide(Export.merged({ from, to, dtype }), files)
        ours[to] = yield* score(to)
        for (const form of forms) loads[`${to} ${form}`] = { model: to, loader: loaders[form], score: [tokens] }
        comparisons[to] = { base, exact: path("f32"), merged: to }
      }
    }
  })
  await Effect.runPromise(Effect.provide(exportAll, [gpu, Logger.layer([])]))
  theirs = await oracle("model_gradients.py", loads)
  tensors = await oracle("export_tensors.py", comparisons)
})

const readJson = (...path: Array<string>) => JSON.parse(readFileSync(join(...path), "utf8"))

describe.each(cases)("$name", ({ adapted, forms, path }) => {
  it("we load the adapter that peft saved", async ({ annotate }) => {
    const scored = largestDifference(ours[path("saved")]!, theirs[path("saved")]!.logprobs[0])
    await annotate(JSON.stringify({ scored }))
    expect(scored).toBeLessThan(1e-3)
    expect(largestDifference(ours[path("saved")]!, ours[path("base")]!)).toBeGreaterThan(0.1)
  })

  it.for(forms)("peft loads the %s form whole in its own class", async (form, { annotate }) => {
    const { logprobs, strayKeys } = theirs[path(form)]!
    const scored = largestDifference(ours[path("saved")]!, logprobs[0])
    await annotate(JSON.stringify({ scored }))
    expect(strayKeys).toEqual([])
    expect(scored).toBeLessThan(1e-3)
    expect(ours[path(form)]).toEqual(ours[path("saved")])
  })

  it("the f32 merge has the log-probabilities of peft with the adapter", async ({ annotate }) => {
    const merged = largestDifference(ours[path("f32")]!, theirs[path("saved")]!.logprobs[0])
    await annotate(JSON.stringify({ merged }))
    expect(merged).toBeLessThan(1e-3)
  })

  it.for(merges)("transformers loads the %s merge whole, with our log-probabilities", async (dtype, { annotate }) => {
    const differences = forms.map((form) =>
      largestDifference(ours[path(dtype)]!, theirs[`${path(dtype)} ${form}`]!.logprobs[0])
    )
    await annotate(JSON.stringify({ scored: Math.max(...differences) }))
    expect(Math.max(...differences)).toBeLessThan(1e-3)
  })

  it.for(merges)("the %s merge keeps the layout, and rounds as PyTorch does", (dtype) => {
    const { bytes, changed, dtypes: stored, misrounded, stray } = tensors[path(dtype)]!
    expect(readdirSync(path(dtype))).toEqual(["README.md", ...readdirSync(path("base"))])
    expect({ stray, misrounded }).toEqual({ stray: [], misrounded: [] })
    expect(changed).toHaveLength(adapted)
    expect(changed.filter((name) => !name.startsWith("model.") || !name.includes("proj"))).toEqual([])
    for (const [name, found] of Object.entries(stored)) {
      expect(found, `the dtype of ${name}`).toBe(/A_log|linear_attn\.norm/.test(name) ? "float32" : dtypes[dtype])
    }
    const config = readJson(path(dtype), "config.json")
    expect((config.text_config ?? config).dtype).toBe(dtypes[dtype])

    const index = "model.safetensors.index.json"
    if (!existsSync(join(path("base"), index))) return
    const { metadata, weight_map } = readJson(path("base"), index)
    expect(readJson(path(dtype), index)).toEqual({ metadata: { ...metadata, total_size: bytes }, weight_map })
  })
})
