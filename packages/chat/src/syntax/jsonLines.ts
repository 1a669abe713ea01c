/**
 * Tools for a model whose template has none, such as SmolLM2. A call is a line `{"name": …, "arguments": {…}}`.
 * Every token here is paid for in every episode, so there are no tags and no wrappers.
 */
import { Json, type Message, type ToolCall, type ToolSpec } from "@effect-grpo/core"
import { dumps } from "../python.ts"
import { type Attempt, isJsonAnswer, objectEnd, readCall, type Syntax, toTurn } from "./call.ts"

const instruction = "Call tools as JSON with name and arguments:"

const toolLine = ({ description, inputSchema, name }: ToolSpec): string =>
  Json.stringify({ name, description: description || undefined, parameters: inputSchema ?? undefined })

const callLine = (call: ToolCall): string => `{"name": ${dumps(call.name)}, "arguments": ${dumps(call.arguments)}}`

const lines = (parts: ReadonlyArray<string>): string => parts.filter((part) => part !== "").join("\n")

/** The same conversation in the three roles that every template knows. */
export const spellOutTools = (
  messages: ReadonlyArray<Message>,
  tools: ReadonlyArray<ToolSpec>
): ReadonlyArray<Message> => {
  const plain: Array<Message> = []
  for (const [index, message] of messages.entries()) {
    if (message.role === "assistant") {
      const { toolCalls = [], ...rest } = message
      plain.push({ ...rest, content: lines([message.content, ...toolCalls.map(callLine)]) })
    } else if (message.role === "tool") {
      const earlier = messages[index - 1]?.role === "tool" ? `${plain.pop()!.content}\n` : ""
      plain.push({ role: "user", content: earlier + message.content })
    } else plain.push(message)
  }
  if (tools.length === 0) return plain
  const system = plain[0]?.role === "system" ? plain.shift()!.content : ""
  return [{ role: "system", content: lines([system, instruction, ...tools.map(toolLine)]) }, ...plain]
}

/** A call starts a line, and runs to the end of the line on which its object closes. */
export const jsonLines: Syntax = (text) => {
  const attempts: Array<Attempt> = []
  const opening = /^[ \t]*\{\s*["']/gm
  for (let found = opening.exec(text); found !== null; found = opening.exec(text)) {
    const start = found.index
    const lineEnd = text.indexOf("\n", objectEnd(text, start) ?? text.length)
    const end = lineEnd < 0 ? text.length : lineEnd + 1
    const body = text.slice(start, end)
    if (!isJsonAnswer(body)) attempts.push({ start, end, call: readCall(body, "arguments") })
    opening.lastIndex = end
  }
  return toTurn(text, attempts)
}
