/** Gets one answer for a group, from whichever worker lives to give it. */
import { ClusterError, type PlayError } from "@effect-grpo/core"
import { Effect, Exit, Result, Scope } from "effect"
import { type Answer, type Request, requestOf, Unfit } from "../wire/jobs.ts"
import type { Snapshot } from "./adapter.ts"
import type { Member } from "./supervise.ts"
import { Lost } from "./link.ts"
import type { Pool } from "./Pool.ts"

type Kind = "Play" | "PlayPinned" | "Gradient"

export interface Job<K extends Kind> {
  readonly kind: K
  readonly request: Omit<Request<K>, "version">
  /** For messages, such as "Group 2 of step 7". */
  readonly name: string
  /** The worker that can do it best. */
  readonly preferred?: Member | undefined
  /** Until this ends the answer stays on its worker, which is free for other jobs. */
  readonly beforeFetching?: Effect.Effect<void>
}

/** When so many workers' devices have failed on one job, the fault is taken to be the job's. */
const mostFailures = 3

export const dispatch = Effect.fnUntraced(function* <K extends Kind>(
  pool: Pool<Member>,
  { pushTo, version }: Snapshot,
  { beforeFetching = Effect.void, kind, name, preferred, request }: Job<K>
): Effect.fn.Return<{ readonly answer: Answer<K>; readonly member: Member }, PlayError> {
  const bytes = yield* requestOf(kind).encode({ ...request, version } as Request<K>)

  const attempt = Effect.gen(function* () {
    const turn = yield* Scope.fork(yield* Effect.scope)
    const member = yield* Scope.provide(pool.take(preferred), turn)
    const result = yield* Effect.gen(function* () {
      yield* pushTo(member.link)
      const { answer: fetch } = yield* member.link.perform(kind, bytes)
      yield* Scope.close(turn, Exit.void)
      const answer = yield* Effect.andThen(Effect.raceFirst(beforeFetching, member.link.lost), fetch)
      if (answer.version === version) return answer
      return yield* new Unfit({
        message: `It answered for version ${answer.version} of the adapter, and not ${version}.`
      })
    }).pipe(Effect.result)
    return { member, result }
  }).pipe(Effect.scoped)

  for (let failures = 0; ;) {
    const { member, result } = yield* attempt
    if (Result.isSuccess(result)) return { answer: result.success, member }
    const error = result.failure
    if (error._tag === "Unfit" || error._tag === "ComputeError") {
      yield* member.link.giveUp(new Lost({ why: "unfit", detail: error.message }))
      if (++failures === mostFailures) {
        return yield* error._tag === "ComputeError"
          ? error
          : new ClusterError({
              reason: "WorkerFailed",
              message: `${name} failed on ${failures} workers. ${error.message}`,
              remedy: "See the workers' logs."
            })
      }
    } else if (error._tag !== "Lost") return yield* error
    yield* Effect.logWarning(`${name} is queued again, since the worker at ${member.address} was lost.`)
    // Gives the pool time to drop that worker.
    yield* Effect.sleep(50)
  }
})
