/** Any `LanguageModel` as the `Agent`. Its turns have no tokens, so it can be evaluated and not trained. */
import {
  Agent,
  type AgentTurn,
  type Conversation,
  type ConversationOptions,
  Json,
  LanguageModelError,
  type MalformedCall,
  type Message,
  type SampleKey,
  type ToolCall
} from "@effect-grpo/core"
import {
  makeScrub,
  quote,
  type Sampling as TokenSampling,
  samplingOf,
  type Scrub,
  shortenResults,
  withoutReasoning
} from "@effect-grpo/core/internal"
import { Duration, Effect, Layer, Option, Predicate, Redacted, Result, Schedule } from "effect"
import { type AiError, LanguageModel, Prompt, type Response } from "effect/ai"
import { offer } from "./tools.ts"

/** What an episode wants of one turn. `LanguageModel` has no words for these, so each provider needs its own. */
export interface Sampling extends TokenSampling {
  readonly key: SampleKey
  /** What is left of the episode's `maxCompletionLength`, by the provider's count. */
  readonly maxTokens: number
}

/** How the model is named, asked and retried. */
export interface Options {
  /** For the run's record. Default: "LanguageModel". */
  readonly model?: string | undefined
  /** Wraps each request, to pass its `Sampling` to the provider. Without it, the provider's own settings apply. */
  readonly configure?: (<A, E>(request: Effect.Effect<A, E>, sampling: Sampling) => Effect.Effect<A, E>) | undefined
  /** How often a request is sent while it fails in a way that may pass. Default: 5. */
  readonly attempts?: number | undefined
  /** Removed from the model's answers and errors. */
  readonly secrets?: ReadonlyArray<Redacted.Redacted> | undefined
}

const longestPause = Duration.minutes(1)

const isContextFull = ({ message, reason }: AiError.AiError): boolean =>
  reason._tag === "InvalidRequestError" && /context[ _](length|size|window)|prompt is too long/i.test(message)

const mayPass = ({ isRetryable, reason }: AiError.AiError): boolean =>
  isRetryable && reason._tag !== "ToolParameterValidationError"

const explain = (error: AiError.AiError, scrub: Scrub): LanguageModelError => {
  const [reason, remedy] = ["AuthenticationError", "QuotaExhaustedError"].includes(error.reason._tag)
    ? (["Unauthorized", "Check the API key, and its quota."] as const)
    : error.isRetryable
      ? (["Unavailable", "Check the server's address, or play fewer episodes at once."] as const)
      : (["Refused", "Check the server's URL, the model's name, and that it takes tools and these fields."] as const)
  return new LanguageModelError({
    reason,
    remedy,
    message: `The language model gave no answer: ${quote(scrub(error.reason.message))}`
  })
}

const backoff = Schedule.exponential("500 millis").pipe(
  Schedule.setInputType<AiError.AiError>(),
  Schedule.modifyDelay(({ duration, input }) =>
    Effect.succeed(Duration.min(input.retryAfter ?? duration, longestPause))
  )
)

/** A result whose call never reached the history has no id, and is told as the user's. */
const toPrompt = (
  message: Message,
  call: { readonly id: string; readonly name: string } | undefined
): Prompt.MessageEncoded =>
  message.role === "tool" && call
    ? {
        role: "tool",
        content: [{ type: "tool-result", id: call.id, name: call.name, isFailure: false, result: message.content }]
      }
    : { role: message.role === "system" ? "system" : "user", content: message.content }

type Unanswered = ReadonlyArray<{ readonly id: string; readonly name: string }>

/** A prompt may hold earlier turns of the assistant's, whose calls get ids here. */
const toPrompts = (messages: ReadonlyArray<Message>, unanswered: Unanswered): ReadonlyArray<Prompt.MessageEncoded> => {
  let open = [...unanswered]
  return messages.map((message, turn) => {
    if (message.role !== "assistant") return toPrompt(message, open.shift())
    const calls = (message.toolCalls ?? []).map(
      (call, at) =>
        ({
          type: "tool-call",
          id: `call_${turn}_${at}`,
          name: call.name,
          params: Json.toPlain(call.arguments)
        }) as const
    )
    open = [...calls]
    return { role: "assistant", content: [{ type: "text", text: message.content }, ...calls] }
  })
}

const toCall = (name: string, text: string): ToolCall | MalformedCall => {
  const values = Result.getOrNull(Json.parse(text))
  return Json.isObject(values)
    ? { name, arguments: values }
    : { name, problem: `The arguments of ${name} are not a JSON object.` }
}

/** A server may refuse a history in which a call's arguments are anything else. */
const withObjectArguments = (part: Response.AnyPart): Response.AnyPart =>
  part.type === "tool-call" && !Predicate.isObject(part.params) ? { ...part, params: {} } : part

const withheld = (why: string): LanguageModelError =>
  new LanguageModelError({
    reason: "Refused",
    message: `The language model's provider ended the turn with "${why}".`,
    remedy: "See the provider's log. Such an episode is not scored."
  })

const makeConversation = (
  model: LanguageModel.LanguageModel,
  { attempts = 5, configure = (request) => request }: Options,
  scrub: Scrub,
  { key, maxCompletionLength, maxToolResultLength, tools, ...sampling }: ConversationOptions
): Conversation => {
  const { nameOf, toolkit } = offer(tools)
  let history = Prompt.empty
  let unanswered: Unanswered = []
  let promptTokens: number | undefined
  let used = 0

  const next = Effect.fnUntraced(function* (
    messages: ReadonlyArray<Message>
  ): Effect.fn.Return<Option.Option<AgentTurn>, LanguageModelError> {
    const maxTokens = maxCompletionLength - used
    if (maxTokens <= 0) return Option.none()
    const isFirst = history.content.length === 0
    const shown = shortenResults(messages, maxToolResultLength)
    history = Prompt.concat(history, toPrompts(shown, unanswered))
    unanswered = []

    const request = model.generateText({
      prompt: history,
      toolkit,
      disableToolCallResolution: true,
      toolCallValidation: "deferred"
    })
    const answer = yield* configure(request, { key, ...samplingOf(sampling), maxTokens }).pipe(
      Effect.retry({ schedule: backoff, times: attempts - 1, while: mayPass }),
      Effect.result
    )
    if (Result.isFailure(answer)) {
      const { reason } = answer.failure
      if (isContextFull(answer.failure) && !isFirst) return Option.none()
      if (reason._tag !== "ToolParameterValidationError") return yield* explain(answer.failure, scrub)
      // The provider gives no count for it, and a model that only ever wrote such calls would never stop.
      used += Math.ceil(maxCompletionLength / 8)
      return Option.some({ content: "", calls: [toCall(nameOf(reason.toolName), "")], clipped: false, shown })
    }

    const { content, finishReason, text, toolCalls, usage } = answer.success
    if (finishReason === "error" || finishReason === "content-filter") return yield* withheld(finishReason)
    history = Prompt.concat(history, Prompt.fromResponseParts(content.map(withObjectArguments)))
    unanswered = toolCalls
    // Four characters to a token, for a provider that does not count.
    const read = usage.inputTokens.total ?? JSON.stringify(history.content).length / 4
    promptTokens ??= read
    used = Math.max(used + 1, Math.ceil(read - promptTokens + (usage.outputTokens.total ?? 0)))
    const given = toolCalls.map(({ name, params }) => ({
      name: nameOf(name),
      input: scrub(JSON.stringify(params ?? {}))
    }))
    const calls = given.map(({ input, name }) => toCall(name, input))
    // As in the local model's turns, a malformed call stays in the text.
    const malformed = given.flatMap(({ input, name }, at) => ("problem" in calls[at]! ? `${name}(${input})` : []))
    const said = [withoutReasoning(scrub(text)), ...malformed].filter(Boolean).join("\n")
    return Option.some({ content: said, calls, clipped: finishReason === "length", shown })
  })

  return { next, transcript: Effect.succeed({ tokens: [], mask: [], logprobs: [] }) }
}

/** The environment runs the calls. An episode that the model does not answer is `failed`, and not scored. */
export const layer = (options: Options = {}): Layer.Layer<Agent, never, LanguageModel.LanguageModel> =>
  Layer.effect(
    Agent,
    Effect.map(LanguageModel.LanguageModel, (model) => {
      const scrub = makeScrub((options.secrets ?? []).map(Redacted.value))
      return {
        model: options.model ?? "LanguageModel",
        open: (conversation) => Effect.sync(() => makeConversation(model, options, scrub, conversation))
      }
    })
  )
