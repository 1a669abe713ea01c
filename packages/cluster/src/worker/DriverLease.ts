/** Which driver a worker serves. It serves one at a time, for as long as that driver keeps claiming it. */
import { harmless } from "@effect-grpo/core/internal"
import { Clock, Duration, Effect, Exit, Scope, Semaphore } from "effect"
import { Forgotten, type Ticket } from "../wire/protocol.ts"
import { type JobTable, makeJobTable } from "./JobTable.ts"
import { makeWork, type WorkOptions, type Work } from "./work.ts"

export interface DriverLease {
  /** False while another driver holds the worker. */
  readonly claim: (ticket: Ticket, lease: number) => Effect.Effect<boolean>
  readonly renew: (ticket: Ticket) => Effect.Effect<void, Forgotten>
  readonly dismiss: (ticket: Ticket, reason: string | null) => Effect.Effect<void>
  readonly jobsOf: (ticket: Ticket) => Effect.Effect<JobTable, Forgotten>
}

interface Holder {
  readonly driver: string
  readonly lease: number
  readonly scope: Scope.Closeable
  readonly work: Work
  heardAt: number
  epoch: number
  jobs?: { readonly table: JobTable; readonly scope: Scope.Closeable } | undefined
}

/** The model and the containers outlast an outage of the database, but not a driver that stays away this long. */
const longestAbsence = 10 * 60_000
const watchMilliseconds = 250

export const makeDriverLease = Effect.fnUntraced(function* (
  options: WorkOptions
): Effect.fn.Return<DriverLease, never, Scope.Scope> {
  const lifetime = yield* Effect.scope
  const context = yield* Effect.context<never>()
  const lock = yield* Semaphore.make(1)
  let holder: Holder | undefined

  /** Calls come from Effect Cluster's fibers, which have its quiet logger and may be interrupted at any time. */
  const change = <A>(effect: Effect.Effect<A>): Effect.Effect<A> =>
    effect.pipe(Effect.uninterruptible, lock.withPermits(1), Effect.setContext(context))

  const stopJobs = Effect.fnUntraced(function* (own: Holder) {
    const { jobs } = own
    own.jobs = undefined
    if (jobs) yield* Scope.close(jobs.scope, Exit.void)
  })

  const releaseDriver = Effect.suspend(() => {
    const scope = holder?.scope
    holder = undefined
    return scope ? Scope.close(scope, Exit.void) : Effect.void
  })

  const watch = Effect.fnUntraced(function* (stall: number) {
    const now = yield* Clock.currentTimeMillis
    if (holder === undefined) return
    if (stall > holder.lease)
      yield* Effect.logWarning(
        `This worker stood still for ${Math.round(stall / 1000)} s, which is longer than its lease.`
      )
    // It could hear nothing meanwhile, as while it compiles kernels. A driver that has given it up claims it afresh.
    holder.heardAt = Math.min(now, holder.heardAt + stall)
    const silence = now - holder.heardAt
    if (silence > holder.lease && holder.jobs) {
      yield* Effect.logWarning("The driver has been silent for longer than the lease, so its groups are stopped.")
      yield* stopJobs(holder)
    }
    if (silence > holder.lease + longestAbsence) yield* releaseDriver
  })
  yield* Effect.timed(Effect.sleep(watchMilliseconds)).pipe(
    Effect.flatMap(([slept]) => change(watch(Math.max(0, Duration.toMillis(slept) - watchMilliseconds)))),
    Effect.forever,
    Effect.forkScoped
  )

  const jobsOf: DriverLease["jobsOf"] = ({ driver, epoch }) =>
    Effect.suspend(() =>
      holder?.driver === driver && holder.epoch === epoch && holder.jobs
        ? Effect.succeed(holder.jobs.table)
        : Effect.fail(new Forgotten())
    )

  return {
    claim: Effect.fnUntraced(function* ({ driver, epoch }, lease) {
      const now = yield* Clock.currentTimeMillis
      if (holder?.driver !== driver) {
        if (holder && now - holder.heardAt <= holder.lease) return false
        yield* releaseDriver
        const scope = yield* Scope.fork(lifetime)
        holder = { driver, lease, scope, work: yield* Scope.provide(makeWork(options), scope), heardAt: now, epoch: -1 }
      }
      if (epoch > holder.epoch) {
        yield* stopJobs(holder)
        const scope = yield* Scope.fork(holder.scope)
        holder.epoch = epoch
        holder.jobs = { scope, table: yield* Scope.provide(makeJobTable(holder.work), scope) }
      }
      holder.heardAt = yield* Clock.currentTimeMillis
      return true
    }, change),

    dismiss: Effect.fnUntraced(function* ({ driver, epoch }, reason) {
      if (holder?.driver !== driver || holder.epoch > epoch) return
      yield* reason === null
        ? Effect.logInfo("The run has ended. Waiting for another.")
        : Effect.logWarning(`The driver turned this worker away. ${harmless(reason)}`)
      yield* releaseDriver
    }, change),

    renew: (ticket) =>
      Effect.map(Effect.andThen(jobsOf(ticket), Clock.currentTimeMillis), (now) => {
        if (holder) holder.heardAt = now
      }),

    jobsOf
  }
})
