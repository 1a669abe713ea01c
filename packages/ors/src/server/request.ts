/** What a request carries: its body, its session, its key and its secrets. */
import { type Definition, Json } from "@effect-grpo/core"
import { bodyText, isKey } from "@effect-grpo/core/httpServer"
import { Data, Effect, Record, Redacted, Schema } from "effect"
import { HttpServerRequest } from "effect/http"
import { defaultRequestBytes } from "../client/settings.ts"

/** A request that is answered with an error status. */
export class Rejection extends Data.TaggedError("Rejection")<{ readonly status: number; readonly detail: string }> {}

export type Handler<A> = Effect.Effect<A, Rejection, HttpServerRequest.HttpServerRequest>

export const reject = (status: number, detail: string): Effect.Effect<never, Rejection> =>
  Effect.fail(new Rejection({ status, detail }))

const header = (name: string): Handler<string | undefined> =>
  HttpServerRequest.HttpServerRequest.useSync(({ headers }) => headers[name])

const requestText = bodyText(defaultRequestBytes, (status, detail) => new Rejection({ status, detail }))

/** Neither parser's message quotes the input, which may hold a secret. */
export const body = <A>(schema: Schema.ConstraintDecoder<A>): Handler<A> =>
  Effect.flatMap(requestText, (text) =>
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

export const checkKey = (key: Redacted.Redacted): Handler<void> =>
  Effect.flatMap(header("x-api-key"), (given = "") =>
    isKey(key, given) ? Effect.void : reject(401, "Missing or wrong API key")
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
