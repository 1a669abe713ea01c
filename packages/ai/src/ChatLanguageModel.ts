/** The local model, with whatever adapter it has, as an Effect AI `LanguageModel` that calls tools. */
import { Chat, Json, type Message, Policy, type Truncation } from "@effect-grpo/core"
import { type SampledTurn, sampleTurn, toJsonSchema, type TurnOptions } from "@effect-grpo/core/internal"
import { Effect, Layer, Queue, Stream } from "effect"
import { AiError, IdGenerator, LanguageModel, type Response } from "effect/ai"
import { hasFiles, toMessages } from "./prompt.ts"
import { specOf } from "./tools.ts"

/** How turns are sampled. */
export interface Options extends Truncation {
  /** 0 takes the likeliest token. Default: 1, as in training. */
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
  { calls, reasoning, stopped, text, tokens }: SampledTurn,
  promptTokens: number
): Effect.fn.Return<Array<Part>, never, IdGenerator.IdGenerator> {
  const ids = yield* IdGenerator.IdGenerator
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

type Block = "reasoning" | "text"

/** Sends each piece of text as it comes, between the start and the end of its block. */
const makeBlocks = (send: (part: Response.StreamPartEncoded) => void) => {
  let open: Block | undefined
  const end = (): void => {
    if (open) send({ type: `${open}-end`, id: open })
    open = undefined
  }
  const add = (block: Block, delta: string): void => {
    if (delta === "") return
    if (open !== block) {
      end()
      send({ type: `${(open = block)}-start`, id: block })
    }
    send({ type: `${block}-delta`, id: block, delta })
  }
  return { add, end }
}

/** Requests that are under way together run as one batch. */
export const layer = ({ maxTokens = 4096, seed = 42, temperature = 1, ...truncation }: Options = {}): Layer.Layer<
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

      const sampleParts = Effect.fnUntraced(function* (
        request: LanguageModel.ProviderOptions,
        onDelta: TurnOptions["onDelta"]
      ) {
        // Step 0 keeps nothing for a learner.
        const sequence = yield* policy.open({ seed, step: 0, group: requests++, episode: 0 })
        const tools = offered(request).map(specOf)
        const prompt = yield* chat.prompt(messagesOf(request), tools)
        yield* sequence.append(prompt)
        const turn = yield* sampleTurn(chat, sequence, { ...truncation, maxTokens, temperature, tools, onDelta })
        const text = request.responseFormat.type === "json" ? unfenced(turn.text) : turn.text
        return yield* partsOf({ ...turn, text }, prompt.length)
      }, Effect.scoped)

      const generate = Effect.fnUntraced(function* (
        request: LanguageModel.ProviderOptions,
        onDelta?: TurnOptions["onDelta"]
      ) {
        if (hasFiles(request.prompt)) {
          return yield* failure(
            new AiError.InvalidUserInputError({ description: "The model reads text only, and the prompt has a file." })
          )
        }
        const parts = yield* Effect.mapError(sampleParts(request, onDelta), ({ _tag, message, remedy }) => {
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

      const streamText = (request: LanguageModel.ProviderOptions) =>
        Stream.callback<Response.StreamPartEncoded, AiError.AiError, IdGenerator.IdGenerator>(
          Effect.fnUntraced(function* (queue) {
            const blocks = makeBlocks((part) => Queue.offerUnsafe(queue, part))
            const parts = yield* generate(request, ({ reasoning, text }) => {
              blocks.add("reasoning", reasoning)
              blocks.add("text", text)
            })
            blocks.end()
            yield* Queue.offerAll(
              queue,
              parts.filter((part) => part.type === "tool-call" || part.type === "finish")
            )
            yield* Queue.end(queue)
          })
        )

      return yield* LanguageModel.make({ generateText: (request) => generate(request), streamText })
    })
  )
