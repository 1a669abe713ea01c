/** The cluster's PostgreSQL. It holds who is there and the token, and nothing of a run. */
import { ClusterError, InputError } from "@effect-grpo/core"
import { makeScrub, quote, variable } from "@effect-grpo/core/internal"
import { Context, Effect, Layer, Predicate, Redacted, type Scope } from "effect"
import { SqlRunnerStorage } from "effect/cluster"
import { SqlClient, type SqlError } from "effect/sql"
import { randomBytes } from "node:crypto"

export interface Database {
  readonly sql: SqlClient.SqlClient
  /** The URL without its password. */
  readonly name: string
  readonly token: Redacted.Redacted
}

/** Of every table, so that the database can hold another Effect Cluster too. */
export const prefix = "effect_grpo"

const migrationLock = 0x6772706f

/** No message quotes it: a mistyped URL can still hold a password. */
const parseUrl = (url: Redacted.Redacted): Effect.Effect<URL, InputError> => {
  const parsed = Redacted.isRedacted(url) ? URL.parse(Redacted.value(url)) : null
  // An unescaped /, ? or # in a password ends the host early, and leaves the rest of the password behind it.
  return parsed !== null &&
    /^postgres(ql)?:$/.test(parsed.protocol) &&
    !/@/.test(parsed.pathname + parsed.hash) &&
    !/^[^=]*@/.test(parsed.search)
    ? Effect.succeed(parsed)
    : Effect.fail(
        new InputError({
          message: "The cluster's address is not a PostgreSQL URL.",
          remedy: "Write it like postgres://USER:PASSWORD@HOST:5432/DATABASE, with the password percent-encoded."
        })
      )
}

const loadClient = Effect.tryPromise({
  try: () => import("@effect/sql-pg/PgClient"),
  catch: () =>
    new ClusterError({
      reason: "NotInstalled",
      message: "A cluster needs the package @effect/sql-pg, which cannot be loaded.",
      remedy: "Install it beside effect-grpo, in the same version as effect."
    })
})

const rootMessage = (error: unknown): string => {
  const inner = Predicate.hasProperty(error, "cause") && error.cause ? rootMessage(error.cause) : ""
  return inner || (Predicate.hasProperty(error, "message") ? String(error.message) : "")
}

/** Processes that start together would otherwise race to create the same tables. */
const migrate = Effect.gen(function* () {
  const sql = yield* SqlClient.SqlClient
  const connection = yield* sql.reserve
  yield* Effect.acquireRelease(connection.executeRaw(`SELECT pg_advisory_lock(${migrationLock})`, []), () =>
    Effect.ignore(connection.executeRaw(`SELECT pg_advisory_unlock(${migrationLock})`, []))
  )
  yield* sql`CREATE TABLE IF NOT EXISTS effect_grpo_settings (name TEXT PRIMARY KEY, value TEXT NOT NULL)`
  const token = randomBytes(32).toString("base64url")
  yield* sql`INSERT INTO effect_grpo_settings VALUES ('token', ${token}) ON CONFLICT DO NOTHING`
  yield* Layer.build(SqlRunnerStorage.layerMigrations({ prefix }))
}).pipe(Effect.scoped)

export const connect = Effect.fnUntraced(function* (
  url: Redacted.Redacted
): Effect.fn.Return<Database, ClusterError | InputError, Scope.Scope> {
  const { host, password: inUrl, pathname, searchParams, username } = yield* parseUrl(url)
  const name = `postgres://${username && `${username}@`}${host}${pathname}`
  const inQuery = searchParams.get("password")
  const fallback = inUrl || inQuery ? undefined : yield* variable("PGPASSWORD")
  const scrub = makeScrub([Redacted.value(url), inQuery ?? "", fallback ?? ""])
  const unusable = (error: unknown): ClusterError =>
    new ClusterError({
      reason: "Database",
      message: `The cluster's database ${name} cannot be used: ${quote(scrub(rootMessage(error)))}`,
      remedy: "Check that PostgreSQL runs there, that the login is right, and that the user may create tables."
    })
  const guarded = <A, R>(effect: Effect.Effect<A, SqlError.SqlError, R>): Effect.Effect<A, ClusterError, R> =>
    effect.pipe(
      Effect.mapError(unusable),
      Effect.catchDefect((defect) => Effect.fail(unusable(defect))),
      Effect.withTracerEnabled(false)
    )

  const client = (yield* loadClient).layer({
    url,
    password: fallback === undefined ? undefined : Redacted.make(fallback),
    applicationName: "effect-grpo",
    connectTimeout: "10 seconds",
    maxConnections: 3
  })
  const sql = Context.get(yield* guarded(Layer.build(client)), SqlClient.SqlClient)
  yield* guarded(Effect.provideService(migrate, SqlClient.SqlClient, sql))

  const [token] = yield* guarded(sql<{ value: string }>`SELECT value FROM effect_grpo_settings WHERE name = 'token'`)
  return { sql, name, token: Redacted.make(token!.value) }
})
