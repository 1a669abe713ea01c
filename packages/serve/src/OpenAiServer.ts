/** The local model behind OpenAI's chat completions API. `docs/serving.md` lists what it honours. */
import { Chat, type InputError, Policy } from "@effect-grpo/core"
import { checkServerKey, isKey, listen } from "@effect-grpo/core/httpServer"
import { hash32, sampleTurn } from "@effect-grpo/core/internal"
import { Effect, type Redacted, type Scope } from "effect"
import { randomUUID } from "node:crypto"
import { toApiError, tooLong } from "./api/ApiError.ts"
import { type Completer, type Completion, toChoice } from "./api/Completer.ts"
import { cannotHonour } from "./api/request.ts"
import { makeRoutes } from "./api/routes.ts"

/** Where the server listens, and whom it answers. */
export interface Options {
  /** The name in `/v1/models` and in each answer. A request may name any. Default: "effect-grpo". */
  readonly model?: string | undefined
  /** Default: a free port. */
  readonly port?: number | undefined
  /** Default: 127.0.0.1. */
  readonly host?: string | undefined
  /** If given, every request needs it as its bearer token. */
  readonly apiKey?: Redacted.Redacted | undefined
}

/** A server that is listening. */
export interface Server {
  /** It ends in `/v1`, as a client's base URL does. */
  readonly url: string
}

/** Listens until the scope closes. Requests that are under way together share a batch, and the tokens that they begin with. */
export const serve = Effect.fn("OpenAiServer.serve")(function* ({
  apiKey,
  model = "effect-grpo",
  ...address
}: Options = {}): Effect.fn.Return<Server, InputError, Chat | Policy | Scope.Scope> {
  const chat = yield* Chat
  const policy = yield* Policy
  yield* checkServerKey(apiKey)

  const completer: Completer = Effect.fnUntraced(function* (request) {
    const {
      maxTokens,
      messages,
      otherSampling,
      seed = randomUUID(),
      stop,
      temperature = 1,
      tools,
      truncation
    } = request
    if (otherSampling.length > 0) return yield* cannotHonour(otherSampling[0]!)
    const prompt = yield* Effect.mapError(
      chat.prompt(
        messages.map(({ message }) => message),
        tools
      ),
      toApiError
    )
    if (prompt.length >= policy.contextLength) return yield* tooLong(`${prompt.length} tokens`, policy.contextLength)
    const sample: Completion["sample"] = Effect.fnUntraced(
      function* (choice, onDelta) {
        // Step 0 keeps nothing for a learner.
        const sequence = yield* policy.open({ seed: hash32(seed), step: 0, group: 0, episode: choice })
        yield* sequence.append(prompt)
        const turn = yield* sampleTurn(chat, sequence, { ...truncation, maxTokens, temperature, tools, stop, onDelta })
        return toChoice(turn, request, randomUUID())
      },
      Effect.scoped,
      Effect.mapError(toApiError)
    )
    return { promptTokens: prompt.length, sample }
  })

  const { routes } = yield* makeRoutes(model, (key) =>
    apiKey === undefined || isKey(apiKey, key) ? completer : undefined
  )
  return { url: `${yield* listen(address, routes)}/v1` }
})
