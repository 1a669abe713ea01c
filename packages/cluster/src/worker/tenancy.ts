/** Which driver a worker serves. It serves one at a time, for as long as that driver keeps claiming it. */
import { harmless } from "@effect-grpo/core/internal"
import { Clock, Duration, Effect, Exit, Scope, Semaphore } from "effect"
import { Forgotten, type Ticket } from "../wire/protocol.ts"
import { type Board, makeBoard } from "./board.ts"
import { makeWork, type Staff, type Work } from "./work.ts"

export interface Tenancy {
  /** False while another driver holds the worker. */
  readonly claim: (ticket: Ticket, lease: number) => Effect.Effect<boolean>
  readonly renew: (ticket: Ticket) => Effect.Effect<void, Forgotten>
  readonly dismiss: (ticket: Ticket, reason: string | null) => Effect.Effect<void>
  readonly boardOf: (ticket: Ticket) => Effect.Effect<Board, Forgotten>
}

interface Tenant {
  readonly driver: string
  readonly lease: number
  readonly scope: Scope.Closeable
  readonly work: Work
  heardAt: number
  epoch: number
  jobs?: { readonly board: Board; readonly scope: Scope.Closeable } | undefined
}

/** The model and the containers outlast an outage of the database, but not a driver that stays away this long. */
const longestAbsence = 10 * 60_000
const watchMilliseconds = 250

export const makeTenancy = Effect.fnUntraced(function* (staff: Staff): Effect.fn.Return<Tenancy, never, Scope.Scope> {
  const lifetime = yield* Effect.scope
  const context = yield* Effect.context<never>()
  const lock = yield* Semaphore.make(1)
  let tenant: Tenant | undefined

  /** Calls come from Effect Cluster's fibers, which have its quiet logger and may be interrupted at any time. */
  const change = <A>(effect: Effect.Effect<A>): Effect.Effect<A> =>
    effect.pipe(Effect.uninterruptible, lock.withPermits(1), Effect.setContext(context))

  const stopJobs = Effect.fnUntraced(function* (own: Tenant) {
    const { jobs } = own
    own.jobs = undefined
    if (jobs) yield* Scope.close(jobs.scope, Exit.void)
  })

  const evict = Effect.suspend(() => {
    const scope = tenant?.scope
    tenant = undefined
    return scope ? Scope.close(scope, Exit.void) : Effect.void
  })

  const watch = Effect.fnUntraced(function* (stall: number) {
    const now = yield* Clock.currentTimeMillis
    if (tenant === undefined) return
    if (stall > tenant.lease)
      yield* Effect.logWarning(
        `This worker stood still for ${Math.round(stall / 1000)} s, which is longer than its lease.`
      )
    const silence = now - tenant.heardAt
    if (silence > tenant.lease && tenant.jobs) {
      yield* Effect.logWarning("The driver has been silent for longer than the lease, so its groups are stopped.")
      yield* stopJobs(tenant)
    }
    if (silence > tenant.lease + longestAbsence) yield* evict
  })
  yield* Effect.timed(Effect.sleep(watchMilliseconds)).pipe(
    Effect.flatMap(([slept]) => change(watch(Duration.toMillis(slept) - watchMilliseconds))),
    Effect.forever,
    Effect.forkScoped
  )

  const boardOf: Tenancy["boardOf"] = ({ driver, epoch }) =>
    Effect.suspend(() =>
      tenant?.driver === driver && tenant.epoch === epoch && tenant.jobs
        ? Effect.succeed(tenant.jobs.board)
        : Effect.fail(new Forgotten())
    )

  return {
    claim: Effect.fnUntraced(function* ({ driver, epoch }, lease) {
      const now = yield* Clock.currentTimeMillis
      if (tenant?.driver !== driver) {
        if (tenant && now - tenant.heardAt <= tenant.lease) return false
        yield* evict
        const scope = yield* Scope.fork(lifetime)
        tenant = { driver, lease, scope, work: yield* Scope.provide(makeWork(staff), scope), heardAt: now, epoch: -1 }
      }
      if (epoch > tenant.epoch) {
        yield* stopJobs(tenant)
        const scope = yield* Scope.fork(tenant.scope)
        tenant.epoch = epoch
        tenant.jobs = { scope, board: yield* Scope.provide(makeBoard(tenant.work), scope) }
      }
      tenant.heardAt = yield* Clock.currentTimeMillis
      return true
    }, change),

    dismiss: Effect.fnUntraced(function* ({ driver, epoch }, reason) {
      if (tenant?.driver !== driver || tenant.epoch > epoch) return
      yield* reason === null
        ? Effect.logInfo("The run has ended. Waiting for another.")
        : Effect.logWarning(`The driver turned this worker away. ${harmless(reason)}`)
      yield* evict
    }, change),

    renew: (ticket) =>
      Effect.map(Effect.andThen(boardOf(ticket), Clock.currentTimeMillis), (now) => {
        if (tenant) tenant.heardAt = now
      }),

    boardOf
  }
})
