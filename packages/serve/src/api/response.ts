/** A completion as one object, or as a stream of chunks. */
import { Json } from "@effect-grpo/core"
import type { TurnDelta } from "@effect-grpo/core/internal"
import { Array as Arr, Effect, Number, Queue, Stream } from "effect"
import { type ApiError, encodeError } from "./ApiError.ts"
import type { Choice, Completion } from "./Completer.ts"
import type { ChatRequest } from "./request.ts"

/** What every chunk repeats. */
export interface Heading {
  readonly id: string
  readonly created: number
  readonly model: string
}

const finishReason = ({ shown, stopped }: Choice): string =>
  !stopped ? "length" : shown.length > 0 ? "tool_calls" : "stop"

const encodeCalls = ({ shown }: Choice): ReadonlyArray<object> =>
  shown.map(({ id, name, ...call }) => ({
    id,
    type: "function",
    function: { name, arguments: Json.stringify(call.arguments) }
  }))

const encodeLogprobs = ({ logprobs }: ChatRequest, tokens: TurnDelta["tokens"]): unknown =>
  logprobs
    ? {
        content: tokens.map(({ logprob, text }) => ({
          token: text,
          logprob,
          bytes: [...Buffer.from(text)],
          top_logprobs: []
        })),
        refusal: null
      }
    : null

const encodeUsage = ({ promptTokens }: Completion, choices: ReadonlyArray<Choice>): unknown => {
  const sampled = Number.sumAll(choices.map(({ tokens }) => tokens.length))
  return { prompt_tokens: promptTokens, completion_tokens: sampled, total_tokens: promptTokens + sampled }
}

const forEachChoice = <A>(
  { choices }: ChatRequest,
  sample: (index: number) => Effect.Effect<A, ApiError>
): Effect.Effect<Array<A>, ApiError> => Effect.forEach(Arr.range(0, choices - 1), sample, { concurrency: "unbounded" })

export const wholeResponse = Effect.fnUntraced(function* (
  heading: Heading,
  request: ChatRequest,
  completion: Completion
): Effect.fn.Return<unknown, ApiError> {
  const tokens = Arr.makeBy(request.choices, (): Array<TurnDelta["tokens"]> => [])
  const choices = yield* forEachChoice(request, (index) =>
    completion.sample(index, request.logprobs ? (delta) => tokens[index]!.push(delta.tokens) : undefined)
  )
  return {
    ...heading,
    object: "chat.completion",
    choices: choices.map((choice, index) => ({
      index,
      message: {
        role: "assistant",
        content: choice.text || (choice.shown.length > 0 ? null : ""),
        reasoning_content: choice.reasoning || undefined,
        tool_calls: choice.shown.length > 0 ? encodeCalls(choice) : undefined,
        refusal: null
      },
      logprobs: encodeLogprobs(request, tokens[index]!.flat()),
      finish_reason: finishReason(choice)
    })),
    usage: encodeUsage(completion, choices)
  }
})

const event = (data: unknown): string => `data: ${Json.stringify(data)}\n\n`

/** Server-sent events. A call is sent whole, at the end of its turn, since only then is it known to be well formed. */
export const streamedResponse = (
  heading: Heading,
  request: ChatRequest,
  completion: Completion
): Stream.Stream<string> =>
  Stream.callback<string>((queue) => {
    const send = (text: string): void => void Queue.offerUnsafe(queue, text)
    const chunk = (choices: ReadonlyArray<object>, usage: unknown = request.streamsUsage ? null : undefined): void =>
      send(event({ ...heading, object: "chat.completion.chunk", choices, usage }))

    const streamChoice = Effect.fnUntraced(function* (index: number) {
      const add = (delta: object, more = {}): void =>
        chunk([{ index, delta, logprobs: null, finish_reason: null, ...more }])
      add({ role: "assistant", content: "" })
      const choice = yield* completion.sample(index, ({ reasoning, text, tokens }) => {
        if (!reasoning && !text && !request.logprobs) return
        const delta = { content: text || undefined, reasoning_content: reasoning || undefined }
        add(delta, { logprobs: encodeLogprobs(request, tokens) })
      })
      for (const [at, call] of encodeCalls(choice).entries()) add({ tool_calls: [{ index: at, ...call }] })
      add({}, { finish_reason: finishReason(choice) })
      return choice
    })

    return forEachChoice(request, streamChoice).pipe(
      Effect.match({
        onFailure: (error) => send(event(encodeError(error))),
        onSuccess: (choices) => {
          if (request.streamsUsage) chunk([], encodeUsage(completion, choices))
          send("data: [DONE]\n\n")
        }
      }),
      Queue.into(queue)
    )
  })
