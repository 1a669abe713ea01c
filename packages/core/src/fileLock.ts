/**
 * A lock among processes. Node has no `flock`, so it is a numbered file, created exclusively, that names its process. One
 * left by a dead holder is stepped over and never replaced, so two processes that find it still race for a single file.
 */
import { Clock, Effect, FileSystem, Option, type PlatformError, Predicate, Result, Schedule, type Scope } from "effect"
import { hostname } from "node:os"
import { setTimeout } from "node:timers/promises"

/** A restarted container has its old process id again, so a lock also says when its process started. */
const started = String(Math.floor(performance.timeOrigin))

const isRunning = (pid: number): boolean => {
  const sent = Result.try(() => process.kill(pid, 0))
  return Result.isSuccess(sent) || !(Predicate.hasProperty(sent.failure, "code") && sent.failure.code === "ESRCH")
}

/** A holder on another host cannot be checked, and counts as alive. One that never finishes writing its name is dead. */
const hasDied = Effect.fnUntraced(function* (fs: FileSystem.FileSystem, path: string) {
  for (let tries = 0; tries < 40; tries++) {
    const [, pid, since, host] = /^(\d+) (\d+) (.*)\n$/.exec(yield* fs.readFileString(path)) ?? []
    if (host !== undefined)
      return host === hostname() && (Number(pid) === process.pid ? since !== started : !isRunning(Number(pid)))
    yield* Effect.promise(() => setTimeout(50))
  }
  return true
})

const hasExpired = (
  fs: FileSystem.FileSystem,
  path: string,
  millis: number
): Effect.Effect<boolean, PlatformError.PlatformError> =>
  Effect.zipWith(fs.stat(path), Clock.currentTimeMillis, ({ mtime }, now) =>
    Option.exists(mtime, (time) => Math.abs(now - time.getTime()) > millis)
  )

/**
 * Holds the lock until the scope closes, or gives false if another does. With `expiryMillis`, a holder lives for as long
 * as it keeps touching its file, which also works across hosts.
 */
export const tryLock = Effect.fnUntraced(function* (
  pathOf: (number: number) => string,
  expiryMillis?: number
): Effect.fn.Return<boolean, PlatformError.PlatformError, FileSystem.FileSystem | Scope.Scope> {
  const fs = yield* FileSystem.FileSystem
  const paths = [pathOf(0)]
  const create = (path: string): Effect.Effect<boolean, PlatformError.PlatformError> =>
    fs.writeFileString(path, `${process.pid} ${started} ${hostname()}\n`, { flag: "wx" }).pipe(
      Effect.as(true),
      Effect.catchReason("PlatformError", "AlreadyExists", () => Effect.succeed(false))
    )
  while (!(yield* create(paths.at(-1)!))) {
    const isDead = expiryMillis ? hasExpired(fs, paths.at(-1)!, expiryMillis) : hasDied(fs, paths.at(-1)!)
    // Its holder may have just left. Stepping over it would let another process take its number.
    if (!(yield* Effect.orElseSucceed(isDead, () => false))) return false
    paths.push(pathOf(paths.length))
  }
  yield* Effect.addFinalizer(() => Effect.forEach(paths, (path) => Effect.ignore(fs.remove(path))))
  const touch = Effect.flatMap(Clock.currentTimeMillis, (now) => fs.utimes(paths.at(-1)!, now / 1000, now / 1000))
  if (expiryMillis) yield* Effect.forkScoped(Effect.repeat(Effect.ignore(touch), Schedule.spaced(expiryMillis / 10)))
  return true
}, Effect.uninterruptible)
