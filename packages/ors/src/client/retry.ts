import { Clock, Duration, Effect, Random, Schedule } from "effect"
import type { Fault } from "./Fault.ts"
import type { Settings } from "./settings.ts"

const longestPause = 10_000

/**
 * Repeats `attempt`, which is given the milliseconds left, while it fails in a way that `again` accepts. The count of
 * attempts, the sum of the pauses and `deadline` each bound it, and progress resets none of them. An answer that the
 * server is still starting counts against the deadline alone.
 */
export const retry = Effect.fnUntraced(function* <A, R>(
  { attempts, patience, pause }: Settings["retries"],
  deadline: number,
  attempt: (timeLeft: number) => Effect.Effect<A, Fault, R>,
  again: (fault: Fault, attempts: number) => boolean = () => true
): Effect.fn.Return<A, Fault, R> {
  const end = (yield* Clock.currentTimeMillis) + deadline
  let failed = 0
  let paused = 0
  let timeLeft = deadline
  const schedule = Schedule.forever.pipe(
    Schedule.setInputType<Fault>(),
    Schedule.modifyDelay(({ input: { retryAfter, starting } }) =>
      // Jitter keeps a step's episodes from coming back all at once.
      Effect.map(Random.nextBetween(0.75, 1.25), (jitter) => {
        const own = starting ? (retryAfter === undefined ? 10 * pause : pause) : pause * 2 ** failed
        return Math.max(retryAfter ?? 0, jitter * Math.min(longestPause, own))
      })
    ),
    Schedule.while(({ duration, input: fault, now }) => {
      if (!fault.starting) [failed, paused] = [failed + 1, paused + Duration.toMillis(duration)]
      timeLeft = Math.floor(end - now - Duration.toMillis(duration))
      return fault.transient === true && again(fault, failed) && failed < attempts && paused <= patience && timeLeft > 0
    })
  )
  return yield* Effect.retry(
    Effect.suspend(() => attempt(timeLeft)),
    schedule
  )
})
