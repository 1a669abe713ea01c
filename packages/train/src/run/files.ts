import { systemWords } from "@effect-grpo/core/internal"
import { Effect, FileSystem, type PlatformError } from "effect"

export const describeFailure = (error: PlatformError.PlatformError): string => {
  const text = error.cause instanceof Error ? error.cause.message : error.message
  return systemWords(text) ?? text
}

/** Writes through to the disk, so that a rename which follows cannot outlive the contents in a crash. */
export const writeDurably = Effect.fnUntraced(function* (path: string, contents: Uint8Array) {
  const file = yield* (yield* FileSystem.FileSystem).open(path, { flag: "w" })
  if (contents.length > 0) yield* file.writeAll(contents)
  yield* file.sync
}, Effect.scoped)

/** Puts a file's contents, or a folder's list of names, on the disk. Not every system can do the second. */
export const flush = (path: string): Effect.Effect<void, never, FileSystem.FileSystem> =>
  FileSystem.FileSystem.use((fs) => fs.open(path)).pipe(
    Effect.flatMap((file) => file.sync),
    Effect.scoped,
    Effect.ignore
  )
