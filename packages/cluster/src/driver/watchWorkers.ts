/** Keeps listing the cluster's workers, supervises each, and says what a driver without any is waiting for. */
import type { ClusterError } from "@effect-grpo/core"
import { Clock, Deferred, Effect, FiberMap, Option, type Scope } from "effect"
import { RunnerStorage, type Sharding } from "effect/cluster"
import { listingInterval } from "../runners.ts"
import { Worker } from "../wire/protocol.ts"
import { superviseWorker, type DriverContext, type WorkerStatus } from "./supervise.ts"
import type { Link } from "./link.ts"
import { describeWait, type Known, reasonToStop } from "./waiting.ts"

interface Entry extends Known {
  link?: Link
}

const reminderMilliseconds = 60_000

/** The result fails if there is no point in waiting. Workers are dismissed when the scope closes. */
export const watchWorkers = Effect.fnUntraced(function* (
  context: DriverContext,
  database: string
): Effect.fn.Return<
  Deferred.Deferred<never, ClusterError>,
  never,
  RunnerStorage.RunnerStorage | Sharding.Sharding | Scope.Scope
> {
  const storage = yield* RunnerStorage.RunnerStorage
  const clientOf = yield* Worker.client
  const noUsableWorker = yield* Deferred.make<never, ClusterError>()
  const entries = new Map<string, Entry>()
  yield* Effect.addFinalizer(() =>
    Effect.forEach(entries.values(), ({ link }) => link?.dismiss(null) ?? Effect.void, { concurrency: "unbounded" })
  )
  const fibers = yield* FiberMap.make<string>()
  let isDatabaseDown = false
  let said = { text: "", at: 0 }

  const supervise = (id: string, address: string): Effect.Effect<unknown> => {
    const entry: Entry = { address }
    entries.set(id, entry)
    const report = Effect.fnUntraced(function* (status: WorkerStatus, warning?: string) {
      if (entry.status === status) return
      entry.status = status
      if (status === "ready") entry.rejection = undefined
      if (status === "turned away")
        entry.rejection = { reason: warning!, since: entry.rejection?.since ?? (yield* Clock.currentTimeMillis) }
      // No worker answers while the database does not.
      if (status === "not answering" && isDatabaseDown) return
      if (warning) yield* Effect.logWarning(warning)
      else if (status === "ready")
        yield* Effect.logInfo(`The worker at ${address} is ready; ${context.pool.size} in all.`)
    })
    return FiberMap.run(
      fibers,
      id,
      superviseWorker(context, { address, client: clientOf(id), report }, (link) => (entry.link = link))
    )
  }

  const list = Effect.gen(function* () {
    const runners = yield* Effect.option(Effect.timeout(storage.getRunners, context.lease))
    if (Option.isNone(runners) && !isDatabaseDown) {
      yield* Effect.logWarning(`The cluster's database ${database} does not answer. The run goes on when it is back.`)
    }
    isDatabaseDown = Option.isNone(runners)
    if (Option.isNone(runners)) return
    const listed = new Map(
      runners.value.map(([{ address, groups }]) => [groups[0]!, `${address.host}:${address.port}`])
    )
    for (const [id, address] of listed) if (!entries.has(id)) yield* supervise(id, address)
    const gone = [...entries].filter(([id]) => !listed.has(id))
    for (const [id, { address, status }] of gone) {
      entries.delete(id)
      if (status === "ready") yield* Effect.logWarning(`The worker at ${address} has left.`)
    }
    yield* Effect.forEach(gone, ([id]) => FiberMap.remove(fibers, id), { concurrency: "unbounded" })
  })

  const sayIfWaiting = Effect.gen(function* () {
    const all = [...entries.values()]
    if (context.pool.size > 0) said = { text: "", at: 0 }
    if (context.pool.size > 0 || isDatabaseDown) return
    const now = { text: describeWait(all, database), at: yield* Clock.currentTimeMillis }
    const error = reasonToStop(all, now.at)
    if (error) return yield* Effect.asVoid(Deferred.fail(noUsableWorker, error))
    // One that has only just been listed has had no time to answer.
    if (all.some(({ status }) => status === undefined) && said.text === "") return
    if (now.text === said.text && now.at - said.at < reminderMilliseconds) return
    said = now
    yield* Effect.logInfo(now.text)
  })

  yield* Effect.all([list, sayIfWaiting, Effect.sleep(listingInterval)]).pipe(Effect.forever, Effect.forkScoped)
  return noUsableWorker
})
