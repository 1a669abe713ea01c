import { Clock, Duration, Effect, Random, Schedule } from "effect"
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
  let paused = 0
  let timeLeft = deadline
  const schedule = Schedule.exponential(pause).pipe(
    Schedule.setInputType<Fault>(),
    Schedule.modifyDelay(({ duration, input: { retryAfter = 0 } }) =>
      // Jitter keeps a step's episodes from coming back all at once.
      Effect.map(Random.nextBetween(0.75, 1.25), (jitter) =>
        Math.max(retryAfter, jitter * Math.min(longestPause, Duration.toMillis(duration)))
      )
    ),
    Schedule.while(({ attempt: made, duration, input: fault, now }) => {
      paused += Duration.toMillis(duration)
      timeLeft = Math.floor(end - now - Duration.toMillis(duration))
      return fault.transient === true && again(fault, made) && made < attempts && paused <= patience && timeLeft > 0
    })
  )
  return yield* Effect.retry(
    Effect.suspend(() => attempt(timeLeft)),
    schedule
  )
})
