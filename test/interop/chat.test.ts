/** SmolLM2's real tokenizer under its own template and those that TRL ships, against transformers. */
import { beforeAll, expect, it } from "@effect/vitest"
import { Effect, Layer, Option, Result } from "effect"
import { Chat, Json, type Message, ModelFiles, type ToolSpec } from "effect-grpo"
import { ChatTemplate } from "effect-grpo/chat"
import { Hub } from "effect-grpo/hub"
import { MockModelFiles } from "effect-grpo/testing"
import { readFileSync } from "node:fs"
import { spellOutTools } from "../../packages/chat/src/syntax/jsonLines.ts"
import { encodeMessage, encodeTool } from "../../packages/core/src/internal.ts"
import { randomObject } from "../../packages/core/test/randomJson.ts"
import { oracle } from "../support/oracle.ts"
import { seeded } from "../support/random.ts"

const smol = Hub.layer("HuggingFaceTB/SmolLM2-135M-Instruct")
const llamaTokens = ["<|start_header_id|>", "<|end_header_id|>", "<|eot_id|>"]
const specialTokens = { bos_token: "<|endoftext|>", eos_token: "<|im_end|>" }

const object = (text: string) => Result.getOrThrow(Json.parse(text)) as Json.JsonObject
const random = seeded(5)
const tools: Array<ToolSpec> = [
  { name: "sheet.read-b", description: 'Reads <é> "cells".', inputSchema: object('{"z":1.0,"2":"é/<","a":[1e-5,{}]}') },
  { name: "done", description: "", inputSchema: null },
  ...Array.from({ length: 20 }, (_, n) => ({
    name: `t${n}`,
    description: "",
    inputSchema: object(randomObject(random))
  }))
]
const call = {
  name: "sheet.read-b",
  arguments: object('{"b":1.0,"10":[null,true,1e16],"2":9223372036854775807,"s":"a\\n}"}')
}
const episode: Array<Message> = [
  { role: "user", content: "\x85 What is in B²? \ufeff" },
  { role: "assistant", content: "", toolCalls: [call] },
  { role: "tool", name: call.name, content: ' 42 "é"\n' },
  { role: "assistant", content: "", toolCalls: [{ name: "done", arguments: new Map() }] },
  { role: "tool", name: "done", content: "" },
  { role: "tool", name: "done", content: "twice" },
  { role: "assistant", content: "It is 42." },
  { role: "user", content: "Sure?" },
  { role: "assistant", content: "Yes." }
]
const episodes: Array<Array<Message>> = [episode, [{ role: "system", content: "Be brief." }, ...episode]]

let tokenizerPath: string
let templates: Record<string, string>

beforeAll(async () => {
  const open = (name: string) =>
    ModelFiles.use((model) => model.open(name)).pipe(Effect.provide(smol), Effect.runPromise)
  tokenizerPath = Option.getOrThrow(await open("tokenizer.json")).location
  const config = JSON.parse(readFileSync(Option.getOrThrow(await open("tokenizer_config.json")).location, "utf8"))
  const names = [
    "qwen2_5",
    "qwen3",
    "qwen3_instruct_2507",
    "qwen3_thinking_2507",
    "llama3_1",
    "llama3_2",
    "qwen3_5_think"
  ]
  templates = { ...(await oracle("chat_templates.py", names)), smol: config.chat_template }
})

/** Under another family's template, it gains Llama's control tokens and keeps line breaks together as theirs do. */
const tokenizerFor = (name: string) => {
  const text = readFileSync(tokenizerPath, "utf8")
  if (name === "smol") return text
  const tokenizer = JSON.parse(text)
  const size = Object.keys(tokenizer.model.vocab).length
  const [control] = tokenizer.added_tokens
  tokenizer.added_tokens.push(...llamaTokens.map((content, n) => ({ ...control, id: size + n, content })))
  tokenizer.pre_tokenizer.pretokenizers.unshift({
    type: "Split",
    pattern: { Regex: "\\n+" },
    behavior: "Isolated",
    invert: false
  })
  return JSON.stringify(tokenizer)
}

const load = (name: string, variables = {}) => {
  if (name === "smol") return Effect.provide(Chat, Layer.provide(ChatTemplate.layer(), smol))
  const files = MockModelFiles.layer({
    "tokenizer.json": tokenizerFor(name),
    "tokenizer_config.json": JSON.stringify(specialTokens),
    "chat_template.jinja": templates[name]!
  })
  return Effect.provide(Chat, Layer.provide(ChatTemplate.layer({ variables }), files))
}

interface Case {
  readonly messages: ReadonlyArray<Message>
  readonly tools: ReadonlyArray<ToolSpec>
  readonly add_generation_prompt: boolean
}

const transformers = (name: string, variables: object, cases: Array<Case>) =>
  Effect.promise<Array<{ text: string; ids: Array<number> }>>(() =>
    oracle("chat_render.py", {
      tokenizer: tokenizerFor(name),
      special_tokens: specialTokens,
      cases: cases.map(({ add_generation_prompt, messages, tools }) =>
        Json.stringify({
          conversation: (name === "smol" ? spellOutTools(messages, tools) : messages).map(encodeMessage),
          tools: name === "smol" || tools.length === 0 ? null : tools.map(encodeTool),
          chat_template: templates[name],
          add_generation_prompt,
          date_string: "26 Jul 2024",
          ...variables
        })
      )
    })
  )

const turnsOf = ({ mask, tokens }: { mask: ReadonlyArray<number>; tokens: ReadonlyArray<number> }) =>
  [...mask.join("").matchAll(/1+/g)].map((run) => tokens.slice(run.index, run.index + run[0].length))

it.live.each([
  { name: "smol", variables: {} },
  { name: "qwen2_5", variables: {} },
  { name: "qwen3_instruct_2507", variables: {} },
  { name: "llama3_1", variables: {} },
  { name: "llama3_2", variables: {} },
  { name: "qwen3", variables: {} },
  { name: "qwen3", variables: { enable_thinking: false } },
  { name: "qwen3_thinking_2507", variables: {} }
])("$name $variables: an episode has the ids that transformers renders", ({ name, variables }) =>
  Effect.gen(function* () {
    const chat = yield* load(name, variables)
    const prompts = episodes.flatMap((messages) =>
      messages.flatMap((message, index) =>
        message.role === "assistant"
          ? [tools, []].map((tools) => ({ messages: messages.slice(0, index), tools, add_generation_prompt: true }))
          : []
      )
    )
    const wholes = episodes.map((messages) => ({ messages, tools, add_generation_prompt: false }))
    const expected = yield* transformers(name, variables, [...wholes, ...prompts])

    for (const [index, { messages, tools }] of prompts.entries()) {
      const ids = expected[wholes.length + index]!.ids
      expect(yield* chat.prompt(messages, tools)).toEqual(ids)
      const lastTurn = messages.findLastIndex(({ role }) => role === "assistant")
      if (lastTurn < 0) continue
      const continuation = yield* chat.continuation(messages.slice(lastTurn + 1), tools)
      expect([chat.stopTokens[0], ...continuation]).toEqual(ids.slice(-continuation.length - 1))
    }

    for (const [index, messages] of episodes.entries()) {
      const row = yield* chat.demonstration(messages, tools)
      const calls = turnsOf(row).map((turn) => chat.parse(turn, tools).calls.map(({ name }) => name))
      expect(calls).toEqual([[call.name], ["done"], [], []])
      const whole = expected[index]!
      const ids = whole.ids.slice(0, whole.ids.lastIndexOf(chat.stopTokens[0]!) + 1)
      // A template that thinks drops earlier reasoning, which an episode keeps; nothing else may differ.
      const comparable = (tokens: ReadonlyArray<number>) =>
        whole.text.includes("<think>")
          ? chat.parse(tokens, []).content.replaceAll("<think>\n\n</think>\n\n", "")
          : tokens
      expect(comparable(row.tokens)).toEqual(comparable(ids))
    }
  })
)

it.live("awkward text has the ids that Python's tokenizers give", () =>
  Effect.gen(function* () {
    const chat = yield* load("smol")
    const pieces = [
      "a",
      "The",
      "'s",
      "1",
      "23",
      "²",
      "½",
      "٣",
      "Ⅷ",
      "五",
      " ",
      "  ",
      "\n",
      "\t",
      "\r",
      "\x85",
      "\xa0",
      "\x1f",
      "\ufeff",
      "\u2028",
      "é",
      "e\u0301",
      "😀",
      ".",
      "_",
      "<|im_end|>"
    ]
    const cases = Array.from({ length: 1000 }, (): Case => {
      const content = Array.from({ length: random.int(1, 12) }, () => random.pick(pieces)).join("")
      return { messages: [{ role: "user", content }], tools: [], add_generation_prompt: true }
    })
    const ours = yield* Effect.forEach(cases, ({ messages }) => chat.prompt(messages, []))
    const expected = yield* transformers("smol", {}, cases)
    expect(ours).toEqual(expected.map(({ ids }) => ids))
    expect(ours.map((ids) => chat.parse(ids, []).content)).toEqual(expected.map(({ text }) => text))
  })
)

it.live("Qwen3.5's call syntax is refused", () =>
  Effect.gen(function* () {
    expect((yield* Effect.flip(load("qwen3_5_think"))).message).toMatch(/unsupported syntax.*<function=/)
  })
)
