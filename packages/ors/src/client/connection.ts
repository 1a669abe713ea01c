/** Single attempts at requests to one server. Whatever comes back is bounded in size, and scrubbed of credentials. */
import { Json } from "@effect-grpo/core"
import { type Lease, parseRetryAfter, quote, type Scrub } from "@effect-grpo/core/internal"
import { Clock, Effect, Option, Predicate, Result, Schema, Stream } from "effect"
import { HttpClient, HttpClientRequest, type HttpClientResponse } from "effect/http"
import { readReply, type Reply } from "../sse.ts"
import type { Aliases } from "./Aliases.ts"
import { authHeaders, scrubDeep } from "./credentials.ts"
import * as Faults from "./Fault.ts"
import type { Fault, Target } from "./Fault.ts"
import { Refusal, toDetail } from "./replies.ts"
import type { Settings } from "./settings.ts"

export interface Request {
  readonly method: "GET" | "POST"
  readonly path: string
  readonly headers?: Readonly<Record<string, string>> | undefined
  readonly body?: Readonly<Record<string, unknown>> | undefined
}

type Response = HttpClientResponse.HttpClientResponse

export const envPath = (envName: string, route: string): string =>
  envName === "" ? `/${route}` : `/${encodeURIComponent(envName)}/${route}`

const listsTools = ({ path }: Request): boolean => /\/(?:task_)?tools$/.test(path)

const mostRedirects = 4
const longestRefusal = 2 ** 20

const codeOf = (error: unknown): string => {
  const cause =
    Predicate.hasProperty(error, "reason") && Predicate.hasProperty(error.reason, "cause") && error.reason.cause
  return Predicate.hasProperty(cause, "code") ? String(cause.code) : "the connection broke"
}

export class Connection {
  readonly lease: Lease
  readonly settings: Settings
  readonly scrub: Scrub
  readonly aliases: Aliases
  readonly #http: HttpClient.HttpClient

  constructor(http: HttpClient.HttpClient, lease: Lease, settings: Settings, scrub: Scrub, aliases: Aliases) {
    this.#http = http
    this.lease = lease
    this.settings = settings
    this.scrub = scrub
    this.aliases = aliases
  }

  /** For a request whose answer says nothing. */
  send(request: Request, timeLeft: number): Effect.Effect<void, Fault> {
    return Effect.flatMap(this.#exchange(request), (response) => Stream.runDrain(this.#body(request, response))).pipe(
      this.within(request, timeLeft)
    )
  }

  json<A>(request: Request, schema: Schema.ConstraintDecoder<A>, timeLeft: number): Effect.Effect<A, Fault> {
    return this.#exchange(request).pipe(
      Effect.flatMap((response) => this.#text(request, response)),
      this.within(request, timeLeft),
      Effect.flatMap((text) => this.decode(request, schema, text))
    )
  }

  /**
   * For a request that is answered with events; a plain answer counts as the data of `end`. The reply is not scrubbed.
   * `heard` is called whenever something arrives.
   */
  events(request: Request, heard?: (taskId: string | undefined) => void): Effect.Effect<Reply, Fault> {
    return this.#exchange(request).pipe(
      Effect.flatMap((response) =>
        response.headers["content-type"]?.startsWith("text/event-stream") === true
          ? readReply(this.#body(request, response), heard)
          : Effect.map(this.#text(request, response), (data): Reply => ({ taskId: undefined, ending: "end", data }))
      ),
      Effect.filterOrFail(
        (reply) => reply.ending !== "cut",
        () => Faults.broken(this.target(request), "the answer was cut short")
      )
    )
  }

  decode<A>(request: Request, schema: Schema.ConstraintDecoder<A>, text: string): Effect.Effect<A, Fault> {
    const json = Json.parse(text)
    if (Result.isFailure(json) && json.failure.message.includes("levels of nesting")) {
      return Effect.fail(Faults.tooLarge(this.target(request), `nested more than ${Json.maxDepth} levels deep`))
    }
    const named = listsTools(request) ? Result.map(json, (list) => this.aliases.rename(list, this.scrub)) : json
    return Option.match(Option.flatMap(Result.getSuccess(named), Schema.decodeOption(schema)), {
      onSome: (reply) => Effect.succeed(scrubDeep(this.scrub, reply)),
      onNone: () => Effect.fail(this.notOrs(request, text))
    })
  }

  notOrs(request: Request, text: string): Fault {
    return Faults.notOrs(this.target(request), quote(this.scrub(text)))
  }

  within(request: Request, timeLeft: number): <A>(effect: Effect.Effect<A, Fault>) => Effect.Effect<A, Fault> {
    const orElse = (): Effect.Effect<never, Fault> => Effect.fail(Faults.late(this.target(request), timeLeft))
    return (effect) => Effect.timeoutOrElse(effect, { duration: timeLeft, orElse })
  }

  target({ method, path }: Request): Target {
    return { name: this.scrub(`${method} ${this.lease.url}${path}`), server: this.scrub(this.lease.url) }
  }

  /** Credentials go with every request, so a redirect is followed only within the server's own origin. */
  #exchange(request: Request, url = this.lease.url + request.path, redirects = 0): Effect.Effect<Response, Fault> {
    const { deployment, isGone } = this.lease
    if (isGone?.()) return Effect.fail({ error: Faults.broken(this.target(request), "the server has ended").error })
    // The platform finds a session that is being deleted by its id alone.
    const routing = deployment === undefined || request.path.startsWith("/delete") ? {} : { "x-deployment": deployment }
    const headers = { ...authHeaders(this.lease), ...routing, ...request.headers }
    const bare = HttpClientRequest.make(request.method)(url, { headers })
    return this.#http
      .execute(request.body ? HttpClientRequest.bodyText(bare, Json.stringify(request.body), "application/json") : bare)
      .pipe(
        // The client's own span would record the raw error, and with it the headers.
        Effect.provideService(HttpClient.TracerDisabledWhen, () => true),
        Effect.mapError((error) => Faults.broken(this.target(request), codeOf(error))),
        Effect.flatMap((response) => {
          const {
            headers: { location },
            status
          } = response
          if (status < 300) return Effect.succeed(response)
          const next = (status === 307 || status === 308) && location !== undefined ? URL.parse(location, url) : null
          return next?.origin === new URL(url).origin && redirects < mostRedirects
            ? Effect.andThen(this.#refusal(request, response), this.#exchange(request, next.href, redirects + 1))
            : Effect.flatMap(this.#refusal(request, response), Effect.fail)
        })
      )
  }

  #body(request: Request, response: Response, limit = this.#limitFor(request)): Stream.Stream<Uint8Array, Fault> {
    const over = (): Fault => Faults.tooLarge(this.target(request), `of more than ${limit} bytes`)
    const declared = Number(response.headers["content-length"] ?? 0)
    let received = 0
    return response.stream.pipe(
      Stream.mapError((error) => Faults.broken(this.target(request), codeOf(error))),
      Stream.tap((bytes) =>
        Math.max(declared, (received += bytes.length)) > limit ? Effect.fail(over()) : Effect.void
      )
    )
  }

  #limitFor(request: Request): number {
    return listsTools(request) ? this.settings.limits.toolList : this.settings.limits.result
  }

  #text(request: Request, response: Response, limit?: number): Effect.Effect<string, Fault> {
    return Effect.map(Stream.runCollect(this.#body(request, response, limit)), (parts) =>
      Buffer.concat(parts).toString()
    )
  }

  /** The status decides, even when its explanation is lost. */
  #refusal(request: Request, response: Response): Effect.Effect<Fault> {
    return Effect.gen({ self: this }, function* () {
      const detail = yield* this.#text(request, response, longestRefusal).pipe(
        Effect.flatMap((text) => this.decode(request, Refusal, text)),
        Effect.map((refusal) => quote(toDetail(refusal))),
        Effect.orElseSucceed(() => undefined)
      )
      const retryAfter = parseRetryAfter(response.headers["retry-after"], yield* Clock.currentTimeMillis)
      const starting = response.status === 503 && response.headers["x-backend-state"] === "starting"
      return Faults.refused(this.target(request), response.status, detail, retryAfter, starting)
    })
  }
}
