/** Demonstrations under each chat template that TRL ships, over a byte-level tokenizer. */
import { beforeAll, expect, it } from "@effect/vitest"
import { Effect, Option } from "effect"
import { type Chat, Json, type Message, type ToolSpec } from "effect-grpo"
import { decode, load, tokenizer, user } from "../../packages/chat/test/fixtures.ts"
import { oracle } from "../support/oracle.ts"

let templates: Record<string, string>
beforeAll(async () => {
  templates = await oracle("chat_templates.py", null)
})

/** Whatever looks like a control token in the template is one. */
const chatFor = (name: string, thinking?: boolean) => {
  const definition = JSON.parse(tokenizer)
  const added = definition.added_tokens
  const spelled = templates[name]!.match(/<\|[\w-]+\|>|<｜[^｜]+｜>|<end_of_\w+>|<turn\|>/g) ?? []
  for (const content of new Set(["<s>", "</s>", ...spelled]))
    if (!added.some((one) => one.content === content)) added.push({ id: added.at(-1).id + 1, content, special: true })
  const files = {
    "tokenizer.json": JSON.stringify(definition),
    "tokenizer_config.json": JSON.stringify({ bos_token: "<s>", eos_token: "</s>" }),
    "generation_config.json": JSON.stringify({ eos_token_id: added.find((one) => one.content === "<|im_end|>").id }),
    "chat_template.jinja": templates[name]!
  }
  return load(files, { thinking })
}

const says = (content: string, more = {}): Message => ({ role: "assistant", content, ...more })
const system = (content: string): Message => ({ role: "system", content })
const result = (content: string): Message => ({ role: "tool", name: "look", content })
const calls = (...values: Array<string>) => ({
  toolCalls: values.map((box) => ({ name: "look", arguments: Json.object({ box }) }))
})
const look: ToolSpec = {
  name: "look",
  description: "#d",
  inputSchema: Json.object({ type: "object", properties: { box: { type: "string", description: "#p" } } })
}

/** Every `#x` is a part that must be trained on or reported. An episode could have the prompts of these. */
const playable: Array<[Array<Message>, Array<ToolSpec>]> = [
  [[user("#q"), says("#a")], []],
  [[user("#q"), says("<think>#r</think>#a"), user("#u"), says("<think>\n#s\n</think>\n\n#b")], []],
  [[user("#q"), says("#a", { reasoning: "#r" }), user("#u"), says("#b", { reasoning: "#s" })], []],
  [[user("#q"), says("<think>#r</think>#a</think>#b")], []],
  [[user("#q"), says("<think>#r</think>#a", { reasoning: "#s" })], []],
  [[user("#q"), says("", calls("#x")), result("#y"), says("#a")], [look]],
  [[system("#m"), user("#q"), says("#t", calls("#x")), result("#y"), says("#a")], [look]],
  [[user("#q"), says("", { ...calls("#x"), reasoning: "#r" }), result("#y"), says("#a")], [look]]
]

/** A template may refuse these. */
const unusual: typeof playable = [
  [[user("#q"), says("", calls("#x", "#z")), result("#y"), result("#w"), says("#a")], [look]],
  [[system("#m"), system("#n"), user("#q"), says("#a")], []],
  [[user("#q"), says("#a"), system("#m"), user("#u"), says("#b")], []]
]

const canPlay = (chat: Chat["Service"], messages: Array<Message>, tools: Array<ToolSpec>) => {
  const [first, ...later] = messages
    .reduce<Array<Array<Message>>>(
      (runs, one) => (one.role === "assistant" ? [...runs, []] : runs.with(-1, [...runs.at(-1)!, one])),
      [[]]
    )
    .slice(0, -1)
  return Effect.isSuccess(
    Effect.all([chat.prompt(first!, tools), ...later.map((run) => chat.continuation(run, tools))])
  )
}

it.live("where an episode can be played, a demonstration has every part or says that it has not", () =>
  Effect.gen(function* () {
    const usable = new Set<string>()
    for (const name of Object.keys(templates)) {
      for (const thinking of [undefined, true, false]) {
        const chat = Option.getOrUndefined(yield* Effect.option(chatFor(name, thinking)))
        for (const example of chat ? [...playable, ...unusual] : []) {
          const [messages, tools] = example
          const omitted: Array<string> = []
          const row = yield* Effect.option(chat!.demonstration(messages, tools, { onOmit: (one) => omitted.push(one) }))
          const label = `${name}, thinking ${thinking}: ${Json.stringify(messages)}`
          if (playable.includes(example))
            expect(Option.isSome(row), `${label} was refused`).toBe(yield* canPlay(chat!, messages, tools))
          if (Option.isNone(row)) continue
          usable.add(name)
          const text = decode(chat!, row.value.tokens)
          const lost = Json.stringify(example)
            .match(/#\w/g)!
            .filter((part) => !text.includes(part))
          expect(omitted.length > 0, `${label} lost ${lost.join()}`).toBe(lost.length > 0)
        }
      }
    }
    expect(usable.size).toBeGreaterThan(100)
  })
)

const inline = says("<think>Two and two.</think>Four.")
const field = says("Four.", { reasoning: "Two and two." })

it.live.each<[string, Message, string, Array<string>]>([
  ["deepseek_r1_distill_v2", inline, "<think>Two and two.</think>Four.", []],
  ["deepseek_r1_distill_v2", field, "<think>\nTwo and two.\n</think>\n\nFour.", []],
  ["deepseek_r1_distill", inline, "Two and two.</think>Four.", []],
  ["deepseek_r1_distill", field, "Two and two.\n</think>\n\nFour.", []],
  ["deepseek_r1_distill", says("Four."), "\n</think>\n\nFour.", []],
  ["qwen3_8", inline, "Two and two.</think>Four.", []],
  ["olmo3_think", field, "Two and two.\n</think>\n\nFour.", []],
  ["qwen3_instruct_2507", field, "Four.", ["The chat template has no place for reasoning, so it is left out."]],
  ["llama3_2", says("Wait.", calls("3")), "", ["The chat template leaves out the text of a turn that has calls."]]
])("%s teaches the reasoning, or says what it leaves out (case %#)", ([name, message, target, sentences]) =>
  Effect.gen(function* () {
    const chat = yield* chatFor(name)
    const omitted: Array<string> = []
    const tools = "toolCalls" in message ? [look] : []
    const { mask, tokens } = yield* chat.demonstration([user("2+2?"), message], tools, {
      onOmit: (one) => omitted.push(one)
    })
    expect(tokens.slice(0, mask.indexOf(1))).toEqual(yield* chat.prompt([user("2+2?")], tools))
    expect(chat.parse(tokens.slice(mask.indexOf(1)), tools).content).toBe(target)
    expect(omitted).toEqual(sentences)
  })
)
