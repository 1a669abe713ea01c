import {
  Agent,
  type AgentError,
  type AgentTurn,
  Chat,
  ContextOverflow,
  type ConversationOptions,
  type Message,
  Policy
} from "@effect-grpo/core"
import { samplingOf } from "@effect-grpo/core/internal"
import { Effect, Layer, Option } from "effect"
import { fitResults } from "./fitResults.ts"

const promptTooLong = (tokens: number, limit: number): ContextOverflow =>
  new ContextOverflow({
    tokens,
    limit,
    message: `A prompt of ${tokens} tokens, tools included, leaves no room to reply in the model's context of ${limit}.`,
    remedy: "Shorten the prompt, offer fewer tools, or use a model with a longer context."
  })

/** The local model as an `Agent`. Sampled ids are only ever appended, so training sees exactly what was sampled. */
export const layer: Layer.Layer<Agent, never, Chat | Policy> = Layer.effect(
  Agent,
  Effect.gen(function* () {
    const chat = yield* Chat
    const policy = yield* Policy

    const open = Effect.fnUntraced(function* (options: ConversationOptions) {
      const { key, maxCompletionLength, maxToolResultLength, tools } = options
      const sequence = yield* policy.open(key)
      let tokens: ReadonlyArray<number> = []
      let mask: ReadonlyArray<number> = []
      let logprobs: ReadonlyArray<number> = []
      /** The length that the sequence may reach; the prompt sets it. */
      let limit: number | undefined

      const next = Effect.fnUntraced(function* (
        messages: ReadonlyArray<Message>
      ): Effect.fn.Return<Option.Option<AgentTurn>, AgentError> {
        const isPrompt = limit === undefined
        const { shown, tokens: given } =
          limit === undefined
            ? { shown: messages, tokens: yield* chat.prompt(messages, tools) }
            : yield* fitResults(messages, maxToolResultLength, limit - tokens.length, (cut) =>
                chat.continuation(cut, tools)
              )
        limit ??= Math.min(given.length + maxCompletionLength, policy.contextLength)
        const maxTokens = limit - tokens.length - given.length
        if (maxTokens <= 0) return isPrompt ? yield* promptTooLong(given.length, policy.contextLength) : Option.none()

        yield* sequence.append(given)
        const sample = yield* sequence.sample({ maxTokens, stopTokens: chat.stopTokens, ...samplingOf(options) })
        const zeros = given.map(() => 0)
        const ones = sample.tokens.map(() => 1)
        tokens = tokens.concat(given, sample.tokens)
        mask = mask.concat(zeros, ones)
        logprobs = logprobs.concat(zeros, sample.logprobs)
        return Option.some({ ...chat.parse(sample.tokens, tools), clipped: !sample.stopped, shown })
      })

      return { next, transcript: Effect.sync(() => ({ tokens, mask, logprobs })) }
    })

    return { chat: chat.description, open }
  })
)
