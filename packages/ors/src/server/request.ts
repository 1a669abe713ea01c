/** What a request carries: its body, its session, its key and its secrets. */
import { type Definition, Json } from "@effect-grpo/core"
import { Data, Effect, Record, Redacted, Schema, Stream } from "effect"
import { HttpServerRequest } from "effect/http"
import { createHash, timingSafeEqual } from "node:crypto"
import { defaultRequestBytes } from "../client/settings.ts"

/** A request that is answered with an error status. */
export class Rejection extends Data.TaggedError("Rejection")<{ readonly status: number; readonly detail: string }> {}

export type Handler<A> = Effect.Effect<A, Rejection, HttpServerRequest.HttpServerRequest>

export const reject = (status: number, detail: string): Effect.Effect<never, Rejection> =>
  Effect.fail(new Rejection({ status, detail }))

const header = (name: string): Handler<string | undefined> =>
  HttpServerRequest.HttpServerRequest.useSync(({ headers }) => headers[name])

const bodyText: Handler<string> = HttpServerRequest.HttpServerRequest.use(({ headers, stream }) => {
  const tooLarge = reject(413, `The request has more than ${defaultRequestBytes} bytes`)
  if (Number(headers["content-length"]) > defaultRequestBytes) return tooLarge
  let received = 0
  return stream.pipe(
    Stream.mapError(() => new Rejection({ status: 400, detail: "The request was cut short" })),
    Stream.tap((bytes) => ((received += bytes.length) > defaultRequestBytes ? tooLarge : Effect.void)),
    Stream.runCollect,
    Effect.map((parts) => Buffer.concat(parts).toString())
  )
})

/** Neither parser's message quotes the input, which may hold a secret. */
export const body = <A>(schema: Schema.ConstraintDecoder<A>): Handler<A> =>
  Effect.flatMap(bodyText, (text) =>
    Effect.fromResult(Json.parse(text)).pipe(
      Effect.flatMap(Schema.decodeEffect(schema)),
      Effect.catch((error) => reject(422, error.message))
    )
  )

export const sessionId: Handler<string> = Effect.filterOrElse(
  header("x-session-id"),
  (id): id is string => Boolean(id),
  () => reject(400, "X-Session-ID header is required")
)

/** Digests have one length, so the comparison's time says nothing about the key. */
const digest = (text: string): Buffer => createHash("sha256").update(text).digest()

export const checkKey = (key: Redacted.Redacted): Handler<void> =>
  Effect.flatMap(header("x-api-key"), (given = "") =>
    timingSafeEqual(digest(given), digest(Redacted.value(key))) ? Effect.void : reject(401, "Missing or wrong API key")
  )

const HeaderSecrets = Schema.fromJsonString(Schema.Record(Schema.String, Schema.Struct({ value: Schema.String })))
const BodySecrets = Schema.Record(Schema.String, Schema.String)

/** From the `X-Secrets` header and from the body's `field`, since clients differ in which they send. */
export const secrets = Effect.fnUntraced(function* (
  field: Json.JsonObject | null | undefined
): Effect.fn.Return<Definition.Secrets, Rejection, HttpServerRequest.HttpServerRequest> {
  const encoded = yield* header("x-secrets")
  const [inHeader, inBody] = yield* Effect.all([
    Schema.decodeEffect(HeaderSecrets)(encoded ? Buffer.from(encoded, "base64").toString() : "{}"),
    Schema.decodeUnknownEffect(BodySecrets)(Object.fromEntries(field ?? []))
  ]).pipe(Effect.catch(() => reject(400, "The secrets are malformed")))
  return Record.map({ ...inBody, ...Record.map(inHeader, ({ value }) => value) }, (value) => Redacted.make(value))
})
