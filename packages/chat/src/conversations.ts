/** Conversations as tokens, under one format. */
import { type Chat, ChatError, Json, type Message, type TokenRow, type ToolSpec } from "@effect-grpo/core"
import { Array, Effect } from "effect"
import type { ChatFiles } from "./files.ts"
import type { Format } from "./Format.ts"
import { omissionsOf } from "./omissions.ts"
import { conversationEncoder } from "./outsideText.ts"
import type { Tokenizer } from "./Tokenizer.ts"
import type { Reply } from "./turn.ts"

type Messages = ReadonlyArray<Message>
type Tools = ReadonlyArray<ToolSpec>

export interface Conversations extends Omit<Chat["Service"], "demonstration"> {
  /** With a sentence for each part that the template leaves out. */
  readonly demonstration: (
    messages: Messages,
    tools: Tools
  ) => Effect.Effect<TokenRow & { readonly omitted: ReadonlyArray<string> }, ChatError>
}

const rejected = (message: string, remedy: string): ChatError => new ChatError({ reason: "Template", message, remedy })

const noEndToken = (): ChatError =>
  rejected(
    "The chat template does not end the assistant's turn with a special token.",
    "Make the token that ends a turn the eos_token in tokenizer_config.json."
  )

/** The template's own end of turn comes first. The files may not name it: Qwen's base models name only end of text. */
const findStopTokens = Effect.fnUntraced(function* (
  files: ChatFiles,
  tokenizer: Tokenizer,
  format: Format
): Effect.fn.Return<ReadonlyArray<number>, ChatError> {
  const named = [tokenizer.idOf(files.specialTokens.eos_token ?? "") ?? [], files.endIds].flat()
  const after = tokenizer.encode(yield* Effect.fromResult(format.afterTurn([], [])))
  const end = after.find((id) => named.includes(id) || tokenizer.isSpecial(id))
  return end === undefined
    ? yield* noEndToken()
    : Array.dedupe([end, ...named, ...[tokenizer.idOf(format.callEnd ?? "") ?? []].flat()])
})

export const makeConversations = Effect.fnUntraced(function* (
  files: ChatFiles,
  tokenizer: Tokenizer,
  format: Format
): Effect.fn.Return<Conversations, ChatError> {
  const stopTokens = yield* findStopTokens(files, tokenizer, format)
  const stopTexts = stopTokens.map((id) => tokenizer.decode([id])).filter((text) => text !== "")

  const encodeAround = conversationEncoder(tokenizer)
  const omissions = omissionsOf(format)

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

  const turn = Effect.fnUntraced(function* (message: Reply, tools: Tools) {
    const written = Json.stringify(message)
    const stop = stopTexts.find((text) => written.includes(text))
    if (stop !== undefined)
      return yield* rejected(`An assistant's message holds ${stop}, which would end its turn.`, "Remove that token.")
    const { before, text } = yield* Effect.fromResult(format.turn(message, tools))
    // Some tokenizers put a space before a text of its own, so the turn is encoded in place. A token that would
    // span the prompt's end cannot be sampled, though.
    const context = tokenizer.encode(before)
    const joined = tokenizer.encode(before + text)
    const isClean = context.every((id, index) => id === joined[index])
    const [tokens] = yield* splitAtStop(isClean ? joined.slice(context.length) : tokenizer.encode(text))
    return tokens
  })

  const demonstration = Effect.fnUntraced(function* (messages: Messages, tools: Tools) {
    const parts: Array<{ readonly tokens: ReadonlyArray<number>; readonly mask: number }> = []
    const omitted: Array<string> = []
    let from = 0
    for (const [index, message] of messages.entries()) {
      if (message.role !== "assistant") continue
      const earlier = messages.slice(from, index)
      const leadIn = (from === 0 ? prompt : continuation)(earlier, tools)
      parts.push({ tokens: yield* leadIn, mask: 0 }, { tokens: yield* turn(message, tools), mask: 1 })
      omitted.push(
        ...omissions(from === 0 ? "prompt" : "afterTurn", earlier, tools),
        ...omissions("turn", [message], tools)
      )
      from = index + 1
    }
    if (parts.length === 0)
      return yield* rejected("The conversation has nothing to learn from.", "Add an assistant's message.")
    return {
      tokens: parts.flatMap(({ tokens }) => tokens),
      mask: parts.flatMap(({ mask, tokens }) => tokens.map(() => mask)),
      omitted
    }
  })

  return {
    stopTokens,
    prompt,
    continuation,
    demonstration,
    decode: tokenizer.decode,
    beforeCalls: format.beforeCalls,
    opensReasoning: format.opensReasoning,
    parse: (tokens, tools) => {
      const text = tokenizer.decode(stopTokens.includes(tokens.at(-1) ?? -1) ? tokens.slice(0, -1) : tokens)
      return tools.length === 0 ? { content: text, calls: [] } : format.parse(text, tools)
    }
  }
})
