import { type EnvironmentError, InputError } from "@effect-grpo/core"
import { Context, Effect, Layer, Redacted, type Scope } from "effect"

/** One task on a server. */
export interface TaskAddress {
  readonly envName: string
  readonly split: string
  readonly index: number
}

export interface Credentials {
  /** Sent as `X-API-Key` with every request. */
  readonly apiKey?: Redacted.Redacted | undefined
  /** Handed to the environment when a session is created. */
  readonly secrets?: Readonly<Record<string, Redacted.Redacted>> | undefined
}

export interface Lease extends Credentials {
  /** The server's base URL, without a final slash. It appears in errors, so it holds no secret. */
  readonly url: string
}

/** The messages quote neither the URL nor the key: a mistyped one can still hold a secret. */
const parseUrl = (text: string): Effect.Effect<string, InputError> => {
  const url = URL.parse(text)
  if (url === null || !["http:", "https:"].includes(url.protocol)) {
    const remedy = "Write it like http://127.0.0.1:8080."
    return Effect.fail(new InputError({ message: "The environment's address is not an http or https URL.", remedy }))
  }
  if (url.username !== "" || url.password !== "" || url.search !== "") {
    const remedy = "Remove it, and pass credentials as an API key or as secrets."
    return Effect.fail(new InputError({ message: "The environment's URL has a user, a password or a query.", remedy }))
  }
  return Effect.succeed(url.origin + url.pathname.replace(/\/+$/, ""))
}

/** Where an ORS server is, and what it takes to use it. */
export class Endpoint extends Context.Service<
  Endpoint,
  {
    /** For the run's record. It holds no secret. */
    readonly description: Readonly<Record<string, unknown>>
    /** A server for one session of `task`, or without one for a question such as the list of tasks. */
    readonly lease: (task?: TaskAddress) => Effect.Effect<Lease, EnvironmentError, Scope.Scope>
  }
>()("effect-grpo/Endpoint") {
  /** One server that is already running. */
  static readonly layerUrl = (address: string, credentials: Credentials = {}): Layer.Layer<Endpoint, InputError> =>
    Layer.effect(
      Endpoint,
      Effect.gen(function* () {
        const url = yield* parseUrl(address)
        if (credentials.apiKey !== undefined && /[^ -~]/.test(Redacted.value(credentials.apiKey))) {
          return yield* new InputError({
            message: "The API key has a character that cannot be sent in a header.",
            remedy: "Copy the key again, without a line break."
          })
        }
        return Endpoint.of({ description: { url }, lease: () => Effect.succeed({ ...credentials, url }) })
      })
    )
}
