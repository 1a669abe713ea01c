/** Effect Cluster as we compose it: each worker is a shard group of one shard, and no message is stored. */
import { ClusterError } from "@effect-grpo/core"
import * as NodeHttpClient from "@effect/platform-node/NodeHttpClient"
import * as NodeHttpServer from "@effect/platform-node/NodeHttpServer"
import { Effect, Layer, LogLevel, Option, Predicate, Redacted, References } from "effect"
import {
  HttpRunner,
  MessageStorage,
  RunnerAddress,
  RunnerHealth,
  type RunnerStorage,
  type Sharding,
  ShardingConfig,
  SqlRunnerStorage
} from "effect/cluster"
import {
  HttpClient,
  HttpClientRequest,
  HttpRouter,
  HttpServer,
  HttpServerRequest,
  HttpServerResponse
} from "effect/http"
import { RpcSerialization } from "effect/rpc"
import { SqlClient } from "effect/sql"
import { sha256 } from "@effect-grpo/core/internal"
import { createServer } from "node:http"
import { type Database, prefix } from "./database.ts"

/** A defect, because Effect Cluster answers every failure of a request by sending it again. */
export class TokenRefused extends Error {}

/** How long a silent worker stays listed, and the least that a driver may take it to be. Drivers differ in their leases. */
const listedMilliseconds = 30_000

const config = (more: Partial<ShardingConfig.ShardingConfig["Service"]>): Layer.Layer<ShardingConfig.ShardingConfig> =>
  ShardingConfig.layer({
    shardsPerGroup: 1,
    // Advisory locks are numbered by a group's index, which is 0 in every worker.
    shardLockDisableAdvisory: true,
    shardLockExpiration: listedMilliseconds,
    // These two set how soon a worker is back after an outage of the database.
    shardLockRefreshInterval: "2 seconds",
    entityMessagePollInterval: "1 second",
    entityTerminationTimeout: 0,
    ...more
  })

const presentingToken = (token: Redacted.Redacted): Layer.Layer<HttpClient.HttpClient> =>
  Layer.effect(
    HttpClient.HttpClient,
    Effect.map(HttpClient.HttpClient, (client) =>
      client.pipe(
        HttpClient.mapRequest(HttpClientRequest.bearerToken(token)),
        HttpClient.tap(({ status }) => (status === 401 ? Effect.die(new TokenRefused()) : Effect.void))
      )
    )
  ).pipe(Layer.provide(NodeHttpClient.layerUndici))

const base = ({ sql, token }: Database) =>
  Layer.mergeAll(
    SqlRunnerStorage.layerStorage({ prefix }),
    MessageStorage.layerNoop,
    RpcSerialization.layerSchemaBinary(),
    presentingToken(token)
  ).pipe(Layer.provide(Layer.succeed(SqlClient.SqlClient, sql)))

/** During an outage Effect Cluster logs a stack trace each second, so it is heard only at the debug level. */
const quiet = Layer.mergeAll(
  Layer.effect(
    References.MinimumLogLevel,
    Effect.map(LogLevel.isEnabled("Debug"), (isDebugging) => (isDebugging ? "Debug" : "None"))
  ),
  Layer.succeed(References.TracerEnabled, false)
)

/** How often a driver lists the workers. */
export const listingInterval = "500 millis"

/** It opens no port. */
export const layerDriver = (
  database: Database,
  lease: number
): Layer.Layer<Sharding.Sharding | RunnerStorage.RunnerStorage> =>
  HttpRunner.layerHttpClientOnly.pipe(
    Layer.provideMerge(base(database)),
    Layer.provide([
      config({ refreshAssignmentsInterval: listingInterval, shardLockExpiration: Math.max(lease, listedMilliseconds) }),
      quiet
    ]),
    Layer.fresh
  )

export interface Listening {
  readonly host: string
  readonly port: number
  /** The host that a driver connects to. */
  readonly advertise: string
}

const cannotListen = ({ host, port }: Listening, cause: unknown): ClusterError =>
  new ClusterError({
    reason: "Listen",
    message: `The worker cannot listen on ${host}, port ${port} (${Predicate.hasProperty(cause, "code") ? String(cause.code) : "unknown error"}).`,
    remedy: "Give an address of this machine, and a free port or none."
  })

/** Digests are compared, so that the time taken says nothing about the token. */
const requiringToken = (token: Redacted.Redacted) => {
  const expected = sha256(`Bearer ${Redacted.value(token)}`)
  return <E, R>(respond: Effect.Effect<HttpServerResponse.HttpServerResponse, E, R>) =>
    Effect.flatMap(HttpServerRequest.HttpServerRequest, ({ headers }) =>
      sha256(headers.authorization ?? "") === expected
        ? respond
        : Effect.succeed(HttpServerResponse.empty({ status: 401 }))
    )
}

export const layerWorker = (
  database: Database,
  listening: Listening
): Layer.Layer<Sharding.Sharding | ShardingConfig.ShardingConfig, ClusterError> => {
  const { advertise, host, port } = listening
  const server = Layer.effect(
    HttpServer.HttpServer,
    NodeHttpServer.make(createServer, { host, port, gracefulShutdownTimeout: "1 second" }).pipe(
      Effect.mapError(({ cause }) => cannotListen(listening, cause))
    )
  )
  const own = Effect.map(HttpServer.HttpServer, ({ address }) => {
    const runner = RunnerAddress.make(advertise, "port" in address ? address.port : port)
    // Effect Cluster knows a runner by its address, and would miss that a restarted one has another group.
    const groups = [sha256(`${runner.host} ${runner.port}`).slice(0, 32)]
    return config({ runnerAddress: Option.some(runner), availableShardGroups: groups, assignedShardGroups: groups })
  })
  const routes = HttpRunner.layerHttpOptions({ path: "/" })
  return HttpRouter.serve(routes, {
    middleware: requiringToken(database.token),
    disableLogger: true,
    disableListenLog: true
  }).pipe(
    Layer.provide([HttpRunner.layerClientProtocolHttpDefault, RunnerHealth.layerNoop]),
    Layer.provide(base(database)),
    Layer.provideMerge(Layer.unwrap(own)),
    Layer.provide(server),
    Layer.provide(quiet),
    Layer.fresh
  )
}
