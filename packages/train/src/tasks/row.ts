/** A row of a data file as a task: its prompt, its tools and its answer. */
import { Json, type Message, type ToolSpec } from "@effect-grpo/core"
import { Predicate } from "effect"
import { toConversation } from "../data/layouts/conversation.ts"
import type { Field } from "../data/layouts/Field.ts"
import { alpacaQuestion } from "../data/layouts/layouts.ts"
import { readTurns, textTurn, type Turn } from "../data/layouts/turns.ts"
import { withJsonSchema } from "../data/layouts/xlam.ts"

export interface TaskRow {
  readonly messages: ReadonlyArray<Message>
  readonly tools: ReadonlyArray<ToolSpec>
  /** What a demonstration's layout gives as the reply: its text, or its calls. */
  readonly answer: Json.Json | undefined
}

/** In the order in which they are looked for, each with the column in which its layout keeps the reply. */
const promptFields: ReadonlyMap<string, string | undefined> = new Map(
  Object.entries({
    prompt: "completion",
    messages: undefined,
    question: undefined,
    conversations: undefined,
    instruction: "output",
    query: "answers"
  })
)

const choosePromptField = (row: Field, given: string | undefined): string => {
  const wanted = given === undefined ? [...promptFields.keys()] : [given]
  const names = given === undefined ? "prompt, messages or question" : given
  return (
    wanted.find((name) => row.peek(name) !== null) ??
    row.refuse(`the row has no ${names}, only ${row.listKeys() || "no fields"}. Name its prompt with --prompt-field`)
  )
}

/** A table holds messages as a string of JSON. Any other string is text, whatever it looks like. */
const holdsMessages = (field: Field): boolean => {
  if (!Predicate.isString(field.value)) return Array.isArray(field.value)
  const value = /^\s*\[\s*\{/.test(field.value) && field.parsed()
  return Array.isArray(value) && value.every((item) => Json.isObject(item) && (item.has("role") || item.has("from")))
}

const promptTurns = (field: Field): ReadonlyArray<Turn> =>
  holdsMessages(field) ? readTurns(field) : [textTurn("user", field)]

const answerOf = (reply: Message | undefined): Json.Json | undefined =>
  reply?.role === "assistant" && reply.toolCalls ? Json.fromPlain(reply.toolCalls) : reply?.content

/** Assistant's turns at the end of a conversation are its answer, and no part of the prompt. */
export const readTaskRow = (row: Field, promptField: string | undefined): TaskRow => {
  const name = choosePromptField(row, promptField)
  const field = row.get(name)
  if (field.isEmpty) field.refuse("the prompt is empty")
  const replyField = promptFields.get(name)
  const reply = replyField === undefined || row.peek(replyField) === null ? undefined : row.get(replyField)
  const turns = name === "instruction" ? alpacaQuestion(row) : promptTurns(field)
  const completion = name === "prompt" && reply && holdsMessages(reply) ? readTurns(reply) : []
  const {
    messages,
    tools = [],
    variables
  } = toConversation(row, [...turns, ...completion], name === "query" ? withJsonSchema : undefined)
  if (variables) row.get("chat_template_kwargs").warn("is not used in a task")

  const before = messages.slice(0, messages.length - completion.length)
  const length = before.findLastIndex(({ role }) => role !== "assistant") + 1
  if (!messages.slice(0, length).some(({ role }) => role !== "system")) field.refuse("the prompt has no user's message")
  return { messages: messages.slice(0, length), tools, answer: answerOf(messages[length]) ?? reply?.value }
}
