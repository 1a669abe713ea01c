/** Messages and tools as transformers and OpenAI's API spell them. */
import { Json, type Message, type ToolCall, type ToolSpec } from "@effect-grpo/core"
import { JsonCodec, nullish } from "@effect-grpo/core/internal"
import { Predicate, Result, Schema } from "effect"

const TextPart = JsonCodec.Struct({ type: Schema.Literal("text"), text: Schema.String })

const CallData = JsonCodec.Struct({
  id: nullish(Schema.String),
  function: JsonCodec.Struct({
    name: Schema.String,
    arguments: nullish(Schema.Union([JsonCodec.ObjectValue, Schema.String]))
  })
})

/** Tables exported as JSON have null where a message lacks a field. */
const MessageData = JsonCodec.Struct({
  role: Schema.Literals(["system", "user", "assistant", "tool"]),
  content: nullish(Schema.Union([Schema.String, Schema.Array(TextPart)])),
  reasoning_content: nullish(Schema.String),
  name: nullish(Schema.String),
  tool_call_id: nullish(Schema.String),
  tool_calls: nullish(Schema.Array(CallData))
})

/** A tool as transformers spells it. */
const ToolData = JsonCodec.Struct({
  function: JsonCodec.Struct({
    name: Schema.String,
    description: nullish(Schema.String),
    parameters: nullish(JsonCodec.ObjectValue)
  })
})

export const ConversationData = JsonCodec.Struct({
  messages: Schema.Array(MessageData),
  tools: nullish(Schema.Array(ToolData))
})

const toCall = ({ function: call }: typeof CallData.Type, field: string): Result.Result<ToolCall, string> => {
  const given = call.arguments ?? ""
  const values = Predicate.isString(given) ? Result.getOrNull(Json.parse(given.trim() || "{}")) : given
  return Json.isObject(values)
    ? Result.succeed({ name: call.name, arguments: values })
    : Result.fail(`${field}.function.arguments: expected an object, or a string that holds one as JSON`)
}

const toTool = ({ function: tool }: typeof ToolData.Type): ToolSpec => ({
  name: tool.name,
  description: tool.description ?? "",
  inputSchema: tool.parameters ?? null
})

export const toConversation = ({
  messages,
  tools
}: typeof ConversationData.Type): Result.Result<{ messages: Array<Message>; tools: Array<ToolSpec> }, string> => {
  const namesById = new Map<string, string>()
  const toMessage = ({ role, ...data }: typeof MessageData.Type, at: number): Result.Result<Message, string> => {
    const calls = data.tool_calls ?? []
    if (Predicate.isNullish(data.content) && calls.length === 0) return Result.fail(`messages[${at}].content: missing`)
    const content = Predicate.isString(data.content)
      ? data.content
      : (data.content ?? []).map(({ text }) => text).join("")
    if (role === "tool")
      return Result.succeed({ role, name: data.name ?? namesById.get(data.tool_call_id ?? "") ?? "", content })
    if (role !== "assistant") return Result.succeed({ role, content })
    for (const { function: call, id } of calls) if (id) namesById.set(id, call.name)
    const text = { role, content, ...(data.reasoning_content ? { reasoning: data.reasoning_content } : {}) }
    const toolCalls = Result.all(calls.map((call, number) => toCall(call, `messages[${at}].tool_calls[${number}]`)))
    return Result.map(toolCalls, (toolCalls) => (toolCalls.length > 0 ? { ...text, toolCalls } : text))
  }
  return Result.map(Result.all(messages.map(toMessage)), (read) => ({
    messages: read,
    tools: (tools ?? []).map(toTool)
  }))
}
