/**
 * The limit on a reply's tokens has two names. Every compatible server reads `max_tokens`, and some ignore the other in
 * silence. OpenAI's reasoning models refuse it, and ask for `max_completion_tokens`.
 */
import { Effect, Result } from "effect"
import { HttpClient, HttpClientRequest } from "effect/http"

type Request = HttpClientRequest.HttpClientRequest

const withNewName = (request: Request): Request => {
  if (request.body._tag !== "Uint8Array") return request
  const { max_tokens, ...rest } = JSON.parse(new TextDecoder().decode(request.body.body)) as Record<string, unknown>
  return HttpClientRequest.bodyJsonUnsafe(request, { max_completion_tokens: max_tokens, ...rest })
}

/** Sends the old name until the server asks for the new one. */
export const withEitherTokenLimit = (client: HttpClient.HttpClient): HttpClient.HttpClient => {
  let wantsNewName = false
  const send = Effect.fnUntraced(function* (request: Request) {
    if (!wantsNewName) {
      const response = yield* client.postprocess(Effect.succeed(request))
      const refusal = response.status === 400 ? Result.getOrElse(yield* Effect.result(response.text), () => "") : ""
      if (!/max_completion_tokens|unsupported.*max_tokens/i.test(refusal)) return response
      wantsNewName = true
    }
    return yield* client.postprocess(Effect.succeed(withNewName(request)))
  })
  return HttpClient.makeWith(Effect.flatMap(send), client.preprocess)
}
