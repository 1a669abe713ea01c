/** `sft` on each layout that TRL reads, against its `SFTTrainer`, with a tiny model under Qwen2.5's template. */
import { beforeAll, expect, it } from "@effect/vitest"
import { Effect, Layer } from "effect"
import { ChatTemplate } from "effect-grpo/chat"
import { Hub } from "effect-grpo/hub"
import { MockLearner, MockRunStore } from "effect-grpo/testing"
import { DataFile, Sft } from "effect-grpo/train"
import { readFileSync, rmSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { cli, newPath, readRows, succeed, tinyModel } from "../support/cli.ts"
import { layouts } from "../support/layouts.ts"
import { oracle } from "../support/oracle.ts"

const plain = [{ text: "Box 3 holds a key." }, { prompt: "What is in the bo", completion: "x? A key." }]
const rows: Array<object> = [
  ...plain,
  ...["an answer", "a system message", "two rounds", "a call", "a call and its result", "two calls"].map(
    (name) => layouts[name]!.plain
  ),
  ...["an answer", "a turn that is context only", "a call"].map(
    (name) => layouts[name]!.others["prompt and completion"]!
  ),
  // TRL renames ShareGPT's keys, and not its roles.
  {
    conversations: [
      { from: "user", value: "Which bay?" },
      { from: "assistant", value: "Bay 4." }
    ]
  },
  layouts["a call and its result"]!.others["tools as a string"]!
]

let model: string
let expected: Array<Record<"tokens" | "mask" | "logprobs", Array<number>>>

beforeAll(async () => {
  model = await tinyModel()
  const { qwen2_5_training } = await oracle("chat_templates.py", ["qwen2_5_training"])
  writeFileSync(join(model, "chat_template.jinja"), qwen2_5_training)
  const trl = await oracle("sft_rows.py", { model, rows })
  const [{ tokens }] = trl
  const end = tokens.at(-1)
  // TRL also trains the line break after an end token, which no model samples. Nothing predicts the first token.
  expected = trl.map(({ logprobs, mask, tokens }) => ({
    logprobs,
    tokens: tokens.slice(0, tokens.lastIndexOf(end) + 1),
    mask: mask.slice(0, tokens.lastIndexOf(end) + 1).map((bit, at) => (at === 0 || tokens[at - 1] === end ? 0 : bit))
  }))
})

const saved = (some: Array<object>) => {
  const path = newPath("rows.jsonl")
  writeFileSync(path, some.map((row) => JSON.stringify(row)).join("\n"))
  return path
}

const lossOf = (some: typeof expected) => {
  const targets = some.flatMap(({ logprobs, mask }) => logprobs.filter((_, at) => mask[at] === 1))
  return -targets.reduce((sum, one) => sum + one) / targets.length
}

it.live.each(rows.map((row, at) => [Object.keys(row).join(), at] as const))(
  "%s has TRL's tokens and mask (row %i)",
  ([, at]) =>
    Effect.gen(function* () {
      yield* Sft.run(DataFile.sftRows(saved([rows[at]!])), { maxSteps: 1 })
      const [{ mask, tokens }] = (yield* MockLearner.History).objectives[0].rows
      expect({ tokens, mask }).toEqual({ tokens: expected[at]!.tokens, mask: expected[at]!.mask })
    }).pipe(
      Effect.provide([Layer.provide(ChatTemplate.layer(), Hub.layer(model)), MockLearner.layer(), MockRunStore.layer()])
    )
)

it("the loss and the held-out loss are transformers', and training lowers both", async () => {
  const out = newPath("run")
  const data = ["--data", saved(rows.slice(0, 6)), "--eval-data", saved(rows.slice(6))]
  const settings = ["--max-steps=3", "--eval-steps=2", "--learning-rate=1e-2", "--lr-scheduler-type=constant"]
  await succeed("sft", "--model", model, ...data, ...settings, "--out", out)
  const steps = readRows(out, "metrics.jsonl")
  expect(steps[0].loss).toBeCloseTo(lossOf(expected.slice(0, 6)), 4)
  expect(steps[0].eval_loss_before).toBeCloseTo(lossOf(expected.slice(6)), 4)
  expect(steps.map((step) => step.eval_loss < steps[0].eval_loss_before)).toEqual([false, true, true])
  expect(steps[2].loss).toBeLessThan(steps[0].loss)

  const resume = ["sft", "--resume", "--out", out, "--max-steps=4"]
  expect((await cli(...resume, ...data.slice(0, 2))).stderr).toContain("rows are not the same")
  await succeed(...resume, ...data)
  expect(readRows(out, "metrics.jsonl")[3].eval_loss).toBeLessThan(steps[2].eval_loss)
})

it("plain text trains a model that has no template, and a conversation is refused", async () => {
  const [base, out] = [await tinyModel(), newPath("run")]
  rmSync(join(base, "chat_template.jinja"), { force: true })
  const config = join(base, "tokenizer_config.json")
  writeFileSync(config, JSON.stringify({ ...JSON.parse(readFileSync(config, "utf8")), chat_template: undefined }))
  await succeed("sft", "--model", base, "--data", saved(plain), "--max-steps=1", "--out", out)
  expect(readRows(out, "metrics.jsonl")[0].loss).toBeCloseTo(lossOf(expected.slice(0, 2)), 4)
  const { stderr } = await cli("sft", "--model", base, "--data", saved(rows), "--out", newPath("run"))
  expect(stderr).toContain("has no chat template")
})
