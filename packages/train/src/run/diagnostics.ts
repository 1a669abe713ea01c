/** Sends a run's warnings, and the times of its calls, to its store. */
import { RunStore } from "@effect-grpo/core"
import { Context, Duration, Effect, Logger, Predicate, Stream } from "effect"

type Sink = RunStore["Service"]["recordDiagnostic"]

/** A cluster's worker has none. */
const Current = Context.Reference<Sink>("effect-grpo/train/Diagnostics", { defaultValue: () => undefined })

const services = Effect.gen(function* (): Effect.fn.Return<Context.Context<never>, never, RunStore> {
  const store = yield* RunStore
  if (store.recordDiagnostic === undefined) return Context.empty()
  const sink: Sink = (diagnostic) => store.recordDiagnostic?.(diagnostic)
  const logger = Logger.make(({ logLevel, message }) => {
    if (logLevel === "Warn") sink({ warning: [message].flat().filter(Predicate.isString).join(" ") })
  })
  const loggers = new Set([...(yield* Logger.CurrentLoggers), logger])
  return Context.add(Context.make(Current, sink), Logger.CurrentLoggers, loggers)
})

export const withDiagnostics = <A, E, R>(run: Effect.Effect<A, E, R>): Effect.Effect<A, E, R | RunStore> =>
  Effect.flatMap(services, (own) => Effect.provideContext(run, own))

export const streamWithDiagnostics = <A, E, R>(steps: Stream.Stream<A, E, R>): Stream.Stream<A, E, R | RunStore> =>
  Stream.unwrap(Effect.map(services, (own) => Stream.provideContext(steps, own)))

export const timedCall = <A, E>(tool: string, call: Effect.Effect<A, E>): Effect.Effect<A, E> =>
  Current.use((sink) =>
    sink === undefined
      ? call
      : Effect.map(Effect.timed(call), ([taken, result]) => {
          sink({ tool, seconds: Duration.toSeconds(taken) })
          return result
        })
  )
