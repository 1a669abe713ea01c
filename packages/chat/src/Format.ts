/**
 * A model's way of writing a conversation, as text. Nothing here reads the template's source: what it does is found
 * by rendering small conversations, so a fine-tune's edited template works like the original.
 */
import { Json, type Message, type ToolCall, type ToolSpec, type Turn } from "@effect-grpo/core"
import {
  beforeFirst,
  encodeMessage,
  encodeTool,
  startsReasoning,
  throughReasoning,
  withoutPartial
} from "@effect-grpo/core/internal"
import { Result } from "effect"
import type { Templates } from "./files.ts"
import { gemmaCallEnd, withCallIds, withoutOpenThought } from "./gemma.ts"
import { compile } from "./jinja.ts"
import { bareJson } from "./syntax/bareJson.ts"
import type { Syntax } from "./syntax/call.ts"
import { gemmaCall, gemmaOpen } from "./syntax/gemmaCall.ts"
import { jsonLines, spellOutTools } from "./syntax/jsonLines.ts"
import { taggedFunction } from "./syntax/taggedFunction.ts"
import { taggedJson } from "./syntax/taggedJson.ts"
import { question, type Render, type Rendered, type Reply, unusable, writeTurn, type WrittenTurn } from "./turn.ts"

type Messages = ReadonlyArray<Message>
type Tools = ReadonlyArray<ToolSpec>

export interface Format {
  /** Up to where the model starts its turn. */
  readonly prompt: (messages: Messages, tools: Tools) => Rendered
  /** From somewhere inside an assistant's turn, through its end and `messages`, to the start of the next. */
  readonly afterTurn: (messages: Messages, tools: Tools) => Rendered
  readonly turn: (message: Reply, tools: Tools) => Rendered<WrittenTurn>
  readonly parse: Syntax
  readonly beforeCalls: (text: string) => string
  /** The prompt ends inside the turn's reasoning. */
  readonly opensReasoning: boolean
  /** The token that ends a turn with calls, where results follow within the same turn. */
  readonly callEnd: string | undefined
}

const syntaxes: ReadonlyArray<Syntax> = [taggedJson, taggedFunction, gemmaCall, bareJson]

const beforeTag = (text: string, tag = "<tool_call>"): string => withoutPartial(beforeFirst(text, [tag]), [tag])

/** Of an unfinished answer, what comes before anything that a syntax may yet read as a call. */
const beforeCalls: ReadonlyMap<Syntax, (text: string) => string> = new Map([
  [taggedJson, beforeTag],
  [taggedFunction, beforeTag],
  [gemmaCall, (text) => beforeTag(text, gemmaOpen)],
  [bareJson, (text) => (/^\s*[{<]/.test(text) ? "" : text)],
  [jsonLines, (text) => text.split(/^[ \t]*\{/m, 1)[0]!]
])

const reply = "effect_grpo_reply"
const probeTool: ToolSpec = {
  name: "effect_grpo_probe",
  description: "A probe.",
  inputSchema: Json.object({ type: "object", properties: { text: { type: "string", description: "Any text." } } })
}
const probeCall: ToolCall = { name: probeTool.name, arguments: Json.object({ text: reply }) }
const calling = (call: ToolCall): Reply => ({ role: "assistant", content: "", toolCalls: [call] })

/**
 * Renders `messages` after a stand-in turn and keeps what follows the stand-in's text. Comparing two renders would
 * not do: Qwen3 writes a turn differently once it is no longer the last.
 */
const afterTurn = (render: Render, messages: Messages, tools: Tools): Rendered => {
  const [first] = messages
  const standIn: Message =
    first?.role === "tool" ? calling({ ...probeCall, name: first.name }) : { role: "assistant", content: reply }
  return Result.flatMap(render([question, standIn, ...messages], tools, true), (text) =>
    text.includes(reply)
      ? Result.succeed(text.slice(text.indexOf(reply) + reply.length))
      : unusable("The chat template leaves out the assistant's turns.", "Use a template made for several turns.")
  )
}

/** A call that the model only thinks about is not made. `startsInside`: the prompt has opened the reasoning. */
const outsideReasoning =
  (syntax: Syntax, startsInside: boolean): Syntax =>
  (text, tools): Turn => {
    if (!startsInside && !startsReasoning(text)) return syntax(text, tools)
    const reasoning = throughReasoning.exec(text)?.[0] ?? text
    const { calls, content } = syntax(text.slice(reasoning.length), tools)
    return { content: reasoning + content, calls }
  }

/** The syntax that reads back a call which the template wrote. */
const findSyntax = (render: Render): Rendered<Syntax> => {
  const written = Result.gen(function* () {
    const call = yield* writeTurn(render, calling(probeCall), [probeTool], true)
    const plain = yield* writeTurn(render, { role: "assistant", content: reply }, [probeTool], true)
    const ending = plain.text.slice(plain.text.indexOf(reply) + reply.length)
    // A turn that calls may end with a token of its own, as Llama 3.1's can.
    return (call.text.endsWith(ending) ? call.text.slice(0, call.text.length - ending.length) : call.text)
      .replace(/^.*<\/think>|<\|\w+\|>$/gs, "")
      .trim()
  }).pipe(Result.getOrElse(() => ""))
  const syntax = syntaxes.find(
    (read) => Json.stringify(read(written, [probeTool]).calls) === Json.stringify([probeCall])
  )
  if (syntax) return Result.succeed(syntax)
  return unusable(
    `The chat template writes tool calls in an unsupported syntax${written && `: ${JSON.stringify(written)}`}.`,
    "Use a model that calls tools as Qwen2.5, Qwen3, Qwen3.5, Gemma 4 or Llama 3 does, or one whose template has no tools."
  )
}

/** Templates differ in what they call a message's reasoning. */
const withAliases = (message: Message): Readonly<Record<string, unknown>> => {
  const reasoning = message.role === "assistant" ? message.reasoning : undefined
  return reasoning ? { ...encodeMessage(message), reasoning, thinking: reasoning } : encodeMessage(message)
}

const dropReasoning = (message: Message): Message =>
  message.role === "assistant" ? { ...message, reasoning: undefined } : message

/** `isFormer` loses reasoning where the first release did. See `FormerEncoding`. */
export const make = (
  templates: Templates,
  variables: Readonly<Record<string, unknown>>,
  isFormer: boolean
): Rendered<Format> =>
  Result.gen(function* () {
    const plain = yield* compile(templates.plain)
    const withTools = yield* compile(templates.withTools)
    const renderWith =
      (encode: typeof encodeMessage): Render =>
      (messages, tools, addGenerationPrompt) =>
        (tools.length > 0 ? withTools : plain)({
          ...variables,
          messages: messages.map(encode),
          tools: tools.length > 0 ? tools.map(encodeTool) : null,
          add_generation_prompt: addGenerationPrompt
        })
    const own = renderWith(isFormer ? encodeMessage : withAliases)
    const supplied: Render = (messages, tools, addGenerationPrompt) =>
      own(spellOutTools(isFormer ? messages.map(dropReasoning) : messages, tools), [], addGenerationPrompt)

    const probe = yield* own([question], [probeTool], true)
    const knowsTools = probe.includes(probeTool.name)
    const opensReasoning = probe.trimEnd().endsWith("<think>")
    const syntax = knowsTools ? yield* findSyntax(own) : jsonLines
    const isGemma = syntax === gemmaCall
    const render = isGemma
      ? withoutOpenThought(renderWith((message) => withCallIds(withAliases(message))))
      : knowsTools
        ? own
        : supplied
    return {
      prompt: (messages, tools) => render(messages, tools, true),
      afterTurn: (messages, tools) => afterTurn(render, messages, tools),
      turn: (message, tools) => writeTurn(render, message, tools, !isFormer),
      parse: outsideReasoning(syntax, opensReasoning),
      // The content before a call has no white space at its end.
      beforeCalls: (text) => beforeCalls.get(syntax)!(text).trimEnd(),
      opensReasoning,
      callEnd: isGemma ? gemmaCallEnd : undefined
    }
  })
