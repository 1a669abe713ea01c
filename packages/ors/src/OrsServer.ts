/** Serves an environment written in TypeScript to any ORS client. */
import { type Definition, InputError } from "@effect-grpo/core"
import { milliseconds } from "@effect-grpo/core/internal"
import * as NodeHttpServer from "@effect/platform-node/NodeHttpServer"
import { type Duration, Effect, Predicate, Redacted, type Scope } from "effect"
import { HttpMiddleware } from "effect/http"
import { createServer } from "node:http"
import { type AddressInfo, isIPv6 } from "node:net"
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

const cannotListen = (host: string, port: number, cause: unknown): InputError => {
  const code = Predicate.hasProperty(cause, "code") ? String(cause.code) : "unknown error"
  return code === "EADDRINUSE"
    ? new InputError({
        message: `Port ${port} on ${host} is in use.`,
        remedy: "Choose another port, or 0 for any free one."
      })
    : new InputError({
        message: `Cannot listen on ${host}, port ${port} (${code}).`,
        remedy: "Choose an address of this machine and a port from 1024 to 65535."
      })
}

/** Listens until the scope closes, which drops every connection and tears down every session. */
export const serve = Effect.fn("OrsServer.serve")(function* (
  definition: Definition.Definition,
  options: Options = {}
): Effect.fn.Return<Server, InputError, Scope.Scope> {
  const { apiKey, idleTimeout = "15 minutes", port = 0 } = options
  // Node reads an empty host as every interface.
  const host = options.host || "127.0.0.1"
  if (!Number.isInteger(port) || port < 0 || port > 65535) {
    return yield* new InputError({ message: `The port is ${port}.`, remedy: "Give a whole number from 0 to 65535." })
  }
  if (!/^\w[\w.-]*$/.test(definition.name)) {
    return yield* new InputError({
      message: `The name "${definition.name}" cannot be part of a URL.`,
      remedy: "Name the environment with letters, digits, dots, dashes and underscores."
    })
  }
  if (apiKey !== undefined && !/^[!-~]+$/.test(Redacted.value(apiKey))) {
    return yield* new InputError({
      message: "The API key is empty, or has a character that cannot be sent in a header.",
      remedy: "Use letters, digits and punctuation."
    })
  }
  const sessions = yield* makeSessions(definition, yield* milliseconds("idleTimeout", idleTimeout))
  const routes = makeRoutes(definition, yield* definition.sharedTools, sessions, apiKey)

  const node = createServer({ keepAliveTimeout: 60_000, maxHeaderSize: 2 ** 18 })
  const server = yield* NodeHttpServer.make(() => node, { host, port, disablePreemptiveShutdown: true }).pipe(
    Effect.mapError(({ cause }) => cannotListen(host, port, cause))
  )
  // A span for each request would record its headers, if a program has switched that on.
  yield* Effect.provideService(server.serve(routes), HttpMiddleware.TracerDisabledWhen, () => true)
  // A graceful close would wait for every running tool.
  yield* Effect.addFinalizer(() => Effect.sync(() => node.close().closeAllConnections()))
  return { url: `http://${isIPv6(host) ? `[${host}]` : host}:${(node.address() as AddressInfo).port}` }
})
