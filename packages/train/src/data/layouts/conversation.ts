/** From a layout's turns and the columns beside them to a conversation. */
import type { Message, ToolSpec } from "@effect-grpo/core"
import type { Conversation } from "../../sft/rows.ts"
import type { Field } from "./Field.ts"
import { isPadded, unpadCall, unpadTool } from "./padding.ts"
import { orderResults } from "./results.ts"
import { readTool } from "./tools.ts"
import { textTurn, type Turn } from "./turns.ts"

const toMessage = ({ calls = [], content, name = "", reasoning, role }: Turn): Message => {
  if (role === "tool") return { role, name, content }
  if (role !== "assistant") return { role, content }
  const toolCalls = calls.map((call) => ({ name: call.name, arguments: call.arguments }))
  return { role, content, ...(reasoning && { reasoning }), ...(calls.length > 0 && { toolCalls }) }
}

const withSystem = (system: Field, turns: ReadonlyArray<Turn>): ReadonlyArray<Turn> => {
  if (system.isEmpty) return turns
  if (turns[0]?.role !== "system") return [textTurn("system", system), ...turns]
  if (turns[0].content !== system.value) system.warn("is not used, since the row has a system message too")
  return turns
}

export const toConversation = (
  row: Field,
  given: ReadonlyArray<Turn>,
  adapt: (tool: ToolSpec) => ToolSpec = (tool) => tool
): Conversation => {
  // It tells an API how to sample, and the turns show what was sampled.
  row.ignore("parallel_tool_calls")
  const written = row.get("tools", "functions").items().map(readTool).map(adapt)
  const hasPadding = isPadded(given, written)
  const isText = typeof row.get("tools", "functions").value === "string"
  const tools = hasPadding && !isText ? written.map(unpadTool) : written
  const turns = orderResults(withSystem(row.get("system"), given)).map((turn) =>
    hasPadding ? { ...turn, calls: (turn.calls ?? []).map((call) => unpadCall(call, tools)) } : turn
  )
  const untrained = turns.flatMap((turn, at) => (turn.isUntrained ? [at] : []))
  const options = row.get("chat_template_kwargs")
  const variables = [...(options.isEmpty ? [] : options.object())].filter(([, value]) => value !== null)
  return {
    messages: turns.map(toMessage),
    tools,
    ...(untrained.length > 0 && { untrained }),
    ...(variables.length > 0 && { variables: Object.fromEntries(variables) })
  }
}
