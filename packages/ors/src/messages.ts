/** Conversations as ORS spells them: a call is a block of an assistant's turn, and its result one of a user's. */
import type { Message } from "@effect-grpo/core"
import { JsonCodec, nullish } from "@effect-grpo/core/internal"
import { Schema } from "effect"
import { Blocks, toText } from "./client/replies.ts"

const Block = JsonCodec.Struct({
  type: nullish(Schema.String),
  text: nullish(Schema.String),
  id: nullish(Schema.String),
  name: nullish(Schema.String),
  input: nullish(JsonCodec.ObjectValue),
  tool_call_id: nullish(Schema.String),
  blocks: nullish(Blocks)
})

export const Messages = Schema.NonEmptyArray(
  JsonCodec.Struct({ role: Schema.Literals(["system", "user", "assistant"]), blocks: Schema.Array(Block) })
)

export const toMessages = (turns: typeof Messages.Type): ReadonlyArray<Message> => {
  const calls = turns.flatMap(({ blocks }) => blocks).filter(({ type }) => type === "tool_call")
  return turns.flatMap(({ blocks, role }): ReadonlyArray<Message> => {
    const ofType = (wanted: string): typeof blocks => blocks.filter(({ type }) => type === wanted)
    const said = blocks.filter(({ type }) => !/^(reasoning|tool_call|tool_result)$/.test(type ?? ""))
    const content = toText(said)
    if (role === "assistant") {
      const toolCalls = ofType("tool_call").map(({ input, name }) => ({
        name: name ?? "",
        arguments: input ?? new Map()
      }))
      const reasoning = toText(ofType("reasoning"))
      return [{ role, content, ...(reasoning && { reasoning }), ...(toolCalls.length > 0 && { toolCalls }) }]
    }
    const results = ofType("tool_result").map((result): Message => ({
      role: "tool",
      name: calls.find(({ id }) => id === result.tool_call_id)?.name ?? "",
      content: toText(result.blocks ?? [])
    }))
    return results.length > 0 && said.length === 0 ? results : [...results, { role, content }]
  })
}

export const encodeText = (text: string): ReadonlyArray<unknown> => [{ text, detail: null, type: "text" }]

/** Results answer the calls before them in order. One that has no call, as after a malformed one, is plain text. */
export const encodeMessages = (messages: ReadonlyArray<Message>): ReadonlyArray<unknown> => {
  let open: Array<{ readonly id: string; readonly name: string }> = []
  return messages.map((message, turn) => {
    const text = encodeText(message.content)
    if (message.role === "tool") {
      const call = open[0]?.name === message.name ? open.shift() : undefined
      return { role: "user", blocks: call ? [{ type: "tool_result", tool_call_id: call.id, blocks: text }] : text }
    }
    if (message.role !== "assistant") return { role: message.role, blocks: text }
    const { content, reasoning, toolCalls = [] } = message
    const calls = toolCalls.map((call, at) => ({
      type: "tool_call",
      id: `call_${turn}_${at}`,
      name: call.name,
      input: call.arguments
    }))
    open = [...calls]
    const thought = reasoning ? [{ type: "reasoning", text: reasoning }] : []
    return { role: "assistant", blocks: [...thought, ...(content === "" && calls.length > 0 ? [] : text), ...calls] }
  })
}
