import type { Message, TokenRow, ToolSpec } from "@effect-grpo/core"

/** Messages whose assistant turns are the targets. */
export interface Conversation {
  readonly messages: ReadonlyArray<Message>
  readonly tools?: ReadonlyArray<ToolSpec>
  /** The places in `messages` of assistant turns that are context only. */
  readonly untrained?: ReadonlyArray<number>
  /** For the template, beside those of its Layer. */
  readonly variables?: Readonly<Record<string, unknown>>
  /** No template is used: the last message is a completion, and the text of any others is its prompt. */
  readonly plainText?: boolean
}

/** Tokens with their mask, or a conversation. */
export type Row = (TokenRow | Conversation) & {
  /** Names the row in errors. */
  readonly source?: string
}
