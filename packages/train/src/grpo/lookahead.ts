/** The trainer's side of prefetching: how long the next step's plans stand, and which span they belong to. */
import type { GroupPlan, Groups } from "@effect-grpo/core"
import { Effect, Exit, Fiber, Option, Scope } from "effect"

export interface Lookahead {
  /** Tells `Groups` what the step will play, and withdraws what it was told before. */
  readonly announce: (step: number, plans: ReadonlyArray<GroupPlan>) => Effect.Effect<void>
  /** The consumer has a step's result. Unless it comes back soon, the plans are withdrawn. */
  readonly pause: Effect.Effect<void>
  /** The consumer has asked for the next step. */
  readonly resume: Effect.Effect<void>
}

/** A consumer that evaluates between steps may need the very slots that the next step's sessions hold. */
const longestPause = "5 seconds"

/** Whatever is announced is withdrawn when the scope closes. */
export const makeLookahead = Effect.fnUntraced(function* (
  prefetch: Groups["Service"]["prefetch"]
): Effect.fn.Return<Lookahead, never, Scope.Scope> {
  if (prefetch === undefined) return { announce: () => Effect.void, pause: Effect.void, resume: Effect.void }
  const run = yield* Effect.scope
  const parent = Option.getOrUndefined(yield* Effect.option(Effect.currentParentSpan))
  let announced: Scope.Closeable | undefined
  let timer: Fiber.Fiber<void> | undefined

  // Uninterruptible, so that `resume` waits for sessions that have begun to close.
  const withdraw = Effect.uninterruptible(
    Effect.suspend(() => (announced ? Scope.close(announced, Exit.void) : Effect.void))
  )

  return {
    announce: Effect.fnUntraced(function* (step, plans) {
      yield* withdraw
      announced = yield* Scope.fork(run)
      yield* prefetch(plans).pipe(
        Scope.provide(announced),
        // Beside the steps' spans, since the work is not that of the step during which it runs.
        Effect.withSpan("Groups.prefetch", { parent, root: parent === undefined, attributes: { step } })
      )
    }),
    pause: Effect.gen(function* () {
      timer = yield* Effect.forkIn(Effect.delay(withdraw, longestPause), run)
    }),
    resume: Effect.suspend(() => (timer ? Fiber.interrupt(timer) : Effect.void))
  }
})
