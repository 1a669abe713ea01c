/** A tiny random Qwen3.5 that a few supervised steps have taught to call the stand-in's tools. */
import { Effect, Layer, Random } from "effect"
import { Definition, Environment, Json, type Message, type ToolCall } from "effect-grpo"
import { ChatTemplate } from "effect-grpo/chat"
import { Dawn } from "effect-grpo/compute"
import { Hub } from "effect-grpo/hub"
import { Export, Model } from "effect-grpo/model"
import { RunFolder, Sft } from "effect-grpo/train"
import { mkdirSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { randomCheckpoint } from "../../../packages/model/src/internal.ts"
import { chatFiles } from "./chat.ts"
import { gym } from "./gym.ts"

const call = (name: string, input = {}): ToolCall => ({ name, arguments: Json.object(input) })

const work = [
  call("call_tool", { name: "shelf.look", arguments: { row: 1 } }),
  call("python_execute", { code: "print('plum')" })
]
const dawdle = Array.from({ length: 30 }, () => call("get_tool_details", { name: "shelf.look" }))

/** Two ways to play, as turns of calls: one of 3 calls, and one of 33, which is past the bonus's cap. */
const scripts = [work, [...dawdle, ...work]].map((first) => [first, [call("claim_done")]])

const workspaces = ["/work/3fa9c01e", "/work/b7d25864", "/work/90e4ad7f", "/work/1c68f3b2"]

const demonstrate = Effect.fnUntraced(function* (turns: Array<Array<ToolCall>>, index: number) {
  const episode = yield* (yield* Environment).open({ index, spec: new Map() })
  // Both scripts follow each workspace, so the model learns to toss a coin and not to read the path.
  const messages: Array<Message> = [{ role: "user", content: episode.prompt.replace(/\/work\/\w+/, workspaces[index]) }]
  for (const toolCalls of turns) {
    messages.push({ role: "assistant", content: "", toolCalls })
    for (const one of toolCalls)
      messages.push({ role: "tool", name: one.name, content: (yield* episode.call(one)).text })
  }
  return { messages, tools: episode.tools }
}, Effect.scoped)

const demonstrations = Effect.all(
  workspaces.flatMap((_, task) => scripts.map((turns) => demonstrate(turns, task)))
).pipe(Effect.provide(Definition.layer(gym())))

export const config = {
  model_type: "qwen3_5_text",
  vocab_size: 512,
  hidden_size: 64,
  intermediate_size: 64,
  num_hidden_layers: 2,
  layer_types: ["linear_attention", "full_attention"],
  num_attention_heads: 2,
  head_dim: 16,
  linear_num_key_heads: 1,
  linear_num_value_heads: 2,
  linear_key_head_dim: 16,
  linear_value_head_dim: 16,
  max_position_embeddings: 8192
}

/** Works in `folder`, and gives the path of the model. */
export const warmModel = Effect.fnUntraced(function* (folder: string) {
  const [base, run, merged] = ["base", "run", "merged"].map((name) => join(folder, name))
  const rows = yield* demonstrations
  const text = rows.flatMap(({ messages, tools }) => [...messages.map((m) => m.content), ...tools.map((t) => t.name)])
  const { files, size } = chatFiles(scripts.flat(), text.join(" "))
  const random = yield* Random.withSeed(Random.Random, "toolathlon")
  // A head of the usual size cannot give one token nearly all the probability.
  const fixed = { "lm_head.weight": () => random.nextDoubleUnsafe() - 0.5 }
  const weights = randomCheckpoint({ ...config, vocab_size: size }, () => random.nextDoubleUnsafe(), { fixed })
  mkdirSync(base, { recursive: true })
  for (const [name, contents] of Object.entries({ ...files, ...weights })) writeFileSync(join(base, name), contents)

  const Learning = Layer.mergeAll(Model.layer(), ChatTemplate.layer({ thinking: false }), RunFolder.layer(run))
  yield* Sft.run(rows, { maxSteps: 24, learningRate: 1e-2 }).pipe(
    Effect.provide(Layer.provide(Learning, [Hub.layer(base), Dawn.layer]))
  )
  yield* Effect.provide(Export.merged({ from: run, to: merged, dtype: "f32" }), Hub.layer(base))
  return merged
})
