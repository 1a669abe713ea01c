/** The local model, with whatever adapter it has, as an Effect AI `LanguageModel` that calls tools. */
import { Chat, Json, type Message, Policy, type Sample, type Turn } from "@effect-grpo/core"
import { toJsonSchema, withoutReasoning } from "@effect-grpo/core/internal"
import { Effect, Layer, Stream } from "effect"
import { AiError, IdGenerator, LanguageModel, type Response } from "effect/ai"
import { hasFiles, toMessages } from "./prompt.ts"
import { specOf } from "./tools.ts"

/** How turns are sampled. */
export interface Options {
  /** Above 0. Default: 1, as in training. */
  readonly temperature?: number | undefined
  /** The most tokens in a turn. Default: 4096. */
  readonly maxTokens?: number | undefined
  /** With the count of requests so far, it fixes each turn. Default: 42. */
  readonly seed?: number | undefined
}

type Part =
  | Response.TextPartEncoded
  | Response.ReasoningPartEncoded
  | Response.ToolCallPartEncoded
  | Response.FinishPartEncoded

const failure = (reason: AiError.AiErrorReason): AiError.AiError =>
  AiError.make({ module: "ChatLanguageModel", method: "generate", reason })

/** Sampling is never constrained, so a choice is made by what is offered. */
const offered = ({ toolChoice, tools }: LanguageModel.ProviderOptions): LanguageModel.ProviderOptions["tools"] => {
  if (toolChoice === "none") return []
  return typeof toolChoice === "object" && "tool" in toolChoice
    ? tools.filter(({ name }) => name === toolChoice.tool)
    : tools
}

const requiresCall = ({ toolChoice }: LanguageModel.ProviderOptions): boolean =>
  toolChoice === "required" ||
  (typeof toolChoice === "object" && ("tool" in toolChoice || toolChoice.mode === "required"))

const messagesOf = ({ prompt, responseFormat }: LanguageModel.ProviderOptions): ReadonlyArray<Message> => {
  const messages = toMessages(prompt)
  if (responseFormat.type === "text") return messages
  const content = `Answer with nothing but JSON that fits this schema: ${Json.stringify(toJsonSchema(responseFormat.schema))}`
  const last = messages.at(-1)
  return last?.role === "user"
    ? messages.with(-1, { role: "user", content: `${last.content}\n\n${content}` })
    : [...messages, { role: "user", content }]
}

const partsOf = Effect.fnUntraced(function* (
  { calls, content }: Turn,
  { stopped, tokens }: Sample,
  promptTokens: number
): Effect.fn.Return<Array<Part>, never, IdGenerator.IdGenerator> {
  const ids = yield* IdGenerator.IdGenerator
  const text = withoutReasoning(content)
  const reasoning = content
    .slice(0, content.length - text.length)
    .replaceAll(/<\/?think>/g, "")
    .trim()
  const parts: Array<Part> = []
  if (reasoning) parts.push({ type: "reasoning", text: reasoning })
  if (text) parts.push({ type: "text", text })
  // A malformed call stays in the text.
  for (const call of calls) {
    if ("arguments" in call)
      parts.push({
        type: "tool-call",
        id: yield* ids.generateId(),
        name: call.name,
        params: Json.toPlain(call.arguments)
      })
  }
  const reason = !stopped ? "length" : parts.some(({ type }) => type === "tool-call") ? "tool-calls" : "stop"
  return [
    ...parts,
    { type: "finish", reason, usage: { inputTokens: { total: promptTokens }, outputTokens: { total: tokens.length } } }
  ]
})

const unfenced = (text: string): string => text.replace(/```(?:json)?\s*(.*?)\s*```\s*$/s, "$1")

/** Effect AI would only say that the turn fits none of its schemas. */
const unknownTool = (
  parts: ReadonlyArray<Part>,
  { toolCallValidation, tools }: LanguageModel.ProviderOptions
): AiError.AiErrorReason | undefined => {
  const availableTools = tools.map(({ name }) => name)
  const toolName = parts
    .flatMap((part) => (part.type === "tool-call" ? part.name : []))
    .find((name) => !availableTools.includes(name))
  return toolName === undefined || toolCallValidation === "deferred"
    ? undefined
    : new AiError.ToolNotFoundError({ toolName, availableTools })
}

const asStreamed = (part: Part): ReadonlyArray<Response.StreamPartEncoded> =>
  part.type === "text" || part.type === "reasoning"
    ? [
        { type: `${part.type}-start`, id: part.type },
        { type: `${part.type}-delta`, id: part.type, delta: part.text },
        { type: `${part.type}-end`, id: part.type }
      ]
    : [part]

/** Requests that are under way together run as one batch. `streamText` gives a turn whole, once it has ended. */
export const layer = ({ maxTokens = 4096, seed = 42, temperature = 1 }: Options = {}): Layer.Layer<
  LanguageModel.LanguageModel,
  never,
  Chat | Policy
> =>
  Layer.effect(
    LanguageModel.LanguageModel,
    Effect.gen(function* () {
      const chat = yield* Chat
      const policy = yield* Policy
      let requests = 0

      const sampleTurn = Effect.fnUntraced(function* (request: LanguageModel.ProviderOptions) {
        // Step 0 keeps nothing for a learner.
        const sequence = yield* policy.open({ seed, step: 0, group: requests++, episode: 0 })
        const tools = offered(request).map(specOf)
        const prompt = yield* chat.prompt(messagesOf(request), tools)
        yield* sequence.append(prompt)
        const sample = yield* sequence.sample({ maxTokens, temperature, stopTokens: chat.stopTokens })
        const turn = chat.parse(sample.tokens, tools)
        const content = request.responseFormat.type === "json" ? unfenced(turn.content) : turn.content
        return yield* partsOf({ ...turn, content }, sample, prompt.length)
      }, Effect.scoped)

      const generateText = Effect.fnUntraced(function* (request: LanguageModel.ProviderOptions) {
        if (hasFiles(request.prompt)) {
          return yield* failure(
            new AiError.InvalidUserInputError({ description: "The model reads text only, and the prompt has a file." })
          )
        }
        const parts = yield* Effect.mapError(sampleTurn(request), ({ _tag, message, remedy }) => {
          const description = `${message} ${remedy}`
          return failure(
            _tag === "ComputeError"
              ? new AiError.InternalProviderError({ description })
              : new AiError.InvalidRequestError({ description })
          )
        })
        const unknown = unknownTool(parts, request)
        if (unknown) return yield* failure(unknown)
        if (!requiresCall(request) || parts.some(({ type }) => type === "tool-call")) return parts
        return yield* failure(
          new AiError.InvalidOutputError({ description: "A tool call was required, and the model made none." })
        )
      })

      return yield* LanguageModel.make({
        generateText,
        streamText: (request) =>
          Stream.fromIterableEffect(Effect.map(generateText(request), (parts) => parts.flatMap(asStreamed)))
      })
    })
  )
