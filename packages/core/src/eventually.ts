import { Effect, Predicate } from "effect"

/** An author's function may be plain, async or an Effect. */
export type Eventually<A, R = never> = A | PromiseLike<A> | Effect.Effect<A, unknown, R>

/** What it throws or rejects with is a defect. */
export const runEventually = <A, R = never>(run: () => Eventually<A, R>): Effect.Effect<A, unknown, R> =>
  Effect.suspend(() => {
    const value = run()
    if (Effect.isEffect(value)) return value as Effect.Effect<A, unknown, R>
    return Predicate.isPromiseLike(value) ? Effect.promise(() => value as PromiseLike<A>) : Effect.succeed(value as A)
  })
