/** How long the device waits in a step, and what would fill that time. */
import { Groups } from "@effect-grpo/core"
import { Clock, Effect } from "effect"
import { type Step, withRecord } from "../run/loop.ts"
import type { Resolved } from "./settings.ts"

/** A shorter wait is the host's own work, which no lag hides. */
const leastIdleSeconds = 1
/** Published runs learn worse with a longer lag. */
const mostSuggested = 4

const now = Effect.map(Clock.monotonicTimeNanos, (nanos) => Number(nanos) / 1e9)

/** The result makes a step record `time/idle`. */
export const makeIdleMeter = Effect.fnUntraced(function* ({ maxStaleness }: Resolved) {
  const { busySeconds = Effect.undefined } = yield* Groups
  let [steps, hasAdvised] = [0, false]

  const advise = (idle: number, seconds: number): Effect.Effect<void> => {
    // With a lag, the first steps wait for the overlap to build up.
    const isSettled = maxStaleness === 0 || steps > maxStaleness + 1
    if (hasAdvised || !isSettled || idle < Math.max(leastIdleSeconds, seconds / 3)) return Effect.void
    hasAdvised = true
    const lag = Math.min(mostSuggested, Math.ceil(((maxStaleness + 1) * seconds) / (seconds - idle)) - 1)
    const remedy =
      lag > maxStaleness
        ? `--max-staleness ${lag} would play later steps meanwhile`
        : "A higher --tasks-per-step would give it more to do"
    return Effect.logInfo(`The device was idle for ${Math.round((100 * idle) / seconds)}% of a step. ${remedy}.`)
  }

  return Effect.fnUntraced(function* <State>(step: Step<State>): Effect.fn.Return<Step<State>> {
    const [began, before = 0] = [yield* now, yield* busySeconds]
    return withRecord(
      step,
      Effect.fnUntraced(function* (done) {
        const [seconds, after] = [(yield* now) - began, yield* busySeconds]
        if (after === undefined) return done
        const idle = Math.max(0, Math.min(seconds, seconds - (after - before)))
        steps++
        yield* advise(idle, seconds)
        return { ...done, metrics: { ...done.metrics, "time/idle": idle } }
      })
    )
  })
})
