/** A folder that receives all of an export or none of it. */
import { ExportError } from "@effect-grpo/core"
import { removeCreated } from "@effect-grpo/core/internal"
import { Effect, Exit, type Scope, Stream } from "effect"
import { mkdir, open, readdir, rename, rm, rmdir } from "node:fs/promises"
import { dirname, join, resolve } from "node:path"

/** Inside the folder and not beside it, since the folder may be a mount point or a link to another disk. */
const staging = ".partial"

/** A file's name within the folder, and its contents. */
export type OutputFile<E> = readonly [name: string, contents: Stream.Stream<Uint8Array, E>]

const onDisk = <A>(folder: string, action: () => Promise<A>): Effect.Effect<A, ExportError> =>
  Effect.tryPromise({
    try: action,
    catch: (error) =>
      new ExportError({
        reason: "Io",
        message: `Cannot write the folder ${folder}: ${(error as Error).message}.`,
        remedy: "Choose a folder that you can write, on a disk with free space."
      })
  }).pipe(
    // A call that was abandoned could still create something after the clean-up.
    Effect.uninterruptible
  )

/** Holds the folder, which must be new or empty. If the scope fails, the disk is left as it was found. */
const reserve = Effect.fnUntraced(function* (folder: string): Effect.fn.Return<void, ExportError, Scope.Scope> {
  const undo = (action: () => Promise<unknown>): Effect.Effect<void, never, Scope.Scope> =>
    Effect.addFinalizer((exit) => (Exit.isFailure(exit) ? Effect.ignore(onDisk(folder, action)) : Effect.void))

  const outermost = yield* onDisk(folder, () => mkdir(resolve(folder), { recursive: true }))
  yield* undo(() => removeCreated(folder, outermost))
  const contents = yield* onDisk(folder, () => readdir(folder))
  if (contents.length > 0) {
    const isClaimed = contents.includes(staging)
    return yield* new ExportError({
      reason: "Exists",
      message: `The folder ${folder} ${isClaimed ? "holds an export that is running or was killed" : "is not empty"}.`,
      remedy: `Choose a new or empty folder${isClaimed ? ", or delete this one" : ": nothing is ever overwritten"}.`
    })
  }
  // Of two exports that both found the folder empty, this fails for the second.
  yield* onDisk(folder, () => mkdir(join(folder, staging)))
  yield* undo(() => rm(join(folder, staging), { recursive: true }))
}, Effect.uninterruptible)

const stage = Effect.fnUntraced(function* <E>(
  folder: string,
  [name, contents]: OutputFile<E>
): Effect.fn.Return<void, E | ExportError, Scope.Scope> {
  const path = join(folder, staging, name)
  yield* onDisk(folder, () => mkdir(dirname(path), { recursive: true }))
  const file = yield* Effect.acquireRelease(
    onDisk(folder, () => open(path, "wx")),
    (file) => Effect.ignore(onDisk(folder, () => file.close()))
  )
  yield* Stream.runForEach(contents, (bytes) => onDisk(folder, () => file.appendFile(bytes)))
  yield* onDisk(folder, () => file.sync())
}, Effect.scoped)

/** A loader looks for a config first, so that appears last. */
const publish = async (folder: string): Promise<void> => {
  const isConfig = (name: string): number => Number(/^(adapter_)?config\.json$/.test(name))
  const names = (await readdir(join(folder, staging))).sort((a, b) => isConfig(a) - isConfig(b))
  try {
    for (const name of names) await rename(join(folder, staging, name), join(folder, name))
    await rmdir(join(folder, staging))
  } catch (error) {
    for (const name of names) await rm(join(folder, name), { recursive: true, force: true })
    throw error
  }
}

/** `files` runs once the folder is held, so that a taken folder fails before anything is downloaded. */
export const writeFolder = <E, E2, R>(
  folder: string,
  files: Effect.Effect<ReadonlyArray<OutputFile<E2>>, E, R>
): Effect.Effect<void, E | E2 | ExportError, Exclude<R, Scope.Scope>> =>
  reserve(folder).pipe(
    Effect.andThen(files),
    Effect.flatMap(Effect.forEach((file) => stage(folder, file))),
    Effect.andThen(onDisk(folder, () => publish(folder))),
    Effect.scoped
  )
