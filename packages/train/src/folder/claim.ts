/**
 * One writer for each folder. A claim is a numbered file, created exclusively, that names its process. One left by a
 * dead process is stepped over and never replaced, so two processes that find it still race for a single file.
 */
import { Effect, FileSystem, type PlatformError, Predicate } from "effect"
import { hostname } from "node:os"
import { join } from "node:path"

export const isClaim = (name: string): boolean => /^\.claim-\d+$/.test(name)

/** A holder that cannot be checked, because it is on another host or still writing its name, counts as alive. */
const isDead = (holder: string): boolean => {
  const [, pid, host] = /^(\d+) (.*)\n$/.exec(holder) ?? []
  if (host !== hostname()) return false
  try {
    return !process.kill(Number(pid), 0)
  } catch (error) {
    return Predicate.hasProperty(error, "code") && error.code === "ESRCH"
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
    const won = yield* fs.writeFileString(path, `${process.pid} ${hostname()}\n`, { flag: "wx" }).pipe(
      Effect.as(true),
      Effect.catchReason("PlatformError", "AlreadyExists", () => Effect.succeed(false))
    )
    if (won) return paths
    if (!isDead(yield* Effect.orElseSucceed(fs.readFileString(path), () => ""))) return undefined
  }
})
