import type { EnvironmentError, InputError, Json } from "@effect-grpo/core"
import { proxyEnv, Redaction, type TaskAddress } from "@effect-grpo/core/internal"
import * as NodeHttpClient from "@effect/platform-node/NodeHttpClient"
import { Context, Effect, Exit, identity, Layer, type Schema, Scope } from "effect"
import { HttpClient } from "effect/http"
import { Aliases } from "./client/Aliases.ts"
import { Connection, envPath, type Request } from "./client/connection.ts"
import { scrubFor } from "./client/credentials.ts"
import { type Fault, orError } from "./client/Fault.ts"
import { acquireId, type ServerTraits } from "./client/lifecycle.ts"
import * as Replies from "./client/replies.ts"
import { retry } from "./client/retry.ts"
import { openSession, type Session } from "./client/session.ts"
import { type ClientOptions, resolveSettings } from "./client/settings.ts"
import { Endpoint } from "./Endpoint.ts"

type Answer<A> = Effect.Effect<A, EnvironmentError>

/** The Open Reward Standard's wire protocol. */
export class OrsClient extends Context.Service<
  OrsClient,
  {
    /** The server's environments; the first is its default. Undefined on the hosted platform, which lists none. */
    readonly environments: Answer<ReadonlyArray<string> | undefined>
    readonly splits: (envName: string) => Answer<ReadonlyArray<string>>
    /** The tools that every task shares. A task's own are listed by its session. */
    readonly tools: (envName: string) => Answer<Replies.Toolset>
    readonly numTasks: (envName: string, split: string) => Answer<number>
    /** The whole split. A server may refuse to list it. */
    readonly tasks: (envName: string, split: string) => Answer<ReadonlyArray<Json.JsonObject>>
    readonly task: (task: TaskAddress) => Answer<Json.JsonObject>
    /** A session that is pinged while the scope is open, and deleted when it closes. */
    readonly openSession: (task: TaskAddress) => Effect.Effect<Session, EnvironmentError, Scope.Scope>
  }
>()("effect-grpo/OrsClient") {
  static readonly layer = (options: ClientOptions = {}): Layer.Layer<OrsClient, InputError, Endpoint> =>
    Layer.effect(OrsClient, make(options)).pipe(Layer.provide(layerHttp))
}

/**
 * `node:http`, because `fetch` gives up on any answer that takes five minutes, as a set-up can. Idle sockets are
 * dropped well before a server would drop them: a call written to a closing socket cannot be sent again.
 */
const layerHttp = Layer.provide(
  NodeHttpClient.layerNodeHttpNoAgent,
  Layer.effect(
    NodeHttpClient.HttpAgent,
    Effect.gen(function* () {
      const proxies = yield* proxyEnv
      const pooled = yield* NodeHttpClient.makeAgent({ keepAlive: true, timeout: 2000, proxyEnv: proxies })
      if (!proxies?.HTTPS_PROXY) return pooled
      // Node would also give a proxy only the idle time to open its tunnel, so tunnels are not pooled.
      return { http: pooled.http, https: (yield* NodeHttpClient.makeAgent({ proxyEnv: proxies })).https }
    })
  )
)

/** A mistyped address should fail within a second. */
const attemptsToConnect = 4

const make = Effect.fnUntraced(function* (
  options: ClientOptions
): Effect.fn.Return<OrsClient["Service"], InputError, Endpoint | HttpClient.HttpClient> {
  const settings = yield* resolveSettings(options)
  const { deadlines, retries } = settings
  const endpoint = yield* Endpoint
  const http = yield* HttpClient.HttpClient
  const redact = yield* Redaction
  const traits = new Map<string, ServerTraits>()
  const aliases = new Aliases()

  const connect = (task?: TaskAddress): Effect.Effect<Connection, EnvironmentError, Scope.Scope> =>
    Effect.map(
      endpoint.lease(task),
      (lease) => new Connection(http, lease, settings, redact ? scrubFor(lease) : identity, aliases)
    )

  /** Each attempt has its own lease, which may be another server's, and which is told how the attempt ended. */
  const askOnce = <A>(
    request: Request,
    schema: Schema.ConstraintDecoder<A>,
    timeLeft: number
  ): Effect.Effect<A, Fault> =>
    Effect.acquireUseRelease(
      Scope.make(),
      (scope) =>
        Effect.gen(function* () {
          const connection = yield* Effect.mapError(connect(), (error): Fault => ({ error }))
          // The platform answers nothing outside a session.
          const headers = endpoint.hosted ? yield* acquireId(connection, false) : undefined
          // A server that is starting is waited for as a set-up is, and in the same session.
          const send = (): Effect.Effect<A, Fault> => connection.json({ ...request, headers }, schema, timeLeft)
          return yield* retry(retries, deadlines.setup, send, ({ starting }) => starting === true)
        }).pipe(Scope.provide(scope)),
      (scope, exit) =>
        Scope.close(
          scope,
          Exit.mapError(exit, ({ error }) => error)
        )
    )
  const ask = <A>(request: Request, schema: Schema.ConstraintDecoder<A>): Answer<A> =>
    orError(retry(retries, deadlines.request, (timeLeft) => askOnce(request, schema, timeLeft)))
  const get = (envName: string, route: string): Request => ({ method: "GET", path: envPath(envName, route) })
  const post = (envName: string, route: string, body: Request["body"]): Request => ({
    method: "POST",
    path: envPath(envName, route),
    body
  })

  const firstContact = retry(
    retries,
    deadlines.contact,
    (timeLeft) => askOnce(get("", "list_environments"), Replies.Environments, timeLeft),
    ({ status, untouched }, attempts) => status !== undefined || !untouched || attempts < attemptsToConnect
  )

  return {
    environments: endpoint.hosted ? Effect.undefined : orError(firstContact),
    splits: (envName) => Effect.map(ask(get(envName, "splits"), Replies.Splits), (all) => all.map(({ name }) => name)),
    tools: (envName) => Effect.map(ask(get(envName, "tools"), Replies.Tools), Replies.toToolset),
    numTasks: (envName, split) =>
      Effect.map(ask(post(envName, "num_tasks", { split }), Replies.NumTasks), (reply) => reply.num_tasks),
    tasks: (envName, split) => Effect.map(ask(post(envName, "tasks", { split }), Replies.Tasks), ({ tasks }) => tasks),
    task: ({ envName, index, split }) =>
      Effect.map(ask(post(envName, "task", { split, index }), Replies.Task), ({ task }) => task),
    openSession: (task) =>
      Effect.flatMap(connect(task), (connection) => {
        const { url } = connection.lease
        if (!traits.has(url)) traits.set(url, {})
        return openSession(connection, traits.get(url)!, task)
      })
  }
})
