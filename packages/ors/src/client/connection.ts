/** Single requests to one server. Nothing is sent twice, and no error keeps a request, a response or a cause. */
import { EnvironmentError, Json } from "@effect-grpo/core"
import { Duration, Effect, Option, Predicate, Result, Schema } from "effect"
import { HttpClient, type HttpClientError, HttpClientRequest, type HttpClientResponse } from "effect/http"
import type { Lease } from "../Endpoint.ts"
import { readReply, type Reply } from "../sse.ts"
import { Refusal, toDetail } from "./replies.ts"
import { keyHeader, quote } from "./secrets.ts"

export interface Request {
  readonly method: "GET" | "POST"
  readonly path: string
  readonly headers?: Readonly<Record<string, string>>
  readonly body?: Readonly<Record<string, unknown>> | undefined
}

export const envPath = (envName: string, route: string): string => `/${encodeURIComponent(envName)}/${route}`

const parse = <A>(schema: Schema.ConstraintDecoder<A>, text: string): Option.Option<A> =>
  Option.flatMap(Result.getSuccess(Json.parse(text)), (json) => Schema.decodeOption(schema)(json))

const byStatus = (status: number): Pick<EnvironmentError, "reason" | "remedy"> => {
  if (status === 401 || status === 403) return { reason: "Refused", remedy: "Check the API key." }
  if (status < 400) return { reason: "NotFound", remedy: "Redirects are not followed: give the server's final URL." }
  if (status === 404 || status === 410) {
    return { reason: "NotFound", remedy: "Check that the URL is an ORS server's, and that it has not restarted." }
  }
  if (status === 429 || status === 503) {
    return { reason: "Refused", remedy: "The server is busy: try again later, or play fewer episodes at once." }
  }
  return { reason: status === 500 ? "Setup" : "Refused", remedy: "Read the environment server's log." }
}

export class Connection {
  readonly lease: Lease
  private readonly http: HttpClient.HttpClient

  constructor(http: HttpClient.HttpClient, lease: Lease) {
    this.http = http
    this.lease = lease
  }

  /** Sends a request, and gives the text of its answer. */
  send(request: Request, deadline: Duration.Input): Effect.Effect<string, EnvironmentError> {
    return this.exchange(request, (response) => response.text).pipe(this.within(request, deadline))
  }

  /** Sends a request that is answered with JSON. */
  json<A>(
    request: Request,
    schema: Schema.ConstraintDecoder<A>,
    deadline: Duration.Input
  ): Effect.Effect<A, EnvironmentError> {
    return Effect.flatMap(this.send(request, deadline), (text) => this.decode(request, schema, text))
  }

  /** Sends a request that is answered with events. A plain answer counts as the data of `end`. */
  events(request: Request): Effect.Effect<Reply, EnvironmentError> {
    return this.exchange(request, (response) =>
      response.headers["content-type"]?.startsWith("text/event-stream") === true
        ? readReply(response.stream)
        : Effect.map(response.text, (data): Reply => ({ taskId: undefined, ending: "end", data }))
    ).pipe(
      Effect.filterOrFail(
        (reply) => reply.ending !== "cut",
        () => this.unreachable(request, "the answer was cut short")
      )
    )
  }

  decode<A>(request: Request, schema: Schema.ConstraintDecoder<A>, text: string): Effect.Effect<A, EnvironmentError> {
    return Effect.fromOption(
      parse(schema, text),
      () =>
        new EnvironmentError({
          reason: "Protocol",
          message: `${this.name(request)} gave an answer that is not ORS: ${quote(this.lease, text)}`,
          remedy: "Check that the URL is an ORS server's."
        })
    )
  }

  within(
    request: Request,
    deadline: Duration.Input
  ): <A>(effect: Effect.Effect<A, EnvironmentError>) => Effect.Effect<A, EnvironmentError> {
    const late = (): Effect.Effect<never, EnvironmentError> =>
      Effect.fail(this.unreachable(request, `no answer within ${Duration.format(Duration.fromInputUnsafe(deadline))}`))
    return (effect) => Effect.timeoutOrElse(effect, { duration: deadline, orElse: late })
  }

  private exchange<A>(
    request: Request,
    read: (response: HttpClientResponse.HttpClientResponse) => Effect.Effect<A, HttpClientError.HttpClientError>
  ): Effect.Effect<A, EnvironmentError> {
    const { body, headers, method, path } = request
    const bare = HttpClientRequest.make(method)(this.lease.url + path, {
      headers: { ...keyHeader(this.lease), ...headers }
    })
    return this.http
      .execute(body ? HttpClientRequest.bodyText(bare, Json.stringify(body), "application/json") : bare)
      .pipe(
        Effect.flatMap((response): Effect.Effect<A, EnvironmentError | HttpClientError.HttpClientError> =>
          response.status < 300
            ? read(response)
            : Effect.flatMap(response.text, (text) => this.refused(request, response.status, text))
        ),
        Effect.catchTag("HttpClientError", ({ reason: { cause } }) =>
          this.unreachable(request, Predicate.hasProperty(cause, "code") ? String(cause.code) : "the connection broke")
        ),
        // The client's own span would record the raw error, and with it the headers.
        Effect.provideService(HttpClient.TracerDisabledWhen, () => true)
      )
  }

  private name({ method, path }: Request): string {
    return `${method} ${this.lease.url}${path}`
  }

  private unreachable(request: Request, why: string): EnvironmentError {
    return new EnvironmentError({
      reason: "Unreachable",
      message: `Could not reach the environment: ${this.name(request)} failed (${why}).`,
      remedy: `Check that an ORS server is running at ${this.lease.url}.`
    })
  }

  private refused(request: Request, status: number, text: string): EnvironmentError {
    const detail = Option.match(parse(Refusal, text), {
      onSome: (refusal) => `: ${quote(this.lease, toDetail(refusal))}`,
      onNone: () => "."
    })
    return new EnvironmentError({ ...byStatus(status), message: `${this.name(request)} answered ${status}${detail}` })
  }
}
