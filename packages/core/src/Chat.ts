import { Context, type Effect } from "effect"
import type { Message, ToolCall, ToolSpec } from "./schema/messages.ts"
import type { TokenRow } from "./schema/trajectories.ts"
import type { ChatError } from "./errors.ts"

/** An attempt at a call that cannot be sent. `problem` goes back to the model as the call's result. */
export interface MalformedCall {
  /** The tool's name, or "" when it could not be read. */
  readonly name: string
  readonly problem: string
}

/** One assistant turn, read from its tokens. */
export interface Turn {
  /** The text outside well-formed calls. */
  readonly content: string
  readonly calls: ReadonlyArray<ToolCall | MalformedCall>
}

/** What one demonstration has besides its messages and tools. */
export interface DemonstrationOptions {
  /** For the template, over those of its Layer. */
  readonly variables?: Readonly<Record<string, unknown>> | undefined
  /** Is told, in a sentence, of each part that the tokens lack. By default each such sentence is logged once. */
  readonly onOmit?: ((sentence: string) => void) | undefined
}

/** Messages and tools to tokens, and sampled tokens to calls. */
export class Chat extends Context.Service<
  Chat,
  {
    /** The options that shape its prompts, for the run's record. */
    readonly description?: Readonly<Record<string, unknown>> | undefined
    /** The tokens that end a turn: the tokenizer's and the configs'. */
    readonly stopTokens: ReadonlyArray<number>
    /** The conversation, up to where the model starts its turn. */
    readonly prompt: (
      messages: ReadonlyArray<Message>,
      tools: ReadonlyArray<ToolSpec>
    ) => Effect.Effect<ReadonlyArray<number>, ChatError>
    /**
     * What follows a sampled turn's end token, up to where the model starts its next turn: the template's separator,
     * the `messages` (tool results, usually) and the assistant's header. Sampled turns are never rendered again.
     */
    readonly continuation: (
      messages: ReadonlyArray<Message>,
      tools: ReadonlyArray<ToolSpec>
    ) => Effect.Effect<ReadonlyArray<number>, ChatError>
    /** Reads a sampled turn, with or without its end token. It never fails: a bad call is a `MalformedCall`. */
    readonly parse: (tokens: ReadonlyArray<number>, tools: ReadonlyArray<ToolSpec>) => Turn
    /** Tokens as text, with the template's markers. Without it, a turn's text is streamed only once it has ended. */
    readonly decode?: ((tokens: ReadonlyArray<number>) => string) | undefined
    /** As much of an unfinished answer as will be in the turn's `content`, whatever calls follow. */
    readonly beforeCalls?: ((text: string) => string) | undefined
    /** A prompt ends inside the turn's reasoning. */
    readonly opensReasoning?: boolean | undefined
    /** A whole conversation as an episode would have built it, with the assistant's turns as targets. */
    readonly demonstration: (
      messages: ReadonlyArray<Message>,
      tools: ReadonlyArray<ToolSpec>,
      options?: DemonstrationOptions
    ) => Effect.Effect<TokenRow, ChatError>
    /** A text without any template, whose targets are the completion and the end of the text. */
    readonly plainText?: ((prompt: string, completion: string) => Effect.Effect<TokenRow, ChatError>) | undefined
  }
>()("effect-grpo/Chat") {}

export const isWellFormed = (call: ToolCall | MalformedCall): call is ToolCall => !("problem" in call)

export const assistantMessage = ({ calls, content }: Turn): Message => {
  const toolCalls = calls.filter(isWellFormed)
  return toolCalls.length === 0 ? { role: "assistant", content } : { role: "assistant", content, toolCalls }
}
