/** Lets one process at a time fetch a file. Node has no `flock`, so a lease is a file that its holder keeps touching. */
import { Clock, Effect, FileSystem, Option, type PlatformError, Schedule, type Scope } from "effect"

/** A lease untouched for this long belonged to a process that was killed. */
const staleMillis = 10_000

/** Holds the lease at `path` until the scope closes. `whileWaiting` runs between tries. */
export const lease = Effect.fnUntraced(function* <E, R>(
  path: string,
  whileWaiting: Effect.Effect<void, E, R>
): Effect.fn.Return<void, PlatformError.PlatformError | E, FileSystem.FileSystem | Scope.Scope | R> {
  const fs = yield* FileSystem.FileSystem
  const remove = Effect.ignore(fs.remove(path))
  const take = Effect.acquireRelease(fs.writeFileString(path, "", { flag: "wx" }), () => remove).pipe(
    Effect.as(true),
    Effect.catchReason("PlatformError", "AlreadyExists", () => Effect.succeed(false))
  )
  while (!(yield* take)) {
    const touched = Option.flatMap(yield* Effect.option(fs.stat(path)), (info) => info.mtime)
    const now = yield* Clock.currentTimeMillis
    if (Option.exists(touched, (time) => Math.abs(now - time.getTime()) > staleMillis))
      yield* fs.remove(path, { force: true })
    else yield* Effect.andThen(whileWaiting, Effect.sleep("200 millis"))
  }
  yield* Clock.currentTimeMillis.pipe(
    Effect.flatMap((now) => Effect.ignore(fs.utimes(path, now / 1000, now / 1000))),
    Effect.repeat(Schedule.spaced(staleMillis / 10)),
    Effect.forkScoped
  )
})
