/** A model behind an OpenAI-compatible server as the `Agent`. */
import { type Agent, InputError } from "@effect-grpo/core"
import { proxyEnv, resolveApiKey, hash32 } from "@effect-grpo/core/internal"
import { OpenAiClient, OpenAiLanguageModel } from "@effect/ai-openai-compat"
import * as NodeHttpClient from "@effect/platform-node/NodeHttpClient"
import { Effect, flow, Layer, Predicate, Record, type Redacted } from "effect"
import { regularising } from "./completions.ts"
import * as LanguageModelAgent from "./LanguageModelAgent.ts"
import { withEitherTokenLimit } from "./tokenLimit.ts"

/** Which server and model to ask. */
export interface Options {
  /** What comes before `/chat/completions`, such as `http://127.0.0.1:8080/v1`. */
  readonly baseUrl: string
  /** The model's name at that server. */
  readonly model: string
  /** The default is `OPENAI_API_KEY`; null sends none. */
  readonly apiKey?: Redacted.Redacted | null | undefined
  /** More fields for each request, such as `{ presence_penalty: 1 }`. Those here win, and a null one is left out. */
  readonly body?: Readonly<Record<string, unknown>> | undefined
}

/** A seed of 31 bits for each episode, or a server that honours seeds would play one episode over and over. */
const seedOf = ({ key }: LanguageModelAgent.Sampling): number =>
  hash32(JSON.stringify([key.seed, key.step, key.group, key.episode])) >>> 1

/** Each request carries the episode's sampling settings, a seed, and the tokens that it has left. */
export const layer = ({ apiKey: given, baseUrl, body, model }: Options): Layer.Layer<Agent, InputError> =>
  Effect.gen(function* () {
    const url = URL.parse(baseUrl)
    // It is not quoted: a mistyped one can still hold a secret.
    if (url === null || !/^https?:$/.test(url.protocol) || /[@?#]/.test(baseUrl)) {
      return yield* new InputError({
        message: "The model's base URL is not an http or https URL, or has a login or a query.",
        remedy: "Write it like http://127.0.0.1:8080/v1, and put the key in OPENAI_API_KEY."
      })
    }
    const apiKey = yield* resolveApiKey(given, "OPENAI_API_KEY")
    // The provider has its own word for one of them.
    const fields = Record.mapEntries(body ?? {}, (value, name) => [
      name === "max_tokens" ? "max_output_tokens" : name,
      value ?? undefined
    ])
    return LanguageModelAgent.layer({
      model,
      secrets: apiKey && [apiKey],
      configure: (request, sampling) =>
        OpenAiLanguageModel.withConfigOverride(request, {
          temperature: sampling.temperature,
          ...Record.filter(
            { top_p: sampling.topP, top_k: sampling.topK, min_p: sampling.minP },
            Predicate.isNotUndefined
          ),
          max_output_tokens: sampling.maxTokens,
          seed: seedOf(sampling),
          ...fields
        }).pipe(
          // A failed span would keep the server's words, and so any echo of the key.
          Effect.withTracerEnabled(false)
        )
    }).pipe(
      // An environment's schemas are not written for OpenAI's strict mode.
      Layer.provide(OpenAiLanguageModel.layer({ model, config: { strictJsonSchema: false } })),
      Layer.provide(
        OpenAiClient.layer({
          apiUrl: url.href.replace(/\/+$/, ""),
          apiKey,
          transformClient: flow(withEitherTokenLimit, regularising)
        })
      ),
      Layer.provide(NodeHttpClient.layerNodeHttpOptions({ keepAlive: true, proxyEnv: yield* proxyEnv }))
    )
  }).pipe(Layer.unwrap)
