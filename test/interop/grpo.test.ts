/** The real pipeline on tiny models, against an ORS server on loopback. PyTorch repeats each run from its folder. */
import { afterAll, beforeAll, describe, expect, it } from "@effect/vitest"
import { Effect, Layer, Schema, Stream } from "effect"
import { Chat, Definition, Environment, Json, Learner, type Message, Reward, Trainer } from "effect-grpo"
import { ChatTemplate } from "effect-grpo/chat"
import { Hub } from "effect-grpo/hub"
import { Model } from "effect-grpo/model"
import { Endpoint, OpenReward, OrsServer } from "effect-grpo/ors"
import { Grpo, RunFolder, Sft } from "effect-grpo/train"
import { mkdtempSync, readFileSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { chatMl } from "../../packages/chat/test/fixtures.ts"
import { checkpoint, gpu, largestDifference, writeFiles } from "../../packages/model/test/support.ts"
import { gemma4, mistral, qwen35Moe, qwen3Moe } from "../support/architectures.ts"
import { oracle } from "../support/oracle.ts"
import { qwen35Text } from "../support/qwen35.ts"

const root = mkdtempSync(join(tmpdir(), "effect-grpo-"))
afterAll(() => rmSync(root, { recursive: true }))

const letters = ["x", "y"]
const echo = Definition.make({
  name: "echo",
  splits: { train: letters.map((letter) => ({ letter })) },
  prompt: () => "Look, then say.",
  tools: (tool) => [
    tool({ name: "look", description: "", handler: (_, { task }) => task.letter }),
    tool({
      name: "say",
      description: "",
      input: Schema.Struct({ it: Schema.String }),
      handler: ({ it }, { task }) => ({ text: "Said.", reward: it === task.letter ? 1 : 0, finished: true })
    })
  ]
})

/** ASCII, with each call's fixed parts as single tokens so that a few steps teach the syntax. */
const characters = ["\n", ...Array.from({ length: 95 }, (_, at) => String.fromCharCode(32 + at))]
const phrases = [
  "<|im_start|>",
  "<|im_end|>",
  '{"name": "look", "arguments": {}}',
  '{"name": "say", "arguments": {"it": "',
  '"}}'
]
const chatFiles = {
  "chat_template.jinja": chatMl,
  "tokenizer.json": JSON.stringify({
    added_tokens: phrases.map((content, at) => ({ id: characters.length + at, content, special: at < 2 })),
    decoder: { type: "Fuse" },
    model: { type: "BPE", merges: [], vocab: Object.fromEntries(characters.map((character, id) => [character, id])) }
  })
}

/** The vocabulary is padded beyond the tokenizer's. */
const sizes = {
  vocab_size: 107,
  hidden_size: 60,
  intermediate_size: 77,
  num_hidden_layers: 2,
  num_attention_heads: 6,
  num_key_value_heads: 2,
  max_position_embeddings: 512
}
const setups = {
  "llama with the default settings": { config: { model_type: "llama", ...sizes }, settings: {}, model: {} },
  "qwen3 at temperature 0.7, clipped, decayed and recomputed": {
    config: { model_type: "qwen3", ...sizes, head_dim: 22, attention_bias: true },
    settings: { temperature: 0.7, scaleRewards: "batch", maxGradNorm: 0.01, weightDecay: 0.1 } as const,
    model: { activationBytes: 1e6 }
  },
  "qwen3.5 with the default settings": {
    config: { ...qwen35Text, vocab_size: sizes.vocab_size },
    settings: {},
    model: {}
  },
  ...Object.fromEntries(
    // Under a lower cap, no token becomes likely enough to learn the syntax.
    [mistral, qwen3Moe, qwen35Moe, { ...gemma4, final_logit_softcapping: 30.5 }].map((config) => [
      `${config.model_type} with the default settings`,
      { config: { ...config, vocab_size: sizes.vocab_size }, settings: {}, model: {} }
    ])
  ),
  "llama with a lag of 2 and narrow bounds": {
    config: { model_type: "llama", ...sizes },
    settings: { maxSteps: 6, maxStaleness: 2, importanceBounds: [0.9, 1.1] } as const,
    model: {}
  },
  "qwen3.5 with a lag of 1, two iterations, top-k, top-p and min-p": {
    config: { ...qwen35Text, vocab_size: sizes.vocab_size },
    settings: { maxSteps: 6, maxStaleness: 1, numIterations: 2, epsilon: 0.03, topK: 6, topP: 0.95, minP: 0.01 },
    model: {}
  }
}

/** Every answer to every task, so that the syntax is taught and the rewards differ. */
const demonstrations = Effect.gen(function* () {
  const environment = yield* Environment
  const { prompt, tools } = yield* environment.open((yield* environment.tasks)[0]!)
  const calling = (name: string, input: Record<string, string>): Message => ({
    role: "assistant",
    content: "",
    toolCalls: [{ name, arguments: Json.object(input) }]
  })
  const conversation = (seen: string, said: string): Array<Message> => [
    { role: "user", content: prompt },
    calling("look", {}),
    { role: "tool", name: "look", content: seen },
    calling("say", { it: said })
  ]
  const conversations = letters.flatMap((seen) => letters.map((said) => conversation(seen, said)))
  return yield* Chat.use((chat) => Effect.forEach(conversations, (messages) => chat.demonstration(messages, tools)))
}).pipe(Effect.scoped)

/** Four runs, each of which loads the adapter that the one before it saved. */
const train = Effect.fnUntraced(function* (folder: string, setup: (typeof setups)[keyof typeof setups]) {
  const model = writeFiles(join(folder, "model"), Object.entries({ ...checkpoint(setup.config), ...chatFiles }))
  const files = Hub.layer(model)
  const rows = yield* Effect.provide(demonstrations, Layer.provide(ChatTemplate.layer(), files))
  const { tokens } = rows[0]!
  let adapter: string | undefined

  const run = <E, R>(name: string, training: Effect.Effect<unknown, E, R>) => {
    const options = { adapter, lora: { r: 6, alpha: 9 }, ...setup.model }
    const local = Layer.merge(Model.layer(options), ChatTemplate.layer()).pipe(Layer.provide(files))
    adapter = join(folder, name, "adapter")
    return Learner.use((learner) => Effect.andThen(training, learner.score(tokens))).pipe(
      Effect.map((logprobs) => ({ folder: join(folder, name), rows, tokens, logprobs })),
      Effect.provide([local, RunFolder.layer(join(folder, name))])
    )
  }
  const settings = { maxSteps: 3, learningRate: 1e-3, tasksPerStep: 2, maxCompletionLength: 96, ...setup.settings }
  const steps = Trainer.use((trainer) => Stream.runDrain(trainer.steps))

  yield* run("start", Sft.run(rows, { maxSteps: 0 }))
  const sft = yield* run("sft", Sft.run(rows, { maxSteps: 3, learningRate: 1e-2 }))
  yield* run("warm-start", Sft.run(rows, { maxSteps: 30, learningRate: 1e-2 }))
  return { sft, grpo: yield* run("grpo", Effect.provide(steps, Grpo.layer(settings))) }
})

const runs: Record<string, { folder: string; logprobs: ReadonlyArray<number> }> = {}
let replays: Record<
  string,
  {
    steps: Array<{
      advantages: Array<number>
      logprobs: Array<number>
      loss: number
      gradNorm: number
      lag?: Record<string, number>
    }>
    update: number
    difference: number
    strayKeys: Array<string>
    logprobs: Array<number>
  }
>

beforeAll(async () => {
  const trainAll = Effect.gen(function* () {
    const { url } = yield* OrsServer.serve(echo)
    const environment = Layer.provide(OpenReward.layer(), Endpoint.layerUrl(url))
    for (const [at, [name, setup]] of Object.entries(setups).entries()) {
      const { grpo, sft } = yield* Effect.provide(train(join(root, String(at)), setup), environment)
      Object.assign(runs, { [`SFT ${name}`]: sft, [`GRPO ${name}`]: grpo })
    }
  })
  await Effect.runPromise(Effect.provide(Effect.scoped(trainAll), [gpu, Reward.layerOutcome]))
  replays = await oracle("grpo_replay.py", runs)
})

const readRows = (run: string, file: string) =>
  readFileSync(join(runs[run]!.folder, file), "utf8")
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line))

describe.each(Object.keys(setups))("%s", (name) => {
  it.for(["SFT", "GRPO"])("%s steps give PyTorch's norms and adapter", async (method, { annotate }) => {
    const metrics = readRows(`${method} ${name}`, "metrics.jsonl")
    const { difference, steps, update } = replays[`${method} ${name}`]!
    const norm = Math.max(...steps.map(({ gradNorm }, at) => Math.abs(metrics[at].grad_norm / gradNorm - 1)))
    const loss = Math.max(...steps.map(({ loss }, at) => Math.abs(metrics[at].loss - loss)))
    await annotate(JSON.stringify({ norm, loss, adapter: difference / update }))
    expect(steps).toHaveLength(method === "GRPO" ? (setups[name].settings.maxSteps ?? 3) : 3)
    expect(norm).toBeLessThan(1e-3)
    expect(loss).toBeLessThan(1e-3)
    expect(difference).toBeLessThan(0.01 * update)
  })

  it("episodes have PyTorch's advantages and log-probabilities", async ({ annotate }) => {
    const metrics = readRows(`GRPO ${name}`, "metrics.jsonl")
    const trajectories = readRows(`GRPO ${name}`, "trajectories.jsonl")
    for (const [at, expected] of replays[`GRPO ${name}`]!.steps.entries()) {
      const rows = trajectories.filter(({ step }) => step === at + 1)
      // A further iteration has no episodes.
      if (at % (setups[name].settings.numIterations ?? 1) > 0) continue
      for (const [metric, value] of Object.entries(expected.lag ?? {}))
        expect(metrics[at][metric]).toBeCloseTo(value, 3)
      const instructive = rows.filter(({ advantage, mask }) => advantage !== 0 && /10+1/.test(mask.join("")))
      const advantages = largestDifference(
        rows.map((row) => row.advantage),
        expected.advantages
      )
      const sampled = largestDifference(
        rows.flatMap((row) => row.logprobs),
        expected.logprobs
      )
      const { grad_norm: norm, logprob_gap: gap } = metrics[at]
      await annotate(JSON.stringify({ instructive: instructive.length, advantages, sampled, gap, norm }))
      expect(instructive.length).toBeGreaterThanOrEqual(8)
      expect(advantages).toBeLessThan(1e-5)
      expect(sampled).toBeLessThan(1e-3)
      expect(gap).toBeLessThan(1e-3)
    }
  })

  it("peft loads the adapter whole, and gives our log-probabilities", async ({ annotate }) => {
    const { logprobs, strayKeys } = replays[`GRPO ${name}`]!
    const scored = largestDifference(runs[`GRPO ${name}`]!.logprobs, logprobs)
    await annotate(JSON.stringify({ scored }))
    expect(strayKeys).toEqual([])
    expect(scored).toBeLessThan(1e-3)
  })
})

it("the lagged runs masked some tokens and clipped others", () => {
  const [masked, clipped] = Object.keys(setups)
    .slice(-2)
    .map((name) => readRows(`GRPO ${name}`, "metrics.jsonl"))
  expect(masked.some((row) => row["sampling/masked_ratio"] > 0)).toBe(true)
  expect(clipped.slice(2).some((row) => row["clip_ratio/region_mean"] > 0)).toBe(true)
})
