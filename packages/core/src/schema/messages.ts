/** What a model and an environment say to each other. */
import type { Json, JsonObject } from "../Json.ts"

/** A tool as a model is offered it. */
export interface ToolSpec {
  readonly name: string
  readonly description: string
  /** JSON Schema, exactly as the environment sent it; null for a tool without arguments. */
  readonly inputSchema: Json
}

/** A call as the model wrote it. */
export interface ToolCall {
  readonly name: string
  readonly arguments: JsonObject
}

/** What a call gave. */
export interface ToolResult {
  readonly text: string
  /** Null when the environment gave none, which is not the same as 0. */
  readonly reward: number | null
  readonly finished: boolean
  /** The call was refused or the tool raised; `text` tells the model why. */
  readonly isError: boolean
}

/** One turn of a conversation, or one tool's result. */
export type Message =
  | { readonly role: "system" | "user"; readonly content: string }
  | {
      readonly role: "assistant"
      readonly content: string
      readonly toolCalls?: ReadonlyArray<ToolCall>
      /** A demonstration's reasoning, for a template that writes some. A sampled turn has its own in `content`. */
      readonly reasoning?: string | undefined
    }
  | { readonly role: "tool"; readonly name: string; readonly content: string }

/** A template may open the reasoning in the prompt, so only its end is sure to be in the turn. */
export const withoutReasoning = (content: string): string => content.replace(/^.*?<\/think>\s*/s, "")

/** Token ids, with `mask[i]` 1 where token i is a training target and 0 elsewhere. `mask[0]` is always 0. */
export interface TokenRow {
  readonly tokens: ReadonlyArray<number>
  readonly mask: ReadonlyArray<number>
}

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
