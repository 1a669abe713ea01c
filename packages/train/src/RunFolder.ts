/** A run on disk. `docs/run-folder.md` describes the files. */
import { type EvaluationSummary, Json, RunStore, RunStoreError } from "@effect-grpo/core"
import { encodeRun, encodeTrajectory } from "@effect-grpo/core/internal"
import * as NodeFileSystem from "@effect/platform-node/NodeFileSystem"
import { Effect, Exit, FileSystem, Layer, type PlatformError, Semaphore } from "effect"
import { rmdir } from "node:fs/promises"
import { join } from "node:path"
import manifest from "../../../package.json" with { type: "json" }
import { claim, isClaim } from "./claim.ts"
import { describeFailure, writeDurably } from "./files.ts"

const versions = { [manifest.name]: manifest.version, node: process.versions.node }

/** Where a file is written before it is renamed into place. */
const staging = ".staging"

/** What a run writes before its first step, none of which is a result. */
const preamble = ["run.json", "adapter", staging]

const exists = (folder: string, state: string): RunStoreError =>
  new RunStoreError({
    reason: "Exists",
    message: `The folder ${folder} ${state}.`,
    remedy: "Choose a new folder for this run: one is never overwritten."
  })

const unwritable = (folder: string, error: PlatformError.PlatformError): RunStoreError =>
  new RunStoreError({
    reason: "Io",
    message: `Cannot write the run folder ${folder}: ${describeFailure(error)}.`,
    remedy: "Choose a folder that you can write, on a disk with free space."
  })

/** Holds an empty folder until the scope closes. A run that fails or is stopped without a result leaves it as found. */
const reserve = Effect.fnUntraced(function* (folder: string) {
  const fs = yield* FileSystem.FileSystem
  const contents = Effect.map(fs.readDirectory(folder), (names) => names.filter((name) => !isClaim(name)))
  const removeAll = (paths: ReadonlyArray<string>): Effect.Effect<void> =>
    Effect.forEach(paths, (path) => Effect.ignore(fs.remove(path, { recursive: true })), { discard: true })

  if (!(yield* fs.exists(folder))) {
    yield* fs.makeDirectory(folder, { recursive: true })
    // Unlike `remove`, `rmdir` refuses a folder that holds anything.
    yield* Effect.addFinalizer(() => Effect.ignore(Effect.tryPromise(() => rmdir(folder))))
  }

  const claims = yield* claim(folder)
  if (claims === undefined) return yield* exists(folder, "is in use by another run")
  yield* Effect.addFinalizer(() => removeAll(claims))
  if ((yield* contents).length > 0) return yield* exists(folder, "is not empty")

  const discardPreamble = Effect.flatMap(contents, (names) =>
    names.every((name) => preamble.includes(name)) ? removeAll(names.map((name) => join(folder, name))) : Effect.void
  )
  yield* Effect.addFinalizer((exit) => (Exit.isFailure(exit) ? Effect.ignore(discardPreamble) : Effect.void))
}, Effect.uninterruptible)

const make = Effect.fnUntraced(function* (folder: string) {
  const fs = yield* FileSystem.FileSystem
  const lock = yield* Semaphore.make(1)
  const stage = join(folder, staging)
  const evaluations = new Map<string, EvaluationSummary>()

  const guarded = <E extends RunStoreError = never>(
    write: Effect.Effect<void, E | PlatformError.PlatformError, FileSystem.FileSystem>
  ): Effect.Effect<void, RunStoreError> =>
    write.pipe(
      Effect.mapError((error) => (error._tag === "PlatformError" ? unwritable(folder, error) : error)),
      Effect.provideService(FileSystem.FileSystem, fs),
      Effect.uninterruptible,
      lock.withPermits(1)
    )

  const replaceJson = Effect.fnUntraced(function* (name: string, value: unknown) {
    const text = JSON.stringify(JSON.parse(Json.stringify(value)), null, 2)
    yield* writeDurably(stage, new TextEncoder().encode(`${text}\n`))
    yield* fs.rename(stage, join(folder, name))
  })

  const appendRows = (name: string, rows: ReadonlyArray<unknown>): Effect.Effect<void, PlatformError.PlatformError> =>
    rows.length === 0
      ? Effect.void
      : fs.writeFileString(join(folder, name), rows.map((row) => `${Json.stringify(row)}\n`).join(""), { flag: "a" })

  yield* Effect.catchTag(reserve(folder), "PlatformError", (error) => Effect.fail(unwritable(folder, error)))

  return RunStore.of({
    begin: Effect.fnUntraced(function* (run) {
      if (yield* fs.exists(join(folder, "run.json"))) return yield* exists(folder, "already holds a run")
      yield* replaceJson("run.json", encodeRun(run, versions))
    }, guarded),

    // The metrics come last, so a step that has its row there is whole.
    recordStep: Effect.fnUntraced(function* ({ metrics, step, trajectories }) {
      const rows = trajectories.map((trajectory) => encodeTrajectory(step, trajectory))
      yield* appendRows("trajectories.jsonl", rows)
      yield* appendRows("metrics.jsonl", [{ step, ...metrics }])
    }, guarded),

    saveAdapter: Effect.fnUntraced(function* (files) {
      const adapter = join(folder, "adapter")
      yield* fs.makeDirectory(stage, { recursive: true })
      for (const [name, contents] of files) yield* writeDurably(join(stage, name), contents)
      if (!(yield* fs.exists(adapter))) return yield* fs.rename(stage, adapter)
      // No rename replaces a full folder. Only the weights change within a run, so one for each file is as good.
      for (const name of files.keys()) yield* fs.rename(join(stage, name), join(adapter, name))
      yield* fs.remove(stage, { recursive: true })
    }, guarded),

    recordEvaluation: Effect.fnUntraced(function* (name, summary) {
      yield* replaceJson("eval.json", evaluations.set(name, summary))
    }, guarded)
  })
})

/** Keeps a run in `folder`, which must be new or empty. The folder is claimed when the Layer is built. */
export const layer = (folder: string): Layer.Layer<RunStore, RunStoreError> =>
  Layer.effect(RunStore, make(folder)).pipe(Layer.provide(NodeFileSystem.layer))
