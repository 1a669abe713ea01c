/** What a model and an environment say to each other. */
// @effect-diagnostics schemaNumber:off
import { Schema } from "effect"
import { throughReasoning } from "../turnText.ts"
import * as JsonCodec from "./JsonCodec.ts"

export const ToolSpecSchema = Schema.Struct({
  name: Schema.String,
  description: Schema.String,
  /** JSON Schema, exactly as the environment sent it; null for a tool without arguments. */
  inputSchema: JsonCodec.Value
})
/** A tool as a model is offered it. */
export interface ToolSpec extends Schema.Schema.Type<typeof ToolSpecSchema> {}

const ToolCallSchema = Schema.Struct({ name: Schema.String, arguments: JsonCodec.ObjectValue })
/** A call as the model wrote it. */
export interface ToolCall extends Schema.Schema.Type<typeof ToolCallSchema> {}

export const ToolResultSchema = Schema.Struct({
  text: Schema.String,
  /** Null when the environment gave none, which is not the same as 0. */
  reward: Schema.NullOr(Schema.Number),
  finished: Schema.Boolean,
  /** The call was refused or the tool raised; `text` tells the model why. */
  isError: Schema.Boolean,
  /** In answer to a reply: `text` is the user's next turn. */
  isUserTurn: Schema.optionalKey(Schema.Boolean)
})
/** What a call gave. */
export interface ToolResult extends Schema.Schema.Type<typeof ToolResultSchema> {}

export const MessageSchema = Schema.Union([
  Schema.Struct({ role: Schema.Literals(["system", "user"]), content: Schema.String }),
  Schema.Struct({
    role: Schema.Literal("assistant"),
    content: Schema.String,
    toolCalls: Schema.optionalKey(Schema.Array(ToolCallSchema)),
    /** A demonstration's reasoning, for a template that writes some. A sampled turn has its own in `content`. */
    reasoning: Schema.optional(Schema.String)
  }),
  Schema.Struct({ role: Schema.Literal("tool"), name: Schema.String, content: Schema.String })
])
/** One turn of a conversation, or one tool's result. */
export type Message = typeof MessageSchema.Type

/** A template may open the reasoning in the prompt, so only its end is sure to be in the turn. */
export const withoutReasoning = (content: string): string => content.replace(throughReasoning, "")

/** A message as chat templates and data files spell it. */
export const encodeMessage = (message: Message): Readonly<Record<string, unknown>> => {
  if (message.role !== "assistant") return message
  const { content, reasoning, role, toolCalls = [] } = message
  const text = reasoning === undefined ? { role, content } : { role, content, reasoning_content: reasoning }
  if (toolCalls.length === 0) return text
  const calls = toolCalls.map((call) => ({
    type: "function",
    function: { name: call.name, arguments: call.arguments }
  }))
  return { ...text, tool_calls: calls }
}

/** A tool as chat templates and data files spell it. Templates expect an object where ORS allows null. */
export const encodeTool = (tool: ToolSpec): Readonly<Record<string, unknown>> => ({
  type: "function",
  function: {
    name: tool.name,
    description: tool.description,
    parameters: tool.inputSchema ?? { type: "object", properties: {} }
  }
})
