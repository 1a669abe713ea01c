/** Model files on the local disk, whether in the user's folder or in the cache. */
import { type ModelFile, ModelFilesError } from "@effect-grpo/core"
import { Effect, FileSystem, Option, type PlatformError } from "effect"

/** Node reads less than 2 GiB at a time. */
const maxRead = 2 ** 30

/** Explains a file system's error; one that is explained already passes through. */
export const diskError = (error: PlatformError.PlatformError | ModelFilesError): ModelFilesError =>
  error._tag === "ModelFilesError"
    ? error
    : new ModelFilesError({
        reason: "Io",
        message: `A model file could not be read or written: ${error.message}`,
        remedy: "Check the path's permissions and the disk's free space."
      })

/** None when nothing is at `path`, which includes a dangling link. */
export const stat = (
  path: string
): Effect.Effect<Option.Option<FileSystem.File.Info>, ModelFilesError, FileSystem.FileSystem> =>
  FileSystem.FileSystem.use((fs) => fs.stat(path)).pipe(
    Effect.asSome,
    Effect.catchReasons("PlatformError", { NotFound: () => Effect.succeedNone, BadResource: () => Effect.succeedNone }),
    Effect.mapError(diskError)
  )

/** None when `path` is not a file. No descriptor is held between reads. */
export const openFile = Effect.fnUntraced(function* (
  path: string
): Effect.fn.Return<Option.Option<ModelFile>, ModelFilesError, FileSystem.FileSystem> {
  const fs = yield* FileSystem.FileSystem
  const info = yield* stat(path)
  if (Option.isNone(info) || info.value.type !== "File") return Option.none()
  const size = Number(info.value.size)

  const read = Effect.fnUntraced(
    function* (offset: number, length: number) {
      const outside = (): ModelFilesError =>
        new ModelFilesError({
          reason: "Io",
          message: `${path} does not hold ${length} bytes at offset ${offset}.`,
          remedy: "The file is damaged or incomplete: delete it and fetch it again."
        })
      if (![offset, length].every((n) => Number.isInteger(n) && n >= 0) || offset + length > size)
        return yield* outside()
      const file = yield* fs.open(path)
      yield* file.seek(BigInt(offset), "start")
      const bytes = new Uint8Array(length)
      for (let filled = 0; filled < length;) {
        const count = yield* file.read(bytes.subarray(filled, filled + maxRead))
        if (count === 0) return yield* outside()
        filled += count
      }
      return bytes
    },
    Effect.scoped,
    Effect.mapError(diskError)
  )
  return Option.some({ location: path, size, read })
})

/** Whether `name` stays inside the folder that it is joined to. Names come from index files and from the hub. */
export const staysInside = (name: string): boolean =>
  name.split("/").every((part) => part !== "" && part !== "." && part !== ".." && !/[\\\0]/.test(part))

/** 0 when nothing is at `path`. */
export const sizeOf = (path: string): Effect.Effect<number, ModelFilesError, FileSystem.FileSystem> =>
  Effect.map(stat(path), Option.match({ onNone: () => 0, onSome: (info) => Number(info.size) }))
