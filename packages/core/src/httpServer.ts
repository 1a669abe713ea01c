/** What our HTTP servers share. It is an entry point of its own, so that only they load Node's server. */
import * as NodeHttpServer from "@effect/platform-node/NodeHttpServer"
import { Effect, Predicate, Redacted, type Scope, Stream } from "effect"
import { HttpMiddleware, HttpServerRequest, HttpServerResponse } from "effect/http"
import { timingSafeEqual } from "node:crypto"
import { createServer } from "node:http"
import { type AddressInfo, isIPv6 } from "node:net"
import { sha256 } from "./digest.ts"
import { InputError } from "./errors.ts"

export interface Address {
  readonly host?: string | undefined
  readonly port?: number | undefined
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

/** Gives the server's URL. It listens until the scope closes, which drops every connection. */
export const listen = Effect.fnUntraced(function* (
  { host: given, port = 0 }: Address,
  routes: Effect.Effect<HttpServerResponse.HttpServerResponse, never, HttpServerRequest.HttpServerRequest | Scope.Scope>
): Effect.fn.Return<string, InputError, Scope.Scope> {
  // Node reads an empty host as every interface.
  const host = given || "127.0.0.1"
  if (!Number.isInteger(port) || port < 0 || port > 65535) {
    return yield* new InputError({ message: `The port is ${port}.`, remedy: "Give a whole number from 0 to 65535." })
  }
  const node = createServer({ keepAliveTimeout: 60_000, maxHeaderSize: 2 ** 18 })
  const server = yield* NodeHttpServer.make(() => node, { host, port, disablePreemptiveShutdown: true }).pipe(
    Effect.mapError(({ cause }) => cannotListen(host, port, cause))
  )
  // A span for each request would record its headers, if a program has switched that on.
  yield* Effect.provideService(server.serve(routes), HttpMiddleware.TracerDisabledWhen, () => true)
  // A graceful close would wait for every request.
  yield* Effect.addFinalizer(() => Effect.sync(() => node.close().closeAllConnections()))
  return `http://${isIPv6(host) ? `[${host}]` : host}:${(node.address() as AddressInfo).port}`
})

export const checkServerKey = (key: Redacted.Redacted | undefined): Effect.Effect<void, InputError> =>
  key === undefined || /^[!-~]+$/.test(Redacted.value(key))
    ? Effect.void
    : Effect.fail(
        new InputError({
          message: "The API key is empty, or has a character that cannot be sent in a header.",
          remedy: "Use letters, digits and punctuation."
        })
      )

/** Digests have one length, so the comparison's time says nothing about the key. */
export const isKey = (key: Redacted.Redacted, given: string): boolean =>
  timingSafeEqual(Buffer.from(sha256(given)), Buffer.from(sha256(Redacted.value(key))))

/** The request's body. `reject` makes the error, from a status and a sentence without its full stop. */
export const bodyText = <E>(
  mostBytes: number,
  reject: (status: number, why: string) => E
): Effect.Effect<string, E, HttpServerRequest.HttpServerRequest> =>
  HttpServerRequest.HttpServerRequest.use(({ headers, stream }) => {
    const tooLarge = Effect.failSync(() => reject(413, `The request has more than ${mostBytes} bytes`))
    if (Number(headers["content-length"]) > mostBytes) return tooLarge
    let received = 0
    return stream.pipe(
      Stream.mapError(() => reject(400, "The request was cut short")),
      Stream.tap((bytes) => ((received += bytes.length) > mostBytes ? tooLarge : Effect.void)),
      Stream.runCollect,
      Effect.map((parts) => Buffer.concat(parts).toString())
    )
  })

/** Server-sent events, which no cache or proxy may hold back. */
export const eventStream = (events: Stream.Stream<string>): HttpServerResponse.HttpServerResponse =>
  HttpServerResponse.stream(Stream.encodeText(events), {
    contentType: "text/event-stream; charset=utf-8",
    headers: { "cache-control": "no-cache", "x-accel-buffering": "no" }
  })
