/** Keeps listing the cluster's workers, attends to each, and says what a driver without any is waiting for. */
import { ClusterError } from "@effect-grpo/core"
import { Array, Clock, Deferred, Effect, FiberMap, Option, type Scope } from "effect"
import { RunnerStorage, type Sharding } from "effect/cluster"
import { listingInterval } from "../runners.ts"
import { Worker } from "../wire/protocol.ts"
import { attend, type Crew, type Standing } from "./attend.ts"
import type { Link } from "./link.ts"

interface Entry {
  readonly address: string
  standing?: Standing
  link?: Link
}

const reminderMilliseconds = 60_000

const describe = (entries: ReadonlyArray<Entry>, database: string): string => {
  const counts = Object.entries(Array.groupBy(entries, ({ standing }) => standing ?? "not answering"))
  return counts.length === 0
    ? `Waiting for a worker. Start one with: effect-grpo worker --cluster ${database}`
    : `Waiting for a worker: ${counts.map(([standing, { length }]) => `${length} ${length === 1 ? "is" : "are"} ${standing}`).join(", ")}.`
}

const tokenRefused = (addresses: ReadonlyArray<string>): ClusterError =>
  new ClusterError({
    reason: "Unauthorized",
    message: `The cluster's token was refused by ${addresses.join(", ")}, and there is no other worker.`,
    remedy: "Restart the workers with this database, so that they read its token again."
  })

/** The result fails if there is no point in waiting. Workers are dismissed when the scope closes. */
export const keepRoster = Effect.fnUntraced(function* (
  crew: Crew,
  database: string
): Effect.fn.Return<
  Deferred.Deferred<never, ClusterError>,
  never,
  RunnerStorage.RunnerStorage | Sharding.Sharding | Scope.Scope
> {
  const storage = yield* RunnerStorage.RunnerStorage
  const clientOf = yield* Worker.client
  const hopeless = yield* Deferred.make<never, ClusterError>()
  const entries = new Map<string, Entry>()
  yield* Effect.addFinalizer(() =>
    Effect.forEach(entries.values(), ({ link }) => link?.dismiss(null) ?? Effect.void, { concurrency: "unbounded" })
  )
  const fibers = yield* FiberMap.make<string>()
  let isDatabaseDown = false
  let said = { text: "", at: 0 }

  const welcome = (id: string, address: string): Effect.Effect<unknown> => {
    const entry: Entry = { address }
    entries.set(id, entry)
    const report = Effect.fnUntraced(function* (standing: Standing, warning?: string) {
      if (entry.standing === standing) return
      entry.standing = standing
      if (warning) yield* Effect.logWarning(warning)
      else if (standing === "ready")
        yield* Effect.logInfo(`The worker at ${address} is ready; ${crew.pool.size} in all.`)
    })
    return FiberMap.run(
      fibers,
      id,
      attend(crew, { address, client: clientOf(id), report }, (link) => (entry.link = link))
    )
  }

  const list = Effect.gen(function* () {
    const runners = yield* Effect.option(Effect.timeout(storage.getRunners, crew.lease))
    if (Option.isNone(runners) && !isDatabaseDown) {
      yield* Effect.logWarning(`The cluster's database ${database} does not answer. The run goes on when it is back.`)
    }
    isDatabaseDown = Option.isNone(runners)
    if (Option.isNone(runners)) return
    const listed = new Map(
      runners.value.map(([{ address, groups }]) => [groups[0]!, `${address.host}:${address.port}`])
    )
    for (const [id, address] of listed) if (!entries.has(id)) yield* welcome(id, address)
    const gone = [...entries].filter(([id]) => !listed.has(id))
    for (const [id, { address, standing }] of gone) {
      entries.delete(id)
      if (standing === "ready") yield* Effect.logWarning(`The worker at ${address} has left.`)
    }
    yield* Effect.forEach(gone, ([id]) => FiberMap.remove(fibers, id), { concurrency: "unbounded" })
  })

  const sayIfWaiting = Effect.gen(function* () {
    const all = [...entries.values()]
    if (crew.pool.size > 0) said = { text: "", at: 0 }
    if (crew.pool.size > 0 || isDatabaseDown) return
    const refusing = all.filter(({ standing }) => standing === "refusing the token")
    if (
      refusing.length > 0 &&
      all.every(({ standing }) => standing === "refusing the token" || standing === "turned away")
    ) {
      yield* Deferred.fail(hopeless, tokenRefused(refusing.map(({ address }) => address)))
    }
    const now = { text: describe(all, database), at: yield* Clock.currentTimeMillis }
    // One that has only just been listed has had no time to answer.
    if (all.some(({ standing }) => standing === undefined) && said.text === "") return
    if (now.text === said.text && now.at - said.at < reminderMilliseconds) return
    said = now
    yield* Effect.logInfo(now.text)
  })

  yield* Effect.all([list, sayIfWaiting, Effect.sleep(listingInterval(crew.lease))]).pipe(
    Effect.forever,
    Effect.forkScoped
  )
  return hopeless
})
