import { expect, it } from "@effect/vitest"
import { Effect, Logger } from "effect"
import type { Message } from "effect-grpo"
import { call, chatMl, chatWith, decode, forgetful, functions, spell, tools, user } from "./fixtures.ts"

const alwaysThinks = `${chatMl}{% if add_generation_prompt %}<think>{% endif %}`

it.effect.each<[string, boolean | undefined, string]>([
  [functions, undefined, "<think>"],
  [functions, true, "<think>"],
  [functions, false, "<think></think>"],
  [forgetful, true, ""],
  [forgetful, false, "<think></think>"],
  [chatMl, false, ""],
  [alwaysThinks, true, "<think>"]
])("thinking decides how a turn starts, and is described (case %#)", ([template, thinking, start]) =>
  Effect.gen(function* () {
    const chat = yield* chatWith(template, { thinking })
    for (const tokens of [yield* chat.prompt([user("Go")], []), yield* chat.continuation([user("Go on")], [])])
      expect(decode(chat, tokens).split("assistant\n").at(-1)).toBe(start)
    expect(chat.description).toEqual({ thinking: thinking ?? null, variables: {} })
  })
)

it.effect.each([
  { template: chatMl, thinking: true, words: "no way to turn thinking on" },
  { template: alwaysThinks, thinking: false, words: "no way to turn thinking off" },
  { template: functions, thinking: true, variables: { enable_thinking: false }, words: "contradicts" }
])("a choice that would be ignored is refused: $words", ({ template, words, ...options }) =>
  Effect.gen(function* () {
    expect((yield* Effect.flip(chatWith(template, options))).message).toContain(words)
  })
)

it.effect("a function call inside reasoning is not made", () =>
  Effect.gen(function* () {
    const written = "<tool_call>\n<function=look>\n</function>\n</tool_call>"
    const [on, off] = yield* Effect.forEach([true, false], (thinking) => chatWith(functions, { thinking }))
    expect(on.parse(spell(written), tools)).toEqual({ content: written, calls: [] })
    expect(on.parse(spell(`${written}</think>${written}`), tools).calls).toEqual([call({})])
    expect(off.parse(spell(written), tools).calls).toEqual([call({})])
  })
)

it.effect.each([
  { thinking: true, targets: "Hm.</think>No.<|im_end|>So.</think>Yes.<|im_end|>", warnings: 0 },
  { thinking: false, targets: "No.<|im_end|>Yes.<|im_end|>", warnings: 1 }
])("a demonstration with thinking $thinking teaches $targets", ({ targets, thinking, warnings }) => {
  const logged: Array<unknown> = []
  const messages: Array<Message> = [
    user("Go"),
    { role: "assistant", content: "<think>Hm.</think>No." },
    user("Try"),
    { role: "assistant", content: "Yes.", reasoning: "So." }
  ]
  return Effect.gen(function* () {
    const chat = yield* chatWith(functions, { thinking })
    const { mask, tokens } = yield* chat.demonstration(messages, [])
    expect(
      decode(
        chat,
        tokens.filter((_, at) => mask[at] === 1)
      )
    ).toBe(targets)
    expect(logged).toHaveLength(warnings)
  }).pipe(Effect.provide(Logger.layer([Logger.make(({ message }) => logged.push(message))])))
})
