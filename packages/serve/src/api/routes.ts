/** The routes of OpenAI's API that an agent needs. */
import { Json, Policy } from "@effect-grpo/core"
import { bodyText, eventStream } from "@effect-grpo/core/httpServer"
import { quote } from "@effect-grpo/core/internal"
import { Clock, Effect, type Scope } from "effect"
import { HttpServerRequest, HttpServerResponse } from "effect/http"
import { randomUUID } from "node:crypto"
import { ApiError, encodeError, tooLong } from "./ApiError.ts"
import type { Completer } from "./Completer.ts"
import { readRequest } from "./request.ts"
import { streamedResponse, wholeResponse } from "./response.ts"

type Response = HttpServerResponse.HttpServerResponse
type Routes<E = never> = Effect.Effect<Response, E, HttpServerRequest.HttpServerRequest | Scope.Scope>

const mostBodyBytes = 2 ** 23
/** Of one key, being read, waiting or sampled. */
const mostChoices = 256
/** No tokenizer averages as many, so a longer text is refused without the time that encoding it would take. */
const mostCharactersPerToken = 32

const json = (value: unknown, status = 200): Response =>
  HttpServerResponse.text(Json.stringify(value), {
    status,
    contentType: "application/json",
    headers: status === 429 ? { "retry-after": "1" } : {}
  })

const seconds = Effect.map(Clock.currentTimeMillis, (time) => Math.floor(time / 1000))

export const makeRoutes = Effect.fnUntraced(function* (
  model: string,
  completerFor: (key: string) => Completer | undefined
): Effect.fn.Return<{ readonly routes: Routes }, never, Policy> {
  const { contextLength } = yield* Policy
  const card = {
    id: model,
    object: "model",
    created: yield* seconds,
    owned_by: "effect-grpo",
    max_model_len: contextLength
  }
  const queued = new WeakMap<Completer, number>()
  let hasWarnedOfStrict = false

  const enqueue = (completer: Completer, choices: number): Effect.Effect<void, ApiError, Scope.Scope> => {
    const add = (count: number): void => void queued.set(completer, (queued.get(completer) ?? 0) + count)
    const full = (): ApiError =>
      new ApiError({
        status: 429,
        code: "rate_limit_exceeded",
        message: `The queue has room for ${mostChoices} choices, and is full. Try again.`
      })
    return Effect.acquireRelease(
      Effect.suspend(() =>
        (queued.get(completer) ?? 0) + choices > mostChoices ? Effect.fail(full()) : Effect.succeed(add(choices))
      ),
      () => Effect.sync(() => add(-choices))
    )
  }

  const complete = Effect.fnUntraced(function* (completer: Completer) {
    yield* enqueue(completer, 1)
    const text = yield* bodyText(mostBodyBytes, (status, why) => new ApiError({ status, message: `${why}.` }))
    const request = yield* Effect.fromResult(readRequest(text))
    yield* enqueue(completer, request.choices - 1)
    const { length } = Json.stringify([
      request.tools,
      request.messages.map(({ message }) => ({ ...message, reasoning: "" }))
    ])
    if (length > mostCharactersPerToken * contextLength) return yield* tooLong(`${length} characters`, contextLength)
    if (request.hasStrictTool && !hasWarnedOfStrict) {
      hasWarnedOfStrict = true
      yield* Effect.logWarning(
        "A request's tool is strict, but sampling is never constrained: a call may not fit its schema."
      )
    }
    const completion = yield* completer(request)
    const heading = { id: `chatcmpl-${randomUUID()}`, created: yield* seconds, model }
    if (!request.stream) return json(yield* wholeResponse(heading, request, completion))
    return eventStream(streamedResponse(heading, request, completion))
  })

  const routes = HttpServerRequest.HttpServerRequest.use(({ headers, method, url }): Routes<ApiError> => {
    const completer = completerFor(/^Bearer +(.*)$/i.exec(headers.authorization ?? "")?.[1] ?? "")
    if (!completer)
      return Effect.fail(
        new ApiError({
          status: 401,
          code: "invalid_api_key",
          message: "The API key is missing or wrong, or its episode has ended."
        })
      )
    const route = `${method} ${url.split("?")[0]!.replace(/\/$/, "")}`
    // Otherwise a client that hangs up would not stop its handler.
    if (route === "POST /v1/chat/completions") return Effect.interruptible(complete(completer))
    if (route === "GET /v1/models") return Effect.succeed(json({ object: "list", data: [card] }))
    if ([model, encodeURIComponent(model)].some((id) => route === `GET /v1/models/${id}`))
      return Effect.succeed(json(card))
    return Effect.fail(
      route.startsWith("GET /v1/models/")
        ? new ApiError({ status: 404, code: "model_not_found", param: "model", message: `The only model is ${model}.` })
        : new ApiError({
            status: 404,
            code: "unknown_url",
            message: `There is no ${quote(route)}. Use the chat completions API: POST /v1/chat/completions.`
          })
    )
  }).pipe(Effect.catch((error) => Effect.succeed(json(encodeError(error), error.status))))
  return { routes }
})
