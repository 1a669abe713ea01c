/** Sessions that are opened before their step, and held until its episodes take them over. */
import type { Environment, EnvironmentError, Episode, GroupPlan, ToolResult } from "@effect-grpo/core"
import { Array, Clock, Effect, Equal, Exit, Fiber, Scope } from "effect"
import { type EarlySession, partsOf } from "./episode.ts"

/** By group, and then by episode. */
type ByEpisode<A> = ReadonlyArray<ReadonlyArray<A>>

export interface Prefetcher {
  /** Starts to open the plans' sessions, in place of any that are held. The scope closes those that nobody took. */
  readonly start: (plans: ReadonlyArray<GroupPlan>) => Effect.Effect<void, never, Scope.Scope>
  /** Moves the held sessions into the scope. If they are for other plans, it closes them and gives none. */
  readonly take: (plans: ReadonlyArray<GroupPlan>) => Effect.Effect<ByEpisode<EarlySession>, never, Scope.Scope>
}

interface Opening {
  readonly fiber: Fiber.Fiber<Episode, EnvironmentError>
  readonly scope: Scope.Closeable
}

interface Batch {
  readonly plans: ReadonlyArray<GroupPlan>
  readonly openings: ByEpisode<Opening>
  readonly startedAt: number
}

/** A shorter wait explains no failure, so trying again would only double the time that an outage takes to show. */
const harmlessWaitMilliseconds = 1000

/** Every opening stops before any session closes, or one that waits for a slot would take the freed one. */
const close = (openings: ReadonlyArray<Opening>, exit: Exit.Exit<unknown, unknown>): Effect.Effect<void> =>
  Effect.andThen(
    Fiber.interruptAll(openings.map(({ fiber }) => fiber)),
    Effect.forEach(openings, ({ scope }) => Scope.close(scope, exit), { concurrency: "unbounded", discard: true })
  )

const handOver = (opening: Opening, waited: boolean): EarlySession => {
  let hasAnswered = false
  // An error result proves nothing, since a client gives some without asking the session.
  const watch = (answer: Effect.Effect<ToolResult, EnvironmentError>): Effect.Effect<ToolResult, EnvironmentError> =>
    Effect.tap(answer, ({ isError }) => Effect.sync(() => (hasAnswered ||= !isError)))
  return {
    // The session closes with the episode's exit, from which an endpoint learns that its server is down.
    open: Effect.addFinalizer((exit) => close([opening], exit)).pipe(
      Effect.andThen(Fiber.join(opening.fiber)),
      Effect.map((episode): Episode => ({
        ...partsOf(episode),
        call: (one) => watch(episode.call(one)),
        submit: episode.submit && ((reply) => watch(episode.submit!(reply)))
      }))
    ),
    mayBeStale: ({ reason }) => waited && !hasAnswered && reason !== "NotScorable"
  }
}

export const makePrefetcher = (environment: Environment["Service"]): Prefetcher => {
  let held: Batch | undefined

  const open = Effect.fnUntraced(function* (
    { group, step, task }: GroupPlan,
    episode: number
  ): Effect.fn.Return<Opening> {
    const place = { step, group, episode }
    const scope = yield* Scope.make()
    const fiber = yield* Effect.suspend(() => environment.open(task)).pipe(
      Scope.provide(scope),
      // At once, so that a failed set-up holds no slot while it waits.
      Effect.onError((cause) => Scope.close(scope, Exit.failCause(cause))),
      Effect.withSpan("prefetchSession", { attributes: place }),
      Effect.annotateLogs(place),
      Effect.forkDetach({ startImmediately: true })
    )
    return { fiber, scope }
  })

  const discard: Effect.Effect<void> = Effect.suspend(() => {
    const openings = held?.openings.flat() ?? []
    held = undefined
    return close(openings, Exit.void)
  })

  const start = Effect.fnUntraced(function* (
    plans: ReadonlyArray<GroupPlan>
  ): Effect.fn.Return<void, never, Scope.Scope> {
    yield* discard
    const startedAt = yield* Clock.currentTimeMillis
    const openings = yield* Effect.forEach(plans, (plan) =>
      Effect.all(Array.makeBy(plan.size, (episode) => open(plan, episode)))
    )
    const batch: Batch = { plans, openings, startedAt }
    held = batch
    yield* Effect.addFinalizer(() => (held === batch ? discard : Effect.void))
  }, Effect.uninterruptible)

  const take = Effect.fnUntraced(function* (
    plans: ReadonlyArray<GroupPlan>
  ): Effect.fn.Return<ByEpisode<EarlySession>, never, Scope.Scope> {
    if (held === undefined || !Equal.equals(held.plans, plans)) return yield* Effect.as(discard, [])
    const { openings, startedAt } = held
    held = undefined
    // For the episodes that are interrupted before they start.
    yield* Effect.addFinalizer((exit) => close(openings.flat(), exit))
    const waited = (yield* Clock.currentTimeMillis) - startedAt >= harmlessWaitMilliseconds
    return openings.map((group) => group.map((opening) => handOver(opening, waited)))
  }, Effect.uninterruptible)

  return { start, take }
}
