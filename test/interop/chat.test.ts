/** SmolLM2's real tokenizer under its own template and those that TRL ships, against transformers. */
import { beforeAll, beforeEach, describe, expect, it } from "@effect/vitest"
import { Effect, Layer, Option, Result } from "effect"
import { Chat, Environment, Json, type Message, ModelFiles, Policy, type ToolCall, type ToolSpec } from "effect-grpo"
import { ChatTemplate } from "effect-grpo/chat"
import { Hub } from "effect-grpo/hub"
import { MockModelFiles, MockRunStore } from "effect-grpo/testing"
import { ChatAgent, Evaluation } from "effect-grpo/train"
import { readFileSync } from "node:fs"
import { spellOutTools } from "../../packages/chat/src/syntax/jsonLines.ts"
import { encodeMessage, encodeTool } from "../../packages/core/src/internal.ts"
import { randomObject } from "../../packages/core/test/randomJson.ts"
import { oracle } from "../support/oracle.ts"
import { hasPretrained, needPretrained, pretrained } from "../support/pretrained.ts"
import { seeded } from "../support/random.ts"

const smol = Hub.layer(pretrained)
const llamaTokens = ["<|start_header_id|>", "<|end_header_id|>", "<|eot_id|>"]
const qwenTags = ["think", "tool_call", "tool_response"].flatMap((tag) => [`<${tag}>`, `</${tag}>`])
const specialTokens = { bos_token: "<|endoftext|>", eos_token: "<|im_end|>" }

const object = (text: string) => Result.getOrThrow(Json.parse(text)) as Json.JsonObject
const random = seeded(5)
const tools: Array<ToolSpec> = [
  { name: "sheet.read-b", description: 'Reads <é> "cells".', inputSchema: object('{"z":1.0,"2":"é/<","a":[1e-5,{}]}') },
  { name: "done", description: "", inputSchema: null },
  ...Array.from({ length: 20 }, (_, n) => ({
    name: `t${n}`,
    description: "",
    // Transformers would take a tag in a tool's schema for a control token. To us it is text.
    inputSchema: object(randomObject(random).replaceAll("tool_call>", "tool-call>"))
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

beforeEach(needPretrained)
beforeAll(async () => {
  if (!hasPretrained) return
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
    "qwen3_5_think",
    "qwen3_5_nothink"
  ]
  templates = { ...(await oracle("chat_templates.py", names)), smol: config.chat_template }
})

/** Under another family's template, it gains Llama's control tokens and Qwen's tags, and keeps line breaks together as theirs do. */
const tokenizerFor = (name: string) => {
  const text = readFileSync(tokenizerPath, "utf8")
  if (name === "smol") return text
  const tokenizer = JSON.parse(text)
  const size = Object.keys(tokenizer.model.vocab).length
  const [control] = tokenizer.added_tokens
  for (const [n, content] of [...llamaTokens, ...qwenTags].entries())
    tokenizer.added_tokens.push({ ...control, id: size + n, content, special: llamaTokens.includes(content) })
  tokenizer.pre_tokenizer.pretokenizers.unshift({
    type: "Split",
    pattern: { Regex: "\\n+" },
    behavior: "Isolated",
    invert: false
  })
  return JSON.stringify(tokenizer)
}

const load = (name: string, variables = {}, thinking?: boolean) => {
  if (name === "smol") return Effect.provide(Chat, Layer.provide(ChatTemplate.layer(), smol))
  const files = MockModelFiles.layer({
    "tokenizer.json": tokenizerFor(name),
    "tokenizer_config.json": JSON.stringify(specialTokens),
    "chat_template.jinja": templates[name]!
  })
  return Effect.provide(Chat, Layer.provide(ChatTemplate.layer({ thinking, variables }), files))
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
  { name: "qwen3_thinking_2507", variables: {} },
  { name: "qwen3_5_think", variables: {} },
  { name: "qwen3_5_nothink", variables: {} }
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

it.live("awkward text has the ids that Python's tokenizers give, but can end no turn", () =>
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
    const isPlain = (_, at) => !cases[at]!.messages[0]!.content.includes("<|im_end|>")
    expect(ours.filter(isPlain)).toEqual(expected.filter(isPlain).map(({ ids }) => ids))
    expect(new Set(ours.map((ids) => ids.filter((id) => id === chat.stopTokens[0]).length))).toEqual(new Set([2]))
    expect(ours.map((ids) => chat.parse(ids, []).content)).toEqual(expected.map(({ text }) => text))
  })
)

describe.each([
  { name: "qwen3_5_think", thinking: undefined, thinks: true },
  { name: "qwen3_5_think", thinking: false, thinks: false },
  { name: "qwen3_5_nothink", thinking: undefined, thinks: false },
  { name: "qwen3_5_nothink", thinking: true, thinks: true }
])("$name with thinking $thinking", ({ name, thinking, thinks }) => {
  const inputSchema = object(
    `{"type":"object","properties":{"code":{"type":"string"},"id":{"type":"string"},"dry":{"type":"boolean"},
    "2":{"type":"integer"},"rate":{"type":"number"},"sheet":{"anyOf":[{"type":"string"},{"type":"null"}]},
    "rows":{"type":"array"},"options":{"type":"object"}}}`
  )
  const offered = [{ name: "sheet.edit", description: "Edits é.", inputSchema }, tools[1]!]
  const edit = (values: string) => ({ name: "sheet.edit", arguments: object(values) })
  const rounds = [
    [
      edit(
        String.raw`{"dry":true,"sheet":null,"rate":1.0,"2":9223372036854775807,"code":"\n  print('</parameter>')\n\n"}`
      )
    ],
    [
      edit('{"dry":false,"rate":1e-05,"id":"123","code":"None"}'),
      edit('{"rate":-0.25,"rows":[true,null,2.0],"options":{"z":1e+16,"1":"é"},"sheet":"","extra":false}')
    ],
    [{ name: "done", arguments: new Map() }]
  ]
  const says = (content: string, toolCalls: ReadonlyArray<ToolCall> = []): Message => ({
    role: "assistant",
    content: thinks ? `<think>\nFirst, think.\n</think>\n\n${content}` : content,
    toolCalls
  })
  const text = ' 42 "é"\n'
  const work: Array<Message> = [
    { role: "user", content: "Fix B2." },
    ...rounds.flatMap((calls, round) => [
      says(round === 1 ? "Twice now." : "", calls),
      ...calls.map(({ name }): Message => ({ role: "tool", name, content: text }))
    ]),
    says("Fixed.")
  ]
  const nudged: Array<Message> = [...work, { role: "user", content: "Sure?" }, says("Yes.")]

  /** Transformers' ids through the last end token, or with `add_generation_prompt` through the prompt. */
  const render = Effect.fnUntraced(function* (conversations: Array<ReadonlyArray<Message>>) {
    const cases = conversations.map((messages) => ({
      messages,
      tools: offered,
      add_generation_prompt: messages.at(-1)!.role !== "assistant"
    }))
    const rendered = yield* transformers(name, { enable_thinking: thinking }, cases)
    return rendered.map(({ ids }, at) => (cases[at]!.add_generation_prompt ? ids : ids.slice(0, -1)))
  })

  it.live("a played episode and a demonstration have the ids that transformers renders, also across a nudge", () =>
    Effect.gen(function* () {
      const chat = yield* load(name, {}, thinking)
      const at = nudged.flatMap(({ role }, index) => (role === "assistant" ? [index] : []))
      const renders = yield* render(at.flatMap((index) => [nudged.slice(0, index), nudged.slice(0, index + 1)]))
      const turns = at.map((_, turn) => renders[2 * turn + 1]!.slice(renders[2 * turn]!.length))
      const [whole, afterNudge] = [renders.at(-3)!, renders.at(-1)!]

      const play = Effect.fnUntraced(function* (onReply: Evaluation.Settings["onReply"]) {
        const sent: Array<ToolCall> = []
        const answer = (call: ToolCall) =>
          Effect.as(
            Effect.sync(() => sent.push(call)),
            { text, reward: null, finished: false, isError: false }
          )
        const environment = Layer.succeed(Environment, {
          description: {},
          tasks: Effect.succeed([{ index: 0, spec: new Map() }]),
          open: () => Effect.succeed({ prompt: work[0]!.content, tools: offered, call: answer })
        })
        const script = [...turns]
        const sample = () =>
          Effect.sync(() => script.shift()!).pipe(
            Effect.map((tokens) => ({ tokens, logprobs: tokens.map(() => -1), stopped: true }))
          )
        const policy = Layer.succeed(Policy, {
          contextLength: 8192,
          open: () => Effect.succeed({ append: () => Effect.void, sample })
        })
        const agent = Layer.provide(ChatAgent.layer, [policy, Layer.succeed(Chat, chat)])
        const { trajectories } = yield* Evaluation.run({ name, numGenerations: 1, onReply }).pipe(
          Effect.provide([agent, environment, MockRunStore.layer()])
        )
        expect(Json.stringify(sent)).toBe(Json.stringify(rounds.flat()))
        return trajectories[0]!
      })

      const played = yield* play({ action: "end" })
      expect(played.tokens).toEqual(whole)
      expect(turnsOf(played)).toEqual(turns.slice(0, -1))
      expect(yield* render([played.messages])).toEqual([whole])
      expect(yield* chat.demonstration(work, offered)).toEqual({ tokens: whole, mask: played.mask })
      expect(chat.parse(whole, []).content).toMatch(/dry>\nTrue\n.*sheet>\nNone\n.*rate>\n1\.0\n/s)

      // A fresh render has lost the earlier think blocks, so only what follows the reply is taken from it.
      const ends = afterNudge.flatMap((id, index) => (id === chat.stopTokens[0] ? [index] : []))
      const expected = [...whole, ...afterNudge.slice(ends.at(-3)! + 1)]
      expect(afterNudge.length).toBeLessThan(expected.length)
      const continued = yield* play({ action: "nudge", message: "Sure?", limit: 1 })
      expect(continued.tokens).toEqual(expected)
      expect(turnsOf(continued)).toEqual(turns)
      expect(yield* chat.demonstration(nudged, offered)).toEqual({ tokens: expected, mask: continued.mask })
    })
  )

  it.live("a demonstration's reasoning, given either way, is a target only with thinking on", () =>
    Effect.gen(function* () {
      const chat = yield* load(name, {}, thinking)
      const target = (message: Message) =>
        Effect.map(chat.demonstration([work[0]!, message], []), (row) => chat.parse(turnsOf(row)[0]!, []).content)
      const reasoned = thinks ? "Hm.\n</think>\n\nNo." : "No."
      expect(yield* target({ role: "assistant", content: "No.", reasoning: "Hm." })).toBe(reasoned)
      expect(yield* target({ role: "assistant", content: "<think>\nHm.\n</think>\n\nNo." })).toBe(reasoned)
      expect(yield* target({ role: "assistant", content: "No." })).toBe(thinks ? "\n</think>\n\nNo." : "No.")
    })
  )
})
