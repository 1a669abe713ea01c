/** A process that plays groups for whichever driver claims it. */
import { type ClusterError, type Groups, InputError, type Learner, type LearnerInfo } from "@effect-grpo/core"
import { count } from "@effect-grpo/core/internal"
import { Context, Effect, Layer, Option, type Redacted, Scope } from "effect"
import { ShardingConfig } from "effect/cluster"
import { randomUUID } from "node:crypto"
import { connect } from "./database.ts"
import { layerWorker } from "./runners.ts"
import { release, Worker } from "./wire/protocol.ts"
import { makeDriverLease, type DriverLease } from "./worker/DriverLease.ts"

/** What a driver says about its run. It holds no secret. */
export interface Run extends Pick<LearnerInfo, "model" | "quantize" | "revision"> {
  readonly lora: Omit<LearnerInfo["lora"], "from">
  /** The `settings` of the driver's Layer. */
  readonly settings: Readonly<Record<string, unknown>>
}

/** Where a worker joins and listens, and what it plays with. */
export interface Options<E = never, R = never> {
  /** The cluster's PostgreSQL. Without a password in it, that of `PGPASSWORD` is used. */
  readonly url: Redacted.Redacted
  /** Built for each run, and released when it ends. The adapter comes from the driver. */
  readonly layer: (run: Run) => Layer.Layer<Groups | Learner, E, R>
  /** The address to listen on. Default: 127.0.0.1. */
  readonly host?: string | undefined
  /** Default: a free port. */
  readonly port?: number | undefined
  /** The name or address by which a driver reaches this worker. Default: `host`. */
  readonly advertise?: string | undefined
  /** How many groups it takes at a time. Default: 1. */
  readonly groupsAtOnce?: number | undefined
}

const handlers = ({ jobsOf, claim, dismiss, renew }: DriverLease, identity: string) =>
  Worker.toLayer(
    Worker.of({
      Claim: ({ payload }) => Effect.map(claim(payload.ticket, payload.lease), (granted) => ({ granted, release })),
      Renew: ({ payload }) => renew(payload.ticket),
      Identify: () => Effect.succeed(identity),
      Dismiss: ({ payload }) => dismiss(payload.ticket, payload.reason),
      Send: ({ payload }) => Effect.flatMap(jobsOf(payload.ticket), (table) => table.receive(payload.job, payload)),
      Await: ({ payload }) => Effect.flatMap(jobsOf(payload.ticket), (table) => table.await(payload.job)),
      Fetch: ({ payload }) =>
        Effect.flatMap(jobsOf(payload.ticket), (table) => table.fetch(payload.job, payload.index)),
      Drop: ({ payload }) => Effect.ignore(Effect.flatMap(jobsOf(payload.ticket), (table) => table.drop(payload.job)))
    }),
    { concurrency: "unbounded", disableFatalDefects: true }
  )

const addressOf = ({
  advertise,
  host,
  port = 0
}: Options<unknown, unknown>): Effect.Effect<{ host: string; port: number; advertise: string }, InputError> => {
  // Node reads an empty host as every interface.
  const own = { host: host || "127.0.0.1", port, advertise: advertise || host || "127.0.0.1" }
  const refuse = (message: string, remedy: string): Effect.Effect<never, InputError> =>
    Effect.fail(new InputError({ message, remedy }))
  if (!Number.isInteger(port) || port < 0 || port > 65535)
    return refuse(`The port is ${port}.`, "Give a whole number from 0 to 65535.")
  return /^[0.:]+$/.test(own.advertise)
    ? refuse(
        `No driver can connect to ${own.advertise}.`,
        "Listen on one address, or name one with advertise (--advertise)."
      )
    : Effect.succeed(own)
}

/** Joins the cluster, and serves one run after another until it is interrupted. */
export const run = Effect.fnUntraced(function* <E = never, R = never>(
  options: Options<E, R>
): Effect.fn.Return<never, ClusterError | InputError, R | Scope.Scope> {
  const address = yield* addressOf(options)
  const groupsAtOnce = yield* count("groupsAtOnce", options.groupsAtOnce ?? 1)
  const services = Layer.succeedContext(Context.omit(Scope.Scope)(yield* Effect.context<R>()) as Context.Context<R>)
  const database = yield* connect(options.url)
  const driverLease = yield* makeDriverLease({
    groupsAtOnce,
    layer: (run) => Layer.provide(options.layer(run), services)
  })
  const runner = yield* Layer.build(
    Layer.provideMerge(handlers(driverLease, randomUUID()), layerWorker(database, address))
  )
  const { host, port } = Option.getOrThrow(Context.get(runner, ShardingConfig.ShardingConfig).runnerAddress)
  yield* Effect.logInfo(`Joined ${database.name} as ${host}:${port}.`)
  return yield* Effect.never
}, Effect.scoped)
