/** Serves an environment written in TypeScript to any ORS client. */
import { type Definition, InputError } from "@effect-grpo/core"
import { checkServerKey, listen } from "@effect-grpo/core/httpServer"
import { milliseconds } from "@effect-grpo/core/internal"
import { type Duration, Effect, type Redacted, type Scope } from "effect"
import { makeRoutes } from "./server/routes.ts"
import { makeSessions } from "./server/sessions.ts"

/** Where the server listens, and whom it answers. */
export interface Options {
  /** Default: a free port. */
  readonly port?: number | undefined
  /** Default: 127.0.0.1. */
  readonly host?: string | undefined
  /** If given, every route but `/health` needs it in `X-API-Key`. */
  readonly apiKey?: Redacted.Redacted | undefined
  /** A session that no request names for this long is torn down. Default: 15 minutes. */
  readonly idleTimeout?: Duration.Input | undefined
}

/** A server that is listening. */
export interface Server {
  readonly url: string
}

/** Listens until the scope closes, which drops every connection and tears down every session. */
export const serve = Effect.fn("OrsServer.serve")(function* (
  definition: Definition.Definition,
  options: Options = {}
): Effect.fn.Return<Server, InputError, Scope.Scope> {
  const { apiKey, idleTimeout = "15 minutes" } = options
  if (!/^\w[\w.-]*$/.test(definition.name)) {
    return yield* new InputError({
      message: `The name "${definition.name}" cannot be part of a URL.`,
      remedy: "Name the environment with letters, digits, dots, dashes and underscores."
    })
  }
  yield* checkServerKey(apiKey)
  const sessions = yield* makeSessions(definition, yield* milliseconds("idleTimeout", idleTimeout))
  const routes = makeRoutes(definition, yield* definition.sharedTools, sessions, apiKey)
  return { url: yield* listen(options, routes) }
})
