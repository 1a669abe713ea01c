import { Effect, Exit, Semaphore } from "effect"

/** Runs `effect` until it has succeeded once. A failure goes to those who were waiting for it, and is then forgotten. */
export const once = <A, E>(effect: Effect.Effect<A, E>): Effect.Effect<A, E> => {
  const turn = Semaphore.makeUnsafe(1)
  let latest: Exit.Exit<A, E> | undefined
  const run = Effect.onExit(effect, (exit) => Effect.sync(() => (latest = Exit.hasInterrupts(exit) ? latest : exit)))
  return Effect.suspend(() => {
    const onArrival = latest
    return turn.withPermit(
      Effect.suspend(() => (latest && (Exit.isSuccess(latest) || latest !== onArrival) ? latest : run))
    )
  })
}
