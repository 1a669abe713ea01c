/** Tools and calls, with or without the `function` wrapper. */
import type { Json, ToolCall, ToolSpec } from "@effect-grpo/core"
import { Predicate, Schema } from "effect"
import type { Field } from "./Field.ts"

const FunctionType = Schema.Literal("function")

const unwrap = (field: Field): Field => {
  if (!field.get("type").isEmpty) field.get("type").decode(FunctionType)
  return field.peek("function") === null ? field : field.get("function")
}

export const readTool = (field: Field): ToolSpec => {
  const tool = unwrap(field)
  // It constrains an API's sampling, and is no part of the conversation.
  tool.ignore("strict")
  const schema = tool.get("parameters", "inputSchema", "input_schema")
  return {
    name: tool.get("name").text(),
    description: tool.get("description").optionalText() ?? "",
    inputSchema: schema.value === "" || schema.parsed() === null ? null : schema.object()
  }
}

export interface Call extends ToolCall {
  readonly id: string | undefined
  /** Its arguments, as the row has them. */
  readonly field: Field
}

export const readId = (field: Field): string | undefined =>
  Predicate.isNumber(field.value) ? String(field.value) : field.optionalText()

export const readCall = (field: Field): Call => {
  const call = unwrap(field)
  // A streamed call's place in its turn.
  field.ignore("index")
  const values = call.get("arguments", "parameters")
  const isBlank = values.value === null || (Predicate.isString(values.value) && values.value.trim() === "")
  return {
    id: readId(field.get("id")),
    name: call.get("name").text(),
    arguments: isBlank ? new Map<string, Json.Json>() : values.object(),
    field: values
  }
}
