import { expect, it } from "@effect/vitest"
import { Effect, Layer, Logger, Schema, Stream } from "effect"
import { Chat, Definition, Json, Reward, Trainer } from "effect-grpo"
import { ChatTemplate } from "effect-grpo/chat"
import { Dawn } from "effect-grpo/compute"
import { Hub } from "effect-grpo/hub"
import { Model } from "effect-grpo/model"
import { Grpo, RunFolder } from "effect-grpo/train"
import { readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { randomCheckpoint } from "../packages/model/src/internal.ts"
import { precision } from "../packages/model/test/support.ts"
import { newPath, readRows, tinyModel } from "./support/cli.ts"
import { seeded } from "./support/random.ts"

/** The tiny model with nothing wired in, so that every token is about as likely as any other. */
const randomModel = async () => {
  const folder = await tinyModel()
  const files = randomCheckpoint(JSON.parse(readFileSync(join(folder, "config.json"), "utf8")), seeded(2).next)
  writeFileSync(join(folder, "model.safetensors"), files["model.safetensors"])
  return folder
}

/** An untrained model never writes a call. So a quarter of the ids end a turn, and every turn is read as a call. */
const AlwaysCalling = Layer.effect(
  Chat,
  Chat.useSync((chat) => ({
    ...chat,
    stopTokens: Array.from({ length: 1024 }, (_, at) => 4 * at),
    parse: (tokens) => ({ content: "", calls: [{ name: "say", arguments: Json.object({ text: tokens.join(" ") }) }] })
  }))
).pipe(Layer.provide(ChatTemplate.layer()))

/** Three calls, whose results and reward depend on what was sampled. */
const echo = (wait: (text: string) => Effect.Effect<void>) =>
  Definition.make({
    name: "echo",
    splits: { train: [{ word: "red" }, { word: "a longer green" }] },
    setup: () => ({ calls: 0 }),
    prompt: ({ word }) => `Say ${word}.`,
    tools: (tool) => [
      tool({
        name: "say",
        description: "Say it.",
        input: Schema.Struct({ text: Schema.String }),
        handler: ({ text }, { state }) =>
          Effect.as(wait(text), {
            text: text.slice(0, 6),
            reward: parseInt(text) / 1000,
            finished: ++state.calls === 3
          })
      })
    ]
  })

const run = Effect.fnUntraced(function* (model: string, seed: number, delay: () => number, settings: Grpo.Settings) {
  const out = newPath("run")
  const answered: Array<string> = []
  const wait = (text: string) => Effect.map(Effect.sleep(delay()), () => void answered.push(text))
  const Training = Grpo.layer({ seed, tasksPerStep: 2, numGenerations: 3, learningRate: 1e-2, ...settings }).pipe(
    Layer.provide([Model.layer({ seed, precision }), AlwaysCalling]),
    Layer.provide([Hub.layer(model), Definition.layer(echo(wait)), Reward.layerOutcome, RunFolder.layer(out)])
  )
  yield* Effect.provide(
    Trainer.use(({ steps }) => Stream.runDrain(steps)),
    Training
  )
  return {
    answered,
    episodes: readRows(out, "trajectories.jsonl"),
    gradNorms: readRows(out, "metrics.jsonl").map((row) => row.grad_norm),
    adapter: readFileSync(join(out, "adapter", "adapter_model.safetensors"))
  }
})

it.live.each([{ maxSteps: 2 }, { maxSteps: 4, maxStaleness: 2, topP: 0.9 }])(
  "one seed gives the same tokens and adapter whatever the tools' delays, and another seed does not: %j",
  (settings) =>
    Effect.gen(function* () {
      const model = yield* Effect.promise(randomModel)
      const random = seeded(1)
      const prompt = yield* run(model, 1, () => 0, settings)
      const delayed = yield* run(model, 1, () => random.pick([0, 30, 300]), settings)
      const other = yield* run(model, 2, () => 0, settings)

      for (const { advantage, ending, messages } of prompt.episodes) {
        expect([ending, messages.length]).toEqual(["finished", 7])
        expect(advantage).not.toBe(0)
      }
      expect(Math.min(...prompt.gradNorms)).toBeGreaterThan(0)
      expect(delayed.answered).not.toEqual(prompt.answered)

      expect(delayed.episodes).toEqual(prompt.episodes)
      expect(delayed.adapter.equals(prompt.adapter)).toBe(true)
      expect(other.answered.toSorted()).not.toEqual(prompt.answered.toSorted())
      expect(other.adapter.equals(prompt.adapter)).toBe(false)
    }).pipe(Effect.provide(Layer.provideMerge(Dawn.layer, Logger.layer([]))))
)
