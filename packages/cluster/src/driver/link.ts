/** A driver's line to one worker, for one epoch. It turns jobs into calls, and outlasts calls that are interrupted. */
import { Cause, Data, Deferred, Effect, Exit, type Scope, type Semaphore } from "effect"
import { TokenRefused } from "../runners.ts"
import { Assembly, chunkAt, countChunks } from "../wire/chunks.ts"
import { type Answer, type JobError, type JobKind, requestOf, type Request, resultOf } from "../wire/jobs.ts"
import { Forgotten, type Ticket, type Worker } from "../wire/protocol.ts"

export type Client = ReturnType<Effect.Success<typeof Worker.client>>

/** The worker is given up. Whatever it was doing is for another to do. */
export class Lost extends Data.TaggedError("Lost")<{
  readonly why: "left" | "silent" | "forgot" | "unauthorized" | "unfit"
  readonly detail?: string
}> {}

export interface Link {
  readonly claim: Effect.Effect<{ readonly granted: boolean; readonly release: string }, Lost>
  readonly renew: Effect.Effect<void, Lost>
  /** Changes when the worker restarts at the same address. */
  readonly identity: Effect.Effect<string, Lost>
  readonly dismiss: (reason: string | null) => Effect.Effect<void>
  /** Runs a job to its end, and gives what fetches its answer. The worker keeps that until the scope closes. */
  readonly perform: <Kind extends JobKind>(
    kind: Kind,
    request: Uint8Array
  ) => Effect.Effect<{ readonly answer: Effect.Effect<Answer<Kind>, JobError | Lost> }, Lost, Scope.Scope>
  /** All of that at once. */
  readonly ask: <Kind extends JobKind>(
    kind: Kind,
    request: Request<Kind>
  ) => Effect.Effect<Answer<Kind>, JobError | Lost>
  /** Fails every job, now and later. The first reason stands. */
  readonly giveUp: (lost: Lost) => Effect.Effect<void>
  readonly lost: Effect.Effect<never, Lost>
}

export interface LinkOptions {
  readonly client: Client
  readonly ticket: Ticket
  readonly lease: number
  /** Shared by all links, so that large transfers neither starve each other nor fill the driver's memory. */
  readonly transfers: Semaphore.Semaphore
}

/** A call that takes this long has lost its connection, and is made again. */
const longestCall = "2 minutes"

export const makeLink = Effect.fnUntraced(function* ({
  client,
  lease,
  ticket,
  transfers
}: LinkOptions): Effect.fn.Return<Link, never, Scope.Scope> {
  const scope = yield* Effect.scope
  const ended = yield* Deferred.make<never, Lost>()
  const lost = Deferred.await(ended)
  const giveUp = (why: Lost): Effect.Effect<void> => Effect.asVoid(Deferred.fail(ended, why))
  let jobs = 0

  /** Effect Cluster ends a call as an interruption when the worker's lock lapses, and waits for ever on one that is gone. */
  const persist = <A, E extends { readonly _tag: string }>(call: () => Effect.Effect<A, E>): Effect.Effect<A, Lost> =>
    Effect.gen(function* () {
      while (true) {
        const exit = yield* Effect.exit(Effect.timeout(Effect.suspend(call), longestCall))
        if (Exit.isSuccess(exit)) return exit.value
        const error = Cause.squash(exit.cause)
        if (error instanceof TokenRefused) return yield* new Lost({ why: "unauthorized" })
        if (error instanceof Forgotten) return yield* new Lost({ why: "forgot" })
        yield* Effect.logDebug("A call to a worker is made again.", exit.cause)
        yield* Effect.sleep(100)
      }
    }).pipe(Effect.withTracerEnabled(false))

  const unlessLost = <A, R>(effect: Effect.Effect<A, Lost, R>): Effect.Effect<A, Lost, R> =>
    Effect.suspend(() =>
      Deferred.isDoneUnsafe(ended) ? lost : Effect.raceFirst(Effect.tapError(effect, giveUp), lost)
    )

  const withinLease: typeof persist = (call) =>
    unlessLost(
      Effect.timeoutOrElse(persist(call), { duration: lease, orElse: () => Effect.fail(new Lost({ why: "silent" })) })
    )

  const inTurn = (count: number): (<A, E>(effect: Effect.Effect<A, E>) => Effect.Effect<A, E>) =>
    count > 1 ? transfers.withPermits(1) : (effect) => effect

  const perform: Link["perform"] = Effect.fnUntraced(function* (kind, request) {
    const own = { ticket, job: ++jobs }
    yield* Effect.addFinalizer(() => Effect.forkIn(Effect.ignore(unlessLost(persist(() => client.Drop(own)))), scope))

    const count = countChunks(request)
    const send = Effect.gen(function* () {
      for (let index = 0; index < count; index++) {
        yield* persist(() => client.Send({ ...own, kind, index, count, chunk: chunkAt(request, index) }))
      }
    })
    yield* unlessLost(inTurn(count)(send))
    let answered: number | null = null
    while (answered === null) answered = yield* unlessLost(persist(() => client.Await(own)))
    const chunks = answered

    const fetch = Effect.gen(function* () {
      const assembly = new Assembly(chunks)
      for (let index = 0; ; index++) {
        const whole = assembly.add(index, yield* persist(() => client.Fetch({ ...own, index })))
        if (whole) return whole
      }
    })
    return {
      answer: unlessLost(inTurn(chunks)(fetch)).pipe(
        Effect.flatMap(resultOf(kind).decode),
        Effect.flatMap(Effect.fromResult)
      )
    }
  })

  return {
    claim: withinLease(() => client.Claim({ ticket, lease })),
    renew: withinLease(() => client.Renew({ ticket })),
    identity: persist(() => client.Identify()),
    dismiss: (reason) =>
      persist(() => client.Dismiss({ ticket, reason })).pipe(
        Effect.interruptible,
        Effect.timeout("2 seconds"),
        Effect.ignore
      ),
    perform,
    ask: (kind, request) =>
      requestOf(kind)
        .encode(request)
        .pipe(
          Effect.flatMap((bytes) => perform(kind, bytes)),
          Effect.flatMap(({ answer }) => answer),
          Effect.scoped
        ),
    giveUp,
    lost
  }
})
