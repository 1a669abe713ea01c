import { Deferred, Effect, Exit, Record } from "effect"

/** Each ends a process by default. `NodeRuntime.runMain` knows only SIGINT and SIGTERM. */
const signals = ["SIGHUP", "SIGQUIT", "SIGUSR2", "SIGXCPU", "SIGBREAK"]

/**
 * For a program's main Effect. A closed terminal or a batch system's signal interrupts it, and an uncaught exception
 * becomes its defect, so that sessions and containers are closed and the run is checkpointed before the process ends.
 */
export const withCleanShutdown = <A, E, R>(main: Effect.Effect<A, E, R>): Effect.Effect<A, E, R> =>
  Effect.suspend(() => {
    const ended = Deferred.makeUnsafe<never>()
    const listeners = Object.entries({
      ...Record.fromIterableWith(signals, (signal) => [signal, () => Deferred.doneUnsafe(ended, Exit.interrupt())]),
      // A rejection that nothing handles arrives here too.
      uncaughtException: (error: unknown) => Deferred.doneUnsafe(ended, Exit.die(error))
    })
    // They stay through the clean-up, since a terminal that closes may send its signal twice.
    return Effect.acquireUseRelease(
      Effect.sync(() => listeners.forEach(([event, listener]) => process.on(event, listener))),
      () => Effect.raceFirst(main, Deferred.await(ended)),
      () => Effect.sync(() => listeners.forEach(([event, listener]) => process.off(event, listener)))
    )
  })
