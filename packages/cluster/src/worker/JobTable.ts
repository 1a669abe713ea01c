/** The jobs of one epoch: those whose requests are arriving, those that run, and answers that wait to be fetched. */
import { ClusterError } from "@effect-grpo/core"
import { Cause, Effect, Exit, Fiber, Option, Result, Scope } from "effect"
import { Assembly, chunkAt, countChunks } from "../wire/chunks.ts"
import { type JobKind, requestOf, resultOf } from "../wire/jobs.ts"
import { Forgotten } from "../wire/protocol.ts"
import type { Work } from "./work.ts"

interface Chunk {
  readonly kind: JobKind
  readonly index: number
  readonly count: number
  readonly chunk: Uint8Array
}

export interface JobTable {
  readonly receive: (job: number, chunk: Chunk) => Effect.Effect<void>
  /** How many chunks the answer has, or null if the job still runs after a while. */
  readonly await: (job: number) => Effect.Effect<number | null, Forgotten>
  readonly fetch: (job: number, index: number) => Effect.Effect<Uint8Array, Forgotten>
  readonly drop: (job: number) => Effect.Effect<void>
}

interface Job {
  readonly kind: JobKind
  readonly fiber: Fiber.Fiber<Uint8Array>
  /** Closes when the job is dropped. */
  readonly scope: Scope.Closeable
}

const longestWait = "10 seconds"

const crashed = (cause: Cause.Cause<unknown>): ClusterError =>
  new ClusterError({
    reason: "WorkerFailed",
    message: `A worker met an unexpected error: ${String(Cause.squash(cause))}`,
    remedy: "That worker's log has the stack trace."
  })

const perform = <Kind extends JobKind>(
  work: Work,
  kind: Kind,
  request: Uint8Array
): Effect.Effect<Uint8Array, never, Scope.Scope> =>
  requestOf(kind)
    .decode(request)
    .pipe(
      Effect.flatMap(work[kind]),
      Effect.result,
      Effect.flatMap(resultOf(kind).encode),
      Effect.catchCause((cause) =>
        Effect.andThen(Effect.logError(Cause.pretty(cause)), resultOf(kind).encode(Result.fail(crashed(cause))))
      )
    )

/** Every job stops when the scope closes. */
export const makeJobTable = Effect.fnUntraced(function* (work: Work): Effect.fn.Return<JobTable, never, Scope.Scope> {
  const scope = yield* Effect.scope
  const context = yield* Effect.context<never>()
  const arriving = new Map<number, Assembly>()
  const started = new Map<number, Job>()

  const answer = (job: number): Effect.Effect<Uint8Array, Forgotten> =>
    Effect.suspend(() => (started.has(job) ? Fiber.join(started.get(job)!.fiber) : Effect.interrupt)).pipe(
      Effect.catchCause(() => Effect.fail(new Forgotten()))
    )

  const drop = (job: number): Effect.Effect<void> =>
    Effect.suspend(() => {
      const own = started.get(job)
      arriving.delete(job)
      started.delete(job)
      return own ? Scope.close(own.scope, Exit.void) : Effect.void
    })

  return {
    receive: Effect.fnUntraced(function* (job, { chunk, count, index, kind }) {
      if (started.has(job)) return
      if (!arriving.has(job)) arriving.set(job, new Assembly(count))
      const request = arriving.get(job)!.add(index, chunk)
      if (request === undefined) return
      arriving.delete(job)
      // Whatever is left when a new adapter comes is for the old one, unless it has an adapter of its own.
      const unpinned = [...started].flatMap(([other, { kind }]) =>
        kind === "Pin" || kind === "PlayPinned" ? [] : other
      )
      const own = yield* Scope.fork(scope)
      const run = Effect.andThen(Effect.forEach(kind === "Load" ? unpinned : [], drop), perform(work, kind, request))
      const fiber = yield* Effect.forkIn(Effect.setContext(Scope.provide(run, own), context), own)
      started.set(job, { kind, fiber, scope: own })
    }, Effect.uninterruptible),
    await: (job) =>
      Effect.map(Effect.timeoutOption(Effect.map(answer(job), countChunks), longestWait), Option.getOrNull),
    fetch: (job, index) => Effect.map(answer(job), (bytes) => chunkAt(bytes, index)),
    drop
  }
})
