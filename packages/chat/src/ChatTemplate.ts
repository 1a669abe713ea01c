/** `Chat` from a model's own tokenizer and chat template. */
import {
  Chat,
  ChatError,
  Json,
  type Message,
  ModelFiles,
  type ModelFilesError,
  type TokenRow,
  type ToolSpec
} from "@effect-grpo/core"
import { Array, Effect, Layer } from "effect"
import { type ChatFiles, readChatFiles } from "./files.ts"
import type * as Format from "./Format.ts"
import { conversationEncoder } from "./outsideText.ts"
import { makeFormat } from "./thinking.ts"
import * as Tokenizer from "./Tokenizer.ts"

/** What the model's template is given besides the conversation. */
export interface Options {
  /** Whether the model reasons before it answers. By default, what its template does. */
  readonly thinking?: boolean | undefined
  /** Passed to the template, as in `{ date_string: "1 May 2025" }`. */
  readonly variables?: Readonly<Record<string, unknown>> | undefined
}

type Messages = ReadonlyArray<Message>
type Tools = ReadonlyArray<ToolSpec>

const rejected = (message: string, remedy: string): ChatError => new ChatError({ reason: "Template", message, remedy })

const noTemplate = (model: string): ChatError =>
  rejected(
    `${model} has no chat template, so it is probably a base model.`,
    "Use the model's instruct version, or put a chat_template.jinja in its folder."
  )

const noEndToken = (): ChatError =>
  rejected(
    "The chat template does not end the assistant's turn with a special token.",
    "Make the token that ends a turn the eos_token in tokenizer_config.json."
  )

/** The template's own end of turn comes first. The files may not name it: Qwen's base models name only end of text. */
const findStopTokens = Effect.fnUntraced(function* (
  files: ChatFiles,
  tokenizer: Tokenizer.Tokenizer,
  format: Format.Format
): Effect.fn.Return<ReadonlyArray<number>, ChatError> {
  const named = [tokenizer.idOf(files.specialTokens.eos_token ?? "") ?? [], files.endIds].flat()
  const after = tokenizer.encode(yield* Effect.fromResult(format.afterTurn([], [])))
  const end = after.find((id) => named.includes(id) || tokenizer.isSpecial(id))
  return end === undefined ? yield* noEndToken() : Array.dedupe([end, ...named])
})

const make = Effect.fn("ChatTemplate.load")(function* (
  options: Options
): Effect.fn.Return<Chat["Service"], ChatError | ModelFilesError, ModelFiles> {
  const files = yield* readChatFiles
  if (files.templates === undefined) return yield* noTemplate((yield* ModelFiles).id)
  const tokenizer = yield* Effect.fromResult(Tokenizer.make(files.tokenizer))
  const format = yield* Effect.fromResult(
    makeFormat(files.templates, { ...files.specialTokens, ...options.variables }, options.thinking)
  )
  const stopTokens = yield* findStopTokens(files, tokenizer, format)
  const stopTexts = stopTokens.map((id) => tokenizer.decode([id])).filter((text) => text !== "")

  const encodeAround = conversationEncoder(tokenizer)
  const warnOfLostReasoning = yield* Effect.cached(
    Effect.logWarning("Thinking is off, so the reasoning in demonstrations is left out. Turn it on to train on that.")
  )

  /** Through the first stop token, and the rest. */
  const splitAtStop = (
    tokens: ReadonlyArray<number>
  ): Effect.Effect<readonly [ReadonlyArray<number>, ReadonlyArray<number>], ChatError> => {
    const stop = tokens.findIndex((id) => stopTokens.includes(id))
    return stop < 0 ? Effect.fail(noEndToken()) : Effect.succeed(Array.splitAt(tokens, stop + 1))
  }

  const prompt = Effect.fnUntraced(function* (messages: Messages, tools: Tools) {
    if (messages.length === 0)
      return yield* rejected("The conversation has no prompt.", "Start it with a system or user message.")
    return yield* encodeAround(messages, tools, format.prompt)
  })

  const continuation = Effect.fnUntraced(function* (messages: Messages, tools: Tools) {
    const [, rest] = yield* splitAtStop(yield* encodeAround(messages, tools, format.afterTurn))
    return rest
  })

  const turn = Effect.fnUntraced(function* (message: Message, tools: Tools) {
    const written = Json.stringify(message)
    const stop = stopTexts.find((text) => written.includes(text))
    if (stop !== undefined)
      return yield* rejected(`An assistant's message holds ${stop}, which would end its turn.`, "Remove that token.")
    const { before, lostReasoning, text } = yield* Effect.fromResult(format.turn(message, tools))
    if (lostReasoning) yield* warnOfLostReasoning
    // Some tokenizers put a space before a text of its own, so the turn is encoded in place. A token that would
    // span the prompt's end cannot be sampled, though.
    const context = tokenizer.encode(before)
    const joined = tokenizer.encode(before + text)
    const isClean = context.every((id, index) => id === joined[index])
    const [tokens] = yield* splitAtStop(isClean ? joined.slice(context.length) : tokenizer.encode(text))
    return tokens
  })

  const demonstration = Effect.fnUntraced(function* (
    messages: Messages,
    tools: Tools
  ): Effect.fn.Return<TokenRow, ChatError> {
    const parts: Array<{ readonly tokens: ReadonlyArray<number>; readonly mask: number }> = []
    let from = 0
    for (const [index, message] of messages.entries()) {
      if (message.role !== "assistant") continue
      const leadIn = (from === 0 ? prompt : continuation)(messages.slice(from, index), tools)
      parts.push({ tokens: yield* leadIn, mask: 0 }, { tokens: yield* turn(message, tools), mask: 1 })
      from = index + 1
    }
    if (parts.length === 0)
      return yield* rejected("The conversation has nothing to learn from.", "Add an assistant's message.")
    return {
      tokens: parts.flatMap(({ tokens }) => tokens),
      mask: parts.flatMap(({ mask, tokens }) => tokens.map(() => mask))
    }
  })

  return {
    description: { thinking: options.thinking ?? null, variables: options.variables ?? {} },
    stopTokens,
    prompt,
    continuation,
    demonstration,
    parse: (tokens, tools) => {
      const text = tokenizer.decode(stopTokens.includes(tokens.at(-1) ?? -1) ? tokens.slice(0, -1) : tokens)
      return tools.length === 0 ? { content: text, calls: [] } : format.parse(text, tools)
    }
  }
})

/**
 * The model's own template and call syntax. A template without tools is given them, and one whose calls cannot be
 * read fails here, before anything is sampled.
 */
export const layer = (options: Options = {}): Layer.Layer<Chat, ChatError | ModelFilesError, ModelFiles> =>
  Layer.effect(Chat, make(options))
