/**
 * What a template leaves out of a conversation. Each text in it is replaced by a marker of its own, and those that the
 * render lacks were left out. Rows of one shape share one render.
 */
import { Json, type Message, type ToolSpec } from "@effect-grpo/core"
import { Result } from "effect"
import type { Format } from "./Format.ts"
import { closesReasoning, question, type Rendered, type Reply } from "./turn.ts"

/** The stretch of a demonstration that some messages make: its start, a turn, or what lies between two turns. */
export type Stretch = "prompt" | "turn" | "afterTurn"

/** A sentence for each kind of part that is left out. */
export type Omissions = (
  stretch: Stretch,
  messages: ReadonlyArray<Message>,
  tools: ReadonlyArray<ToolSpec>
) => ReadonlyArray<string>

const lacks = (part: string): string => `The chat template leaves out ${part}.`

const parts = {
  system: lacks("a system message, in the place where it stands"),
  user: lacks("a user's message"),
  tool: lacks("a tool's result"),
  text: lacks("an assistant's text"),
  besideCalls: lacks("the text of a turn that has calls"),
  call: lacks("a tool call"),
  tools: lacks("the tools, or a part of them"),
  reasoning: "The chat template has no place for reasoning, so it is left out.",
  thinkingOff: "Thinking is off, so the reasoning in demonstrations is left out. Turn it on to train on that."
}

/** Gives a new marker for a part. */
type Mark = (part: keyof typeof parts) => string

const markReply = ({ content, reasoning, toolCalls = [] }: Reply, mark: Mark, thought: keyof typeof parts): Reply => {
  const pieces = content.split(/(<\/?think>)/)
  const answer = toolCalls.length > 0 ? "besideCalls" : "text"
  const marked = pieces.map((piece, at) =>
    at % 2 === 1 ? piece : piece.trim() && mark(at < pieces.lastIndexOf("</think>") ? thought : answer)
  )
  return {
    role: "assistant",
    content: marked.join(""),
    reasoning: reasoning?.trim() ? mark(thought) : undefined,
    toolCalls: toolCalls.map(() => ({ name: mark("call"), arguments: Json.object({ text: mark("call") }) }))
  }
}

/** Only the first stretch shows the tools, though the others may depend on there being some. */
const markTool = (mark: () => string): ToolSpec => ({
  name: mark(),
  description: mark(),
  inputSchema: Json.object({ type: "object", properties: { [mark()]: { type: "string", description: mark() } } })
})

export const omissionsOf = (format: Format): Omissions => {
  const known = new Map<string, ReadonlyArray<string>>()
  const isOff = Result.getOrElse(Result.map(format.prompt([question], []), closesReasoning), () => false)
  const thought = isOff ? "thinkingOff" : "reasoning"

  return (stretch, messages, tools) => {
    const marks: Array<readonly [marker: string, sentence: string]> = []
    const mark: Mark = (part) => {
      marks.push([`effect_grpo_${marks.length}_`, parts[part]])
      return marks.at(-1)![0]
    }
    const probe = messages.map((message): Message => {
      if (message.role === "assistant") return markReply(message, mark, thought)
      const content = message.content.trim() && mark(message.role)
      return message.role === "tool" ? { role: "tool", name: "tool", content } : { role: message.role, content }
    })
    const offered = tools.slice(0, 1).map(() => markTool(() => (stretch === "prompt" ? mark("tools") : "tool")))
    const shape = Json.stringify([stretch, probe, offered])
    if (!known.has(shape)) {
      const rendered: Rendered =
        stretch === "turn"
          ? Result.map(format.turn(probe[0] as Reply, offered), ({ text }) => text)
          : format[stretch](probe, offered)
      const missing = Result.isSuccess(rendered) ? marks.filter(([one]) => !rendered.success.includes(one)) : []
      known.set(shape, [...new Set(missing.map(([, sentence]) => sentence))])
    }
    return known.get(shape)!
  }
}
