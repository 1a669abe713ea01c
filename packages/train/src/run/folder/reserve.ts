import { tryLock } from "@effect-grpo/core/internal"
import { Effect, Exit, FileSystem } from "effect"
import { rmdir } from "node:fs/promises"
import { join } from "node:path"
import { checkpointsName } from "./checkpoints.ts"
import { diagnosticsName } from "./DiagnosticsLog.ts"
import { chooseAnother, exists } from "./errors.ts"

/** Where a file is written before it is renamed into place. */
export const staging = ".staging"

/** What a run writes before its first step, none of which is a result. */
const preamble = ["run.json", "adapter", "best", "held_out.jsonl", checkpointsName, diagnosticsName, staging]

/**
 * Holds the folder until the scope closes, and says whether it has a run to resume. A new run that fails or is stopped
 * without a result leaves it as found.
 */
export const reserve = Effect.fnUntraced(function* (folder: string, resume: boolean, prepared: ReadonlyArray<string>) {
  const fs = yield* FileSystem.FileSystem
  const contents = Effect.map(fs.readDirectory(folder), (names) => names.filter((name) => !/^\.claim-\d+$/.test(name)))
  const removeAll = (paths: ReadonlyArray<string>): Effect.Effect<void> =>
    Effect.forEach(paths, (path) => Effect.ignore(fs.remove(path, { recursive: true })), { discard: true })

  if (!(yield* fs.exists(folder))) {
    yield* fs.makeDirectory(folder, { recursive: true })
    // Unlike `remove`, `rmdir` refuses a folder that holds anything.
    yield* Effect.addFinalizer(() => Effect.ignore(Effect.tryPromise(() => rmdir(folder))))
  }

  if (!(yield* tryLock((number) => join(folder, `.claim-${number}`)))) {
    const remedy = "Wait for that run, or choose another folder. If none is running, delete the folder's .claim files."
    return yield* exists(folder, "is in use by another run", remedy)
  }

  const all = (yield* contents).filter((name) => name !== staging)
  const found = all.filter((name) => !resume || !prepared.includes(name))
  const hasRun = found.includes("run.json")
  if (found.length > 0 && !(resume && hasRun)) {
    const remedy = hasRun ? "Continue its run with --resume, or choose a new folder." : chooseAnother
    return yield* exists(folder, resume ? "is not empty, and holds no run to resume" : "is not empty", remedy)
  }
  yield* removeAll([join(folder, staging)])
  if (hasRun) return true

  if (resume && all.length === 0)
    yield* Effect.logWarning(`There is no run to resume in ${folder}, so one begins there.`)
  const discardPreamble = Effect.flatMap(contents, (names) =>
    names.every((name) => preamble.includes(name)) ? removeAll(names.map((name) => join(folder, name))) : Effect.void
  )
  yield* Effect.addFinalizer((exit) => (Exit.isFailure(exit) ? Effect.ignore(discardPreamble) : Effect.void))
  return false
}, Effect.uninterruptible)
