/** The main job, with a GPU's kernels in mixed precision. */
import { expect, it } from "@effect/vitest"
import { Effect, Layer, Logger, Stream } from "effect"
import { Definition, Reward, Trainer } from "effect-grpo"
import { ChatTemplate } from "effect-grpo/chat"
import { Dawn } from "effect-grpo/compute"
import { Hub } from "effect-grpo/hub"
import { Model } from "effect-grpo/model"
import { Grpo, RunFolder } from "effect-grpo/train"
import { readFileSync } from "node:fs"
import { join } from "node:path"
import { newPath, readRows, succeed } from "../support/cli.ts"
import { needPretrained, pretrained } from "../support/pretrained.ts"

const read = (out, name) => JSON.parse(readFileSync(join(out, name), "utf8"))
const onThisPath = { precision: "mixed", device: { kernels: "gpu" } }

it("the offline demo learns", async () => {
  const out = newPath("run")
  await succeed("demo", "--offline", "--precision", "mixed", "--out", out)
  const { after, before } = read(out, "eval.json")
  expect(read(out, "run.json")).toMatchObject(onThisPath)
  expect(before.outcome).toBeLessThan(0.45)
  expect(after.outcome - before.outcome).toBeGreaterThanOrEqual(0.3)
})

const animals = Definition.make({
  name: "animals",
  splits: { train: [{}] },
  prompt: () => "Name an animal.",
  tools: () => []
})

it.live("a pretrained model takes GRPO steps, and its sampler and learner agree", (context) =>
  Effect.gen(function* () {
    needPretrained(context)
    const out = newPath("run")
    // With no memory for a recording, the learner computes every token again.
    const model = Model.layer({ precision: "mixed", activationBytes: 0 })
    const Training = Grpo.layer({ maxSteps: 2, numGenerations: 4, maxCompletionLength: 6, learningRate: 1e-3 }).pipe(
      Layer.provide([model, ChatTemplate.layer(), Reward.layer(({ messages }) => messages.at(-1).content.length)]),
      Layer.provide([Hub.layer(pretrained), Definition.layer(animals), RunFolder.layer(out), Dawn.layer])
    )
    yield* Effect.provide(
      Trainer.use(({ steps }) => Stream.runDrain(steps)),
      Layer.provideMerge(Training, Logger.layer([]))
    )

    const metrics = readRows(out, "metrics.jsonl")
    yield* Effect.promise(() =>
      context.annotate(JSON.stringify(metrics.map(({ grad_norm, logprob_gap }) => ({ grad_norm, logprob_gap }))))
    )
    expect(read(out, "run.json")).toMatchObject(onThisPath)
    expect(metrics).toHaveLength(2)
    for (const { grad_norm, logprob_gap } of metrics) {
      expect(grad_norm).toBeGreaterThan(0)
      expect(logprob_gap).toBeLessThan(0.05)
    }
  })
)
