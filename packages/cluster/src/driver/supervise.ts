/** A driver's dealings with one listed worker: claim it, have it set up, vet it, and keep it in the pool while it answers. */
import { Duration, Effect, type Scope, type Semaphore } from "effect"
import { differences, type Fingerprint } from "../fingerprint.ts"
import type { Answer, JobError, Request } from "../wire/jobs.ts"
import { release } from "../wire/protocol.ts"
import { type Client, type Link, Lost, makeLink } from "./link.ts"
import type { Pool } from "./Pool.ts"

export interface Member {
  readonly address: string
  readonly groupsAtOnce: number
  readonly link: Link
}

/** Completes "1 worker …" and "2 workers …". */
export type WorkerStatus =
  | "setting up"
  | "ready"
  | "busy with another run"
  | "not answering"
  | "refusing the token"
  | "turned away"

export interface DriverContext {
  readonly driver: string
  readonly lease: number
  readonly run: Request<"SetUp">
  readonly model: Fingerprint
  /** The same workers take turns twice: for playing and for gradients, which so never wait for a slow tool. */
  readonly pool: Pool<Member>
  readonly gradientPool: Pool<Member>
  readonly transfers: Semaphore.Semaphore
  /** Epochs rise over all workers, so that one which is listed again never meets an old number. */
  readonly nextEpoch: () => number
  /** What the run's first worker plays. It is asked of `link` if this is the first. */
  readonly environment: (link: Link, fingerprint: Fingerprint) => Effect.Effect<Fingerprint, JobError | Lost>
}

export interface Listed {
  readonly address: string
  readonly client: Client
  /** Says so, unless that was said last. */
  readonly report: (status: WorkerStatus, warning?: string) => Effect.Effect<void>
}

/** A worker that could not set up, or whose device failed, may have better luck after so long. */
const retryAfter = Duration.minutes(1)

const mismatch = Effect.fnUntraced(function* (
  context: DriverContext,
  link: Link,
  { model, environment }: Answer<"SetUp">
) {
  const own = differences(context.model, model)
  if (own) return `Its model differs from the driver's in: ${own}.`
  const others = differences(yield* context.environment(link, environment), environment)
  return others && `It differs from the run's first worker in: ${others}.`
})

/** Ends with the reason for which the worker is turned away for good. */
const useWorker = Effect.fnUntraced(function* (
  context: DriverContext,
  { address, report }: Listed,
  link: Link
): Effect.fn.Return<string, JobError | Lost, Scope.Scope> {
  const first = yield* Effect.repeat(
    Effect.tap(link.claim, ({ granted }) =>
      granted ? Effect.void : Effect.delay(report("busy with another run"), 500)
    ),
    { until: ({ granted }) => granted }
  )
  if (first.release !== release) return `It runs effect-grpo ${first.release}, and the driver runs ${release}.`
  yield* report("setting up")
  yield* link.renew.pipe(Effect.delay(context.lease / 4), Effect.forever, Effect.forkScoped)

  const setUp = yield* link.ask("SetUp", context.run)
  const reason = yield* mismatch(context, link, setUp)
  if (reason) return reason
  const member = { address, groupsAtOnce: setUp.groupsAtOnce, link }
  yield* Effect.andThen(context.gradientPool.add(member), context.pool.add(member))
  yield* report("ready")
  return yield* link.lost
})

/** Runs until it is interrupted. A worker that is turned away for good is left alone until it restarts. `onLink` is told each new link. */
export const superviseWorker = Effect.fnUntraced(function* (
  context: DriverContext,
  listed: Listed,
  onLink: (link: Link) => void
): Effect.fn.Return<never> {
  const { address, client, report } = listed
  const { driver, lease, transfers } = context

  const epoch = Effect.gen(function* () {
    const link = yield* makeLink({ client, ticket: { driver, epoch: context.nextEpoch() }, lease, transfers })
    onLink(link)
    const reject = (reason: string): Effect.Effect<void> =>
      Effect.andThen(link.dismiss(reason), report("turned away", `The worker at ${address} is turned away. ${reason}`))
    const outcome = yield* useWorker(context, listed, link).pipe(
      Effect.catch((error) =>
        Effect.succeed(error._tag === "Lost" ? error : new Lost({ why: "unfit", detail: error.message }))
      ),
      Effect.scoped,
      Effect.ensuring(link.giveUp(new Lost({ why: "left" })))
    )
    if (typeof outcome === "string") {
      const before = yield* link.identity
      yield* reject(outcome)
      yield* Effect.repeat(Effect.delay(link.identity, "2 seconds"), { until: (now) => now !== before })
    } else if (outcome.why === "unfit") yield* Effect.andThen(reject(outcome.detail!), Effect.sleep(retryAfter))
    else if (outcome.why === "unauthorized") {
      yield* report("refusing the token", `The worker at ${address} refuses the cluster's token.`)
      yield* Effect.sleep(lease)
    } else {
      const advice = "If it is running, check that this machine can reach that address."
      yield* report(
        "not answering",
        outcome.why === "silent" ? `The worker at ${address} does not answer. ${advice}` : undefined
      )
    }
  })
  return yield* Effect.forever(Effect.ignore(Effect.scoped(epoch)))
})
