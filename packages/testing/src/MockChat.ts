/** A `Chat` whose tokens are code points, with a template that can be read at a glance. */
import { Chat, Json, type MalformedCall, type Message, type ToolCall, type ToolSpec } from "@effect-grpo/core"
import { beforeFirst, withoutPartial } from "@effect-grpo/core/internal"
import { Context, Effect, type Layer, Result } from "effect"
import type { Calls } from "./Calls.ts"
import { type Script, scripted } from "./script.ts"

/** How text becomes tokens. */
export interface Options<E = never> extends Script<Chat["Service"], E> {
  /** Text that the template encodes as one token, as a real tokenizer merges letters. `encode` still spells it out. */
  readonly words?: ReadonlyArray<string>
}

/** Ends a turn. It is the code point of "¶". */
export const endToken = 0xb6
const end = String.fromCodePoint(endToken)

/** Words are numbered from here, in a private use area. */
const firstWord = 0xf0000

/** A token for each code point. */
export const encode = (text: string): Array<number> => Array.from(text, (character) => character.codePointAt(0)!)

/** The reverse of `encode`. */
export const decode = (tokens: ReadonlyArray<number>): string =>
  tokens.map((token) => String.fromCodePoint(token)).join("")

/** The text of a call, which takes a line of its own: `CALL name {"key":1}`. */
export const call = (name: string, input: Readonly<Record<string, unknown>> | Json.JsonObject = {}): string =>
  `CALL ${name} ${Json.stringify(input)}`

const isCall = (line: string): boolean => line.startsWith("CALL ")

const readCall = (line: string): ToolCall | MalformedCall => {
  const [, name = "", ...rest] = line.split(" ")
  const input = Result.getOrNull(Json.parse(rest.join(" ")))
  return Json.isObject(input) ? { name, arguments: input } : { name, problem: "The arguments are not a JSON object." }
}

const body = (message: Message): string => {
  const calls = message.role === "assistant" ? (message.toolCalls ?? []) : []
  const reasoning = message.role === "assistant" && message.reasoning ? `<think>${message.reasoning}</think>` : ""
  return [reasoning + message.content, ...calls.map((each) => call(each.name, each.arguments))]
    .filter(Boolean)
    .join("\n")
}

const header = (tools: ReadonlyArray<ToolSpec>): string =>
  tools.map((tool) => `offer: ${tool.name} ${Json.stringify(tool.inputSchema)}\n`).join("")

const render = (messages: ReadonlyArray<Message>): string =>
  `${messages.map((message) => `${message.role}: ${body(message)}${end}\n`).join("")}assistant: `

/** A message is `role: text¶` and a line break. */
export const layer = <E = never>({ words = [], ...script }: Options<E> = {}): Layer.Layer<Chat | Calls, E> => {
  const tokenize = (text: string): Array<number> =>
    encode(words.reduce((merged, word, at) => merged.replaceAll(word, String.fromCodePoint(firstWord + at)), text))
  const spell = (token: number): string => words[token - firstWord] ?? String.fromCodePoint(token)

  const chat = Chat.of({
    description: { name: "mock" },
    stopTokens: [endToken],
    prompt: (messages, tools) => Effect.succeed(tokenize(header(tools) + render(messages))),
    continuation: (messages) => Effect.succeed(tokenize(`\n${render(messages)}`)),

    decode: (tokens) => tokens.map(spell).join(""),
    beforeCalls: (text) =>
      withoutPartial(beforeFirst(`\n${text}`, ["\nCALL "]), ["\nCALL "])
        .slice(1)
        .trimEnd(),
    parse: (tokens) => {
      const lines = (tokens.at(-1) === endToken ? tokens.slice(0, -1) : tokens).map(spell).join("").split("\n")
      return {
        content: lines.filter((line) => !isCall(line) || "problem" in readCall(line)).join("\n"),
        calls: lines.filter(isCall).map(readCall)
      }
    },

    demonstration: (messages, tools) => {
      const pieces = [
        { text: header(tools), bit: 0 },
        ...messages.flatMap((message) => [
          { text: `${message.role}: `, bit: 0 },
          { text: body(message) + end, bit: message.role === "assistant" ? 1 : 0 },
          { text: "\n", bit: 0 }
        ])
      ]
      const mask = pieces.flatMap(({ bit, text }) => tokenize(text).map(() => bit))
      const length = mask.lastIndexOf(1) + 1
      const tokens = pieces.flatMap(({ text }) => tokenize(text))
      return Effect.succeed({ tokens: tokens.slice(0, length), mask: mask.slice(0, length) })
    },

    plainText: (prompt, completion) => {
      const context = tokenize(prompt)
      const tokens = [...context, ...tokenize(completion + end)]
      return Effect.succeed({ tokens, mask: tokens.map((_, at) => Number(at >= Math.max(1, context.length))) })
    }
  })
  return scripted("Chat", script, (observe) => Context.make(Chat, observe(chat)))
}
