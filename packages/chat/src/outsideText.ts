/**
 * Prompts, tools and results are data. If a web page in one could spell `<|im_start|>`, it could forge a turn, so
 * control tokens there are encoded as ordinary text. The template's own are told apart by marking these before it runs.
 */
import { type ChatError, Json, type Message, type ToolSpec } from "@effect-grpo/core"
import { FormerEncoding } from "@effect-grpo/core/internal"
import { Effect, Predicate, type Result } from "effect"
import { randomBytes } from "node:crypto"
import type { Tokenizer } from "./Tokenizer.ts"

type Tools = ReadonlyArray<ToolSpec>
type Messages = ReadonlyArray<Message>

/** Random, so that no text holds it, and alphanumeric, so that no template changes it. It never reaches the tokens. */
const mark = `m${randomBytes(16).toString("hex")}`

/** The model writes these inside its own turn, so a prompt that tells it how must show it the same tokens. */
const ownTags = /^<\/?(?:think|tool_call)>$/

/** Encodes what `render` makes of the messages and tools. */
export type ConversationEncoder = (
  messages: Messages,
  tools: Tools,
  render: (messages: Messages, tools: Tools) => Result.Result<string, ChatError>
) => Effect.Effect<ReadonlyArray<number>, ChatError>

const anyOf = (texts: ReadonlyArray<string>): string => texts.map((text) => RegExp.escape(text)).join("|") || "(?!)"

const marker = (controls: ReadonlyArray<string>): ((text: string) => string) => {
  const firstCharacters = new RegExp(`(?=${anyOf(controls)}).`, "gsu")
  return (text) => text.replaceAll(firstCharacters, `$&${mark}`)
}

export const conversationEncoder = (tokenizer: Tokenizer): ConversationEncoder => {
  const controls = tokenizer.controls.filter((control) => control.length > 1).sort((a, b) => b.length - a.length)
  const atControls = new RegExp(`(${anyOf(controls)})`, "u")
  const markAll = marker(controls)
  const markPrompt = marker(controls.filter((control) => !ownTags.test(control)))

  const markJson = (value: Json.Json): Json.Json => {
    if (Array.isArray(value)) return value.map(markJson)
    if (Json.isObject(value)) return new Map(Array.from(value, ([key, item]) => [markAll(key), markJson(item)]))
    return Predicate.isString(value) ? markAll(value) : value
  }
  const markTool = ({ description, inputSchema, name }: ToolSpec): ToolSpec => ({
    name: markAll(name),
    description: markAll(description),
    inputSchema: markJson(inputSchema)
  })
  const markMessage = (message: Message): Message => {
    if (message.role === "tool") return { ...message, name: markAll(message.name), content: markAll(message.content) }
    return { ...message, content: markPrompt(message.content) }
  }
  const markResult = (message: Message): Message =>
    message.role === "tool" ? { ...message, content: markAll(message.content) } : message

  const encode = (text: string): ReadonlyArray<number> => {
    const runs: Array<ReadonlyArray<number>> = []
    let ordinary = ""
    for (const piece of text.split(atControls)) {
      if (piece.includes(mark))
        runs.push(tokenizer.encode(ordinary), tokenizer.encodeLiterally(piece.replaceAll(mark, "")))
      ordinary = piece.includes(mark) ? "" : ordinary + piece
    }
    return [...runs.flat(), ...tokenizer.encode(ordinary)]
  }
  return (messages, tools, render) =>
    FormerEncoding.use((former) =>
      Effect.fromResult(
        former ? render(messages.map(markResult), tools) : render(messages.map(markMessage), tools.map(markTool))
      )
    ).pipe(Effect.map(encode))
}
