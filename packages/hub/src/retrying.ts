/** When a request to the hub is sent again. */
import { ModelFilesError } from "@effect-grpo/core"
import { parseRetryAfter } from "@effect-grpo/core/internal"
import { Duration, Effect, Schedule } from "effect"

/** Whether another try could succeed. */
export const isTransient = (error: ModelFilesError): boolean => error.reason === "Network"

/** In milliseconds, for each error that is the hub's rate limit. */
const waits = new WeakMap<ModelFilesError, number>()

/** The hub counts requests in windows of five minutes. */
const longestWait = 10 * 60_000
const waitIfUnsaid = 5000

/** The hub's own `RateLimit` header has the seconds until its window ends, as `t`. */
export const rateLimited = (
  endpoint: string,
  headers: Readonly<Record<string, string | undefined>>,
  now: number
): ModelFilesError => {
  const wait = parseRetryAfter(headers["retry-after"] ?? /\bt=(\d+)/.exec(headers.ratelimit ?? "")?.[1], now)
  const error = new ModelFilesError({
    reason: "Network",
    message: `${endpoint} answered 429: its rate limit is reached${wait ? ` for the next ${Math.ceil(wait / 1000)} s` : ""}.`,
    remedy: "Run again later. The limit is higher with HF_TOKEN set, and downloads resume."
  })
  waits.set(error, wait ?? waitIfUnsaid)
  return error
}

/** Four tries in all: over about two seconds, or as long as a rate limit asks. */
export const retrying = Schedule.exponential("250 millis").pipe(
  Schedule.setInputType<ModelFilesError>(),
  Schedule.modifyDelay(({ duration, input }) =>
    Effect.succeed(Math.max(Duration.toMillis(duration), waits.get(input) ?? 0))
  ),
  Schedule.while(({ attempt, duration, input }) => {
    if (attempt > 3 || !isTransient(input) || Duration.toMillis(duration) > longestWait) return false
    return !waits.has(input) || Effect.as(Effect.logWarning(`${input.message} Waiting, and then trying again.`), true)
  })
)
