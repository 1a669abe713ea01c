/** What an episode tells the run around it while it plays: what it is waiting for, and warnings that are given once. */
import { Context, Effect } from "effect"

interface Monitor {
  readonly warned: Set<string>
  /** The oldest first. */
  readonly waits: Set<object>
  /** Puts a remark on the run's progress, or takes it off. */
  readonly show: (remark?: string) => Effect.Effect<void>
}

/** A cluster's worker has none. */
const Current = Context.Reference<Monitor | undefined>("effect-grpo/train/Monitor", { defaultValue: () => undefined })

const make = (show: Monitor["show"] = () => Effect.void): Monitor => ({ warned: new Set(), waits: new Set(), show })

/** The result provides one run's monitor. */
export const makeMonitor = (
  show: Monitor["show"]
): (<A, E, R>(effect: Effect.Effect<A, E, R>) => Effect.Effect<A, E, R>) => Effect.provideService(Current, make(show))

export const warnOnce = (key: string, warning: string): Effect.Effect<void> =>
  Current.use(({ warned } = make()) =>
    warned.has(key) ? Effect.void : Effect.as(Effect.logWarning(warning), void warned.add(key))
  )

const longWaitSeconds = 60

/** Progress names the oldest wait, at intervals that double up to a minute. Each `kind` of wait that long is warned of once. */
export const waitingFor =
  (what: string, kind = what) =>
  <A, E, R>(effect: Effect.Effect<A, E, R>): Effect.Effect<A, E, R> =>
    Current.use(({ show, waits } = make()) => {
      const wait = { isShown: false }
      const remind = Effect.gen(function* () {
        for (let seconds = 0, pause = longWaitSeconds / 16; ; pause = Math.min(seconds, longWaitSeconds)) {
          yield* Effect.sleep(1000 * pause)
          seconds += pause
          if (seconds === longWaitSeconds) yield* warnOnce(kind, `An episode has waited a minute for ${what}.`)
          if (waits.values().next().value !== wait) continue
          wait.isShown = true
          yield* show(
            `waiting ${Math.floor(seconds)}s for ${what}${waits.size > 1 ? `, and ${waits.size - 1} more` : ""}`
          )
        }
      })
      return Effect.acquireUseRelease(
        Effect.tap(Effect.forkChild(remind), () => Effect.sync(() => waits.add(wait))),
        () => effect,
        (reminder) =>
          Effect.suspend(() => {
            reminder.interruptUnsafe()
            waits.delete(wait)
            return wait.isShown ? show() : Effect.void
          })
      )
    })
