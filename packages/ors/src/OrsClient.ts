import type { EnvironmentError, Json, ToolSpec } from "@effect-grpo/core"
import * as NodeHttpClient from "@effect/platform-node/NodeHttpClient"
import { Context, Effect, Layer, type Schema, type Scope } from "effect"
import { HttpClient } from "effect/http"
import { Connection, envPath, type Request } from "./client/connection.ts"
import * as Replies from "./client/replies.ts"
import { type Deadlines, openSession, type Session } from "./client/session.ts"
import { Endpoint, type TaskAddress } from "./Endpoint.ts"

export type { Deadlines, Session }

type Answer<A> = Effect.Effect<A, EnvironmentError>

/** The Open Reward Standard's wire protocol. */
export class OrsClient extends Context.Service<
  OrsClient,
  {
    /** The server's environments. The first is its default. */
    readonly environments: Answer<ReadonlyArray<string>>
    readonly splits: (envName: string) => Answer<ReadonlyArray<string>>
    /** The tools that every task shares. A task's own are listed by its session. */
    readonly tools: (envName: string) => Answer<ReadonlyArray<ToolSpec>>
    readonly numTasks: (envName: string, split: string) => Answer<number>
    /** The whole split. A server may refuse to list it. */
    readonly tasks: (envName: string, split: string) => Answer<ReadonlyArray<Json.JsonObject>>
    readonly task: (task: TaskAddress) => Answer<Json.JsonObject>
    /** A session that is pinged while the scope is open, and deleted when it closes. */
    readonly openSession: (task: TaskAddress) => Effect.Effect<Session, EnvironmentError, Scope.Scope>
  }
>()("effect-grpo/OrsClient") {
  static readonly layer = (deadlines: Deadlines = {}): Layer.Layer<OrsClient, never, Endpoint> =>
    Layer.effect(OrsClient, make({ ...defaultDeadlines, ...deadlines })).pipe(Layer.provide(layerHttp))
}

const defaultDeadlines: Required<Deadlines> = {
  contact: "10 seconds",
  request: "2 minutes",
  setup: "30 minutes",
  call: "10 minutes"
}

/**
 * `node:http`, because `fetch` gives up on any answer that takes five minutes, as a set-up can. Idle sockets are
 * dropped well before a server would drop them: a call written to a closing socket cannot be sent again.
 */
const layerHttp = NodeHttpClient.layerNodeHttpOptions({ keepAlive: true, timeout: 2000 })

const make = Effect.fnUntraced(function* (
  deadlines: Required<Deadlines>
): Effect.fn.Return<OrsClient["Service"], never, Endpoint | HttpClient.HttpClient> {
  const endpoint = yield* Endpoint
  const http = yield* HttpClient.HttpClient
  const connect = (task?: TaskAddress): Effect.Effect<Connection, EnvironmentError, Scope.Scope> =>
    Effect.map(endpoint.lease(task), (lease) => new Connection(http, lease))

  const ask = <A>(request: Request, schema: Schema.ConstraintDecoder<A>, deadline = deadlines.request): Answer<A> =>
    Effect.scoped(Effect.flatMap(connect(), (connection) => connection.json(request, schema, deadline)))
  const get = (envName: string, route: string): Request => ({ method: "GET", path: envPath(envName, route) })
  const post = (envName: string, route: string, body: Request["body"]): Request => ({
    method: "POST",
    path: envPath(envName, route),
    body
  })

  return {
    environments: ask({ method: "GET", path: "/list_environments" }, Replies.Environments, deadlines.contact),
    splits: (envName) => Effect.map(ask(get(envName, "splits"), Replies.Splits), (all) => all.map(({ name }) => name)),
    tools: (envName) => Effect.map(ask(get(envName, "tools"), Replies.Tools), Replies.toSpecs),
    numTasks: (envName, split) =>
      Effect.map(ask(post(envName, "num_tasks", { split }), Replies.NumTasks), (reply) => reply.num_tasks),
    tasks: (envName, split) => Effect.map(ask(post(envName, "tasks", { split }), Replies.Tasks), ({ tasks }) => tasks),
    task: ({ envName, index, split }) =>
      Effect.map(ask(post(envName, "task", { split, index }), Replies.Task), ({ task }) => task),
    openSession: (task) => Effect.flatMap(connect(task), (connection) => openSession(connection, task, deadlines))
  }
})
