/**
 * A row as the first release read it: `messages` and `tools` alone, in their order, with any padding. Its runs know
 * their rows by a digest of those tokens, so a resume has to make them again. Nothing is trained on them.
 */
import type { Json, Message, ToolSpec } from "@effect-grpo/core"
import { Predicate } from "effect"
import type { Conversation, Row } from "../../sft/rows.ts"
import { Field } from "./Field.ts"
import { readCall, readTool } from "./tools.ts"

const written = new WeakMap<Row, Json.Json>()

export const rememberFormer = (row: Row, fields: Json.JsonObject): void => {
  if ("messages" in row) written.set(row, new Map(["messages", "tools"].map((key) => [key, fields.get(key) ?? null])))
}

const textOf = (field: Field): string =>
  Predicate.isString(field.value)
    ? field.value
    : field
        .items()
        .map((part) => part.get("text").text())
        .join("")

const readMessages = (list: Field): ReadonlyArray<Message> => {
  const namesById = new Map<Json.Json | undefined, string>()
  return list.items().map((field) => {
    const [role, content] = [field.peek("role") as Message["role"], textOf(field.get("content"))]
    if (role === "tool")
      return {
        role,
        content,
        name: field.get("name").optionalText() ?? namesById.get(field.peek("tool_call_id")) ?? ""
      }
    if (role !== "assistant") return { role, content }
    const toolCalls = field.get("tool_calls").items().map(readCall)
    for (const { id, name } of toolCalls) namesById.set(id, name)
    return { role, content, toolCalls, reasoning: field.get("reasoning_content").optionalText() }
  })
}

const readFormerTool = (field: Field): ToolSpec => ({
  ...readTool(field),
  inputSchema: field.get("function").peek("parameters")
})

/** It throws for some rows that the first release refused. */
export const formerReading = (row: Conversation): Conversation => {
  if (!written.has(row)) return row
  const fields = new Field(written.get(row)!)
  return { messages: readMessages(fields.get("messages")), tools: fields.get("tools").items().map(readFormerTool) }
}
