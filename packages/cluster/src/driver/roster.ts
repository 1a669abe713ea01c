/** Keeps listing the cluster's workers, attends to each, and says what a driver without any is waiting for. */
import type { ClusterError } from "@effect-grpo/core"
import { Clock, Deferred, Effect, FiberMap, Option, type Scope } from "effect"
import { RunnerStorage, type Sharding } from "effect/cluster"
import { listingInterval } from "../runners.ts"
import { Worker } from "../wire/protocol.ts"
import { attend, type Crew, type Standing } from "./attend.ts"
import type { Link } from "./link.ts"
import { describeWait, type Known, reasonToStop } from "./outlook.ts"

interface Entry extends Known {
  link?: Link
}

const reminderMilliseconds = 60_000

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
      if (standing === "ready") entry.rejection = undefined
      if (standing === "turned away")
        entry.rejection = { reason: warning!, since: entry.rejection?.since ?? (yield* Clock.currentTimeMillis) }
      // No worker answers while the database does not.
      if (standing === "not answering" && isDatabaseDown) return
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
    const now = { text: describeWait(all, database), at: yield* Clock.currentTimeMillis }
    const error = reasonToStop(all, now.at)
    if (error) return yield* Effect.asVoid(Deferred.fail(hopeless, error))
    // One that has only just been listed has had no time to answer.
    if (all.some(({ standing }) => standing === undefined) && said.text === "") return
    if (now.text === said.text && now.at - said.at < reminderMilliseconds) return
    said = now
    yield* Effect.logInfo(now.text)
  })

  yield* Effect.all([list, sayIfWaiting, Effect.sleep(listingInterval)]).pipe(Effect.forever, Effect.forkScoped)
  return hopeless
})
