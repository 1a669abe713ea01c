/**
 * One writer for each folder. A claim is a numbered file, created exclusively, that names its process. One left by a
 * dead process is stepped over and never replaced, so two processes that find it still race for a single file.
 */
import { Effect, FileSystem, Option, type PlatformError, Predicate } from "effect"
import { hostname } from "node:os"
import { join } from "node:path"
import { setTimeout } from "node:timers/promises"

export const isClaim = (name: string): boolean => /^\.claim-\d+$/.test(name)

/** A restarted container has its old process id again, so a claim also says when its process started. */
const started = String(Math.floor(performance.timeOrigin))

const holderPattern = /^(\d+) (\d+) (.*)\n$/

/** A holder on another host cannot be checked, and counts as alive. One that never finishes writing its name is dead. */
const isDead = Effect.fnUntraced(function* (path: string): Effect.fn.Return<boolean, never, FileSystem.FileSystem> {
  const fs = yield* FileSystem.FileSystem
  for (let tries = 0; tries < 40; tries++) {
    const holder = yield* Effect.option(fs.readFileString(path))
    // It has just left, or cannot be read. Stepping over it would let another writer take its number.
    if (Option.isNone(holder)) return false
    const [, pid, since, host] = holderPattern.exec(holder.value) ?? []
    if (host !== undefined)
      return host === hostname() && (Number(pid) === process.pid ? since !== started : !isRunning(Number(pid)))
    yield* Effect.promise(() => setTimeout(50))
  }
  return true
})

const isRunning = (pid: number): boolean => {
  try {
    return process.kill(pid, 0)
  } catch (error) {
    return !(Predicate.hasProperty(error, "code") && error.code === "ESRCH")
  }
}

/** The claim files to remove on leaving, the live one last; undefined when another writer holds the folder. */
export const claim = Effect.fnUntraced(function* (
  folder: string
): Effect.fn.Return<ReadonlyArray<string> | undefined, PlatformError.PlatformError, FileSystem.FileSystem> {
  const fs = yield* FileSystem.FileSystem
  const paths: Array<string> = []
  while (true) {
    const path = join(folder, `.claim-${paths.length}`)
    paths.push(path)
    const won = yield* fs.writeFileString(path, `${process.pid} ${started} ${hostname()}\n`, { flag: "wx" }).pipe(
      Effect.as(true),
      Effect.catchReason("PlatformError", "AlreadyExists", () => Effect.succeed(false))
    )
    if (won) return paths
    if (!(yield* isDead(path))) return undefined
  }
})
