/** Messages as transformers, OpenAI's API, ShareGPT and our own types spell them. */
import type { Message } from "@effect-grpo/core"
import { JsonCodec } from "@effect-grpo/core/internal"
import { Record, Schema } from "effect"
import type { Field } from "./Field.ts"
import { type Call, readCall, readId } from "./tools.ts"

/** A message, with all that its row says of it. */
export interface Turn {
  readonly field: Field
  readonly role: Message["role"]
  readonly content: string
  readonly reasoning?: string | undefined
  readonly calls?: ReadonlyArray<Call>
  readonly isUntrained?: boolean
  /** A result's tool and call. */
  readonly name?: string | undefined
  readonly callId?: string | undefined
}

const roles = {
  system: "system",
  developer: "system",
  user: "user",
  human: "user",
  assistant: "assistant",
  gpt: "assistant",
  function_call: "assistant",
  tool: "tool",
  function: "tool",
  observation: "tool"
} as const

const Role = Schema.Literals(Record.keys(roles))
const PartType = Schema.Literals(["text", "refusal"])
const Weight = JsonCodec.NumberValue.check(
  Schema.makeFilter((value) => value === 0 || value === 1 || "expected 0 or 1")
)

const readContent = (field: Field): string =>
  Array.isArray(field.value)
    ? field
        .items()
        .map((part) => part.get(part.get("type").decode(PartType)).text())
        .join("")
    : field.text()

/** ShareGPT's turn of calls holds one call, or a list of them. */
const readCalls = (field: Field): ReadonlyArray<Call> =>
  (Array.isArray(field.parsed()) ? field.items() : [field]).map(readCall)

const readAssistant = (field: Field, content: Field, holdsCalls: boolean): Turn => {
  const [weight, legacy] = [field.get("weight"), field.get("function_call")]
  const calls = [
    ...(holdsCalls ? readCalls(content) : []),
    ...field.get("tool_calls", "toolCalls").items().map(readCall),
    ...(legacy.isEmpty ? [] : [readCall(legacy)])
  ]
  const reasoning = field.get("reasoning_content", "reasoning", "thinking").optionalText()
  const hasNoText = holdsCalls || (content.value === null && (calls.length > 0 || reasoning !== undefined))
  const isUntrained = !weight.isEmpty && weight.decode(Weight) === 0
  return { field, role: "assistant", content: hasNoText ? "" : readContent(content), reasoning, calls, isUntrained }
}

const readTurn = (field: Field): Turn => {
  const isShareGpt = field.peek("role") === null && field.peek("from") !== null
  const word = field.get(isShareGpt ? "from" : "role").decode(Role)
  const role = roles[word]
  const content = isShareGpt ? field.get("value") : field.get("content", "refusal")
  if (role === "assistant") return readAssistant(field, content, word === "function_call")
  // Only the assistant's turns are trained anyway.
  if (field.peek("weight") !== null && field.get("weight").decode(Weight) === 1) field.get("weight").warn("is not used")
  const turn = { field, role, content: readContent(content) }
  if (role !== "tool") return turn
  return { ...turn, name: field.get("name").optionalText(), callId: readId(field.get("tool_call_id")) }
}

/** ShareGPT gives a turn's text and each of its calls as entries of their own. */
const continues = (last: Turn | undefined, next: Turn): last is Turn =>
  last?.role === "assistant" &&
  next.field.peek("from") === "function_call" &&
  next.reasoning === undefined &&
  last.isUntrained === next.isUntrained

export const readTurns = (field: Field): ReadonlyArray<Turn> => {
  const turns: Array<Turn> = []
  for (const next of field.items().map(readTurn)) {
    const last = turns.at(-1)
    if (continues(last, next)) turns[turns.length - 1] = { ...last, calls: [...last.calls!, ...next.calls!] }
    else turns.push(next)
  }
  return turns
}

/** A column that holds the text of one message. */
export const textTurn = (role: Turn["role"], field: Field): Turn => ({ field, role, content: field.text() })
