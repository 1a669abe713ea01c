/** An episode's prompt, as one text and as messages. */
import { Effect, Predicate, Schema } from "effect"
import type { Episode } from "./Environment.ts"
import * as Json from "./Json.ts"
import { type Message, MessageSchema } from "./schema/messages.ts"

export type Prompt = Pick<Episode, "prompt" | "messages">

const asText = (message: Message): string =>
  [
    `[${message.role}]`,
    message.content,
    ...(message.role === "assistant" ? (message.toolCalls ?? []) : []).map(
      (call) => `[tool_call ${call.name}] ${Json.stringify(call.arguments)}`
    )
  ].join("\n")

/** A lone user's message is its text. Others get their roles as headings, as in ORS's `/prompt`. */
export const promptOf = (messages: ReadonlyArray<Message>): Prompt =>
  messages.length === 1 && messages[0]!.role === "user"
    ? { prompt: messages[0]!.content }
    : { prompt: messages.map(asText).join("\n"), messages }

/** `system` goes before any system message of the prompt's own. */
export const messagesOf = ({ messages, prompt }: Prompt, system?: string): ReadonlyArray<Message> => {
  const own = messages ?? [{ role: "user", content: prompt }]
  if (system === undefined) return own
  return own[0]?.role === "system"
    ? [{ role: "system", content: `${system}\n\n${own[0].content}` }, ...own.slice(1)]
    : [{ role: "system", content: system }, ...own]
}

const decodeMessages = Schema.decodeUnknownEffect(Schema.NonEmptyArray(MessageSchema), { onExcessProperty: "error" })

const withParsedArguments = (message: unknown): unknown =>
  Predicate.hasProperty(message, "toolCalls") && Array.isArray(message.toolCalls)
    ? {
        ...message,
        toolCalls: message.toolCalls.map((call) => ({ ...call, arguments: Json.fromPlain(call?.arguments ?? {}) }))
      }
    : message

/** What an author's `prompt` returned. The failure says what is wrong with it. */
export const readPrompt = (given: unknown): Effect.Effect<Prompt, string> => {
  if (Predicate.isString(given)) return Effect.succeed({ prompt: given })
  if (!Array.isArray(given)) return Effect.fail("prompt must return text, or a list of messages")
  return Effect.mapBoth(decodeMessages(given.map(withParsedArguments)), {
    onSuccess: promptOf,
    onFailure: ({ message }) =>
      `prompt must return messages with a role and a content: ${message.replaceAll(/\s+/g, " ")}`
  })
}
