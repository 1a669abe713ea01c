import { Clock, Effect, Random, Result } from "effect"
import type { Fault } from "./Fault.ts"
import type { Settings } from "./settings.ts"

const longestPause = 10_000

/**
 * Repeats `attempt`, which is given the milliseconds left, while it fails in a way that `again` accepts. The count of
 * attempts, the sum of the pauses and `deadline` each bound it, and progress resets none of them.
 */
export const retry = Effect.fnUntraced(function* <A, R>(
  { attempts, patience, pause }: Settings["retries"],
  deadline: number,
  attempt: (timeLeft: number) => Effect.Effect<A, Fault, R>,
  again: (fault: Fault, attempts: number) => boolean = () => true
): Effect.fn.Return<A, Fault, R> {
  const end = (yield* Clock.currentTimeMillis) + deadline
  for (let made = 1, paused = 0, timeLeft = deadline; ; made++) {
    const result = yield* Effect.result(attempt(timeLeft))
    if (Result.isSuccess(result)) return result.success
    const fault = result.failure
    // Jitter keeps a step's episodes from coming back all at once.
    const backoff = Math.min(longestPause, pause * 2 ** (made - 1)) * (0.75 + (yield* Random.next) / 2)
    const wait = Math.max(backoff, fault.retryAfter ?? 0)
    timeLeft = Math.floor(end - (yield* Clock.currentTimeMillis) - wait)
    paused += wait
    if (!fault.transient || !again(fault, made) || made >= attempts || paused > patience || timeLeft <= 0) {
      return yield* Effect.fail(fault)
    }
    yield* Effect.sleep(wait)
  }
})
