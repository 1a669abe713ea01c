/** A run on disk. `docs/run-folder.md` describes the files. */
import { type EvaluationSummary, Json, RunStore, RunStoreError } from "@effect-grpo/core"
import { encodeRun, encodeTrajectory, EvalFile } from "@effect-grpo/core/internal"
import * as NodeFileSystem from "@effect/platform-node/NodeFileSystem"
import { Effect, Exit, FileSystem, Layer, type PlatformError, Schema, Semaphore, String } from "effect"
import { join } from "node:path"
import manifest from "../../../../package.json" with { type: "json" }
import { flush, writeDurably } from "./files.ts"
import { altersMeaning, changesBetween, withDefaults } from "./folder/changes.ts"
import { recoverCheckpoint, writeCheckpoint } from "./folder/checkpoints.ts"
import { DiagnosticsLog, diagnosticsName } from "./folder/DiagnosticsLog.ts"
import { chooseAnother, exists, unwritable } from "./folder/errors.ts"
import { readEpisodes, sortEpisodes } from "./folder/evaluationRows.ts"
import { appendRows, trimAfter } from "./folder/logs.ts"
import { reserve, staging } from "./folder/reserve.ts"
import { readEvaluations, readRun } from "./folder/saved.ts"

/** Whether the folder may hold a run already. */
export interface Options {
  /** Continue the folder's run from its last checkpoint, or its evaluation after its last episode. In a new or empty folder, a run begins as usual. */
  readonly resume?: boolean | undefined
  /** With `resume`, what the folder may hold although its run has not begun, such as the sub-folder of a warm start. */
  readonly prepared?: ReadonlyArray<string> | undefined
}

const versions = { [manifest.name]: manifest.version, node: process.versions.node }

const encodeJson = (value: unknown): Uint8Array =>
  new TextEncoder().encode(`${JSON.stringify(JSON.parse(Json.stringify(value)), null, 2)}\n`)

const encodeEvaluations = (summaries: typeof EvalFile.Type): Effect.Effect<unknown> =>
  Effect.orDie(Schema.encodeEffect(EvalFile)(summaries))

const refuseChanges = Effect.fnUntraced(function* (
  folder: string,
  saved: Json.JsonObject,
  wanted: Json.JsonObject,
  mayChange: ReadonlyArray<string>
): Effect.fn.Return<void, RunStoreError> {
  const changes = changesBetween(saved, wanted)
  const refused = changes.filter((change) => altersMeaning(change, mayChange.map(String.camelToSnake)))
  if (refused.length > 0) {
    return yield* new RunStoreError({
      reason: "Changed",
      message: `The run in ${folder} cannot resume with these changes: ${refused.map(({ text }) => text).join("; ")}.`,
      remedy:
        saved.get("method") === "eval"
          ? "Resume it as it was, or evaluate into a new folder."
          : `Resume it as it was, or start a new run from its adapter, with --adapter ${join(folder, "adapter")}.`
    })
  }
  for (const { name, text } of changes) {
    if (name.startsWith("digests.")) yield* Effect.logWarning(`Since the run began, ${text}.`)
  }
  if (changes.some(({ name }) => /^device\.(name|driver|kernels|variants)/.test(name))) {
    yield* Effect.logWarning("The run began on another device or with other kernels, so it will round differently.")
  }
})

const make = Effect.fnUntraced(function* (folder: string, { prepared = [], resume = false }: Options) {
  const fs = yield* FileSystem.FileSystem
  const lock = yield* Semaphore.make(1)
  const stage = join(folder, staging)
  const trajectoryLog = join(folder, "trajectories.jsonl")
  const metricsLog = join(folder, "metrics.jsonl")
  const heldOutLog = join(folder, "held_out.jsonl")
  const diagnostics = new DiagnosticsLog(join(folder, diagnosticsName))

  const guarded = <A, E extends RunStoreError = never>(
    write: Effect.Effect<A, E | PlatformError.PlatformError, FileSystem.FileSystem>
  ): Effect.Effect<A, RunStoreError> =>
    write.pipe(
      Effect.onError(() => Effect.ignore(fs.remove(stage, { recursive: true }))),
      Effect.mapError((error) => (error._tag === "PlatformError" ? unwritable(folder, error) : error)),
      Effect.provideService(FileSystem.FileSystem, fs),
      Effect.uninterruptible,
      lock.withPermits(1)
    )

  const hasRun = yield* Effect.catchTag(reserve(folder, resume, prepared), "PlatformError", (error) =>
    Effect.fail(unwritable(folder, error))
  )
  const saved = hasRun ? yield* readRun(folder) : undefined
  const evaluations = new Map<string, EvaluationSummary>(hasRun ? yield* readEvaluations(folder) : [])
  let hasBegun = false
  /** Episodes have been logged as they ended, and whether any of them did not fail. */
  const logged = { isUnsorted: false, hasResult: hasRun }
  /** The evaluations whose stored episodes have been taken up. */
  const resumed = new Set<string>()

  // Failed episodes alone are no result, and must not keep the corrected command out of the folder.
  yield* Effect.addFinalizer((exit) =>
    Exit.isFailure(exit) && logged.isUnsorted && !logged.hasResult
      ? Effect.ignore(fs.remove(trajectoryLog))
      : Effect.void
  )

  const replaceJson = Effect.fnUntraced(function* (name: string, value: unknown) {
    yield* writeDurably(stage, encodeJson(value))
    yield* fs.rename(stage, join(folder, name))
  })

  const replaceFolder = Effect.fnUntraced(function* (name: string, files: ReadonlyMap<string, Uint8Array>) {
    const target = join(folder, name)
    yield* fs.makeDirectory(stage, { recursive: true })
    for (const [file, contents] of files) yield* writeDurably(join(stage, file), contents)
    if (!(yield* fs.exists(target))) return yield* fs.rename(stage, target)
    // No rename replaces a full folder. An adapter's config stays the same within a run, so one for each file is as good.
    for (const file of files.keys()) yield* fs.rename(join(stage, file), join(target, file))
    yield* fs.remove(stage, { recursive: true })
  })

  const writeEvaluations = Effect.gen(function* () {
    yield* replaceJson("eval.json", yield* encodeEvaluations(Object.fromEntries(evaluations)))
  })

  const rewind = Effect.gen(function* () {
    const hasSteps = (yield* fs.exists(metricsLog)) || (yield* fs.exists(trajectoryLog))
    const checkpoint = yield* recoverCheckpoint(folder, stage, hasSteps)
    const last = checkpoint?.step ?? 0
    for (const log of [metricsLog, trajectoryLog, heldOutLog, join(folder, diagnosticsName)])
      yield* trimAfter(log, last)
    const later = [...evaluations].filter(([, { step = 0 }]) => step > last)
    for (const [name] of later) evaluations.delete(name)
    if (later.length > 0) yield* writeEvaluations
    return checkpoint
  })

  return RunStore.of({
    begin: Effect.fnUntraced(function* (run, mayChange = [], formerData) {
      if (hasBegun) return yield* exists(folder, "already holds a run", chooseAnother)
      const record = Json.object(encodeRun(run, versions))
      // Only the first release wrote no digests.
      const mayBeFormer = saved && !saved.has("digests") && saved.get("data") !== run.data
      const isFormer = mayBeFormer && formerData !== undefined && saved.get("data") === (yield* formerData)
      if (saved) {
        const comparable = new Map([...withDefaults(saved, run), ...(isFormer ? [["data", run.data!] as const] : [])])
        yield* refuseChanges(folder, comparable, record, mayChange)
      }
      if (isFormer)
        yield* Effect.logWarning("An earlier release read these rows otherwise. The run goes on with today's tokens.")
      const checkpoint = saved && run.method !== "eval" ? yield* rewind : undefined
      if (saved && run.method === "eval") yield* trimAfter(trajectoryLog, 0)
      // The record of where and from what the run began stays. Without a checkpoint, its precision is chosen anew.
      const renewed = [...record].filter(
        ([key]) =>
          key === "settings" ||
          (key === "precision" && !checkpoint) ||
          (key === "digests" && !saved?.has(key)) ||
          (key === "data" && isFormer)
      )
      yield* replaceJson("run.json", saved ? new Map([...saved, ...renewed]) : record)
      hasBegun = true
      diagnostics.flush(checkpoint?.step ?? 0)
      return checkpoint
    }, guarded),

    // The metrics come last, so a step that has its row there is whole.
    recordStep: Effect.fnUntraced(function* ({ metrics, step, trajectories }) {
      const rows = trajectories.map((trajectory) => encodeTrajectory(step, trajectory))
      yield* appendRows(trajectoryLog, rows)
      logged.hasResult = true
      diagnostics.flush(step)
      yield* appendRows(metricsLog, [{ step, ...metrics }])
    }, guarded),

    saveAdapter: (files) => guarded(replaceFolder("adapter", files)),

    saveIfBest: Effect.fnUntraced(function* (name, summary, files) {
      // A resume may have trimmed the best from the evaluations, and a run of an earlier release has only those.
      const rivals = [...(yield* readEvaluations(join(folder, "best"))), ...evaluations]
      if (rivals.some(([, { outcome, step }]) => step !== undefined && outcome >= summary.outcome)) return
      yield* replaceFolder(
        "best",
        new Map([...files, ["eval.json", encodeJson(yield* encodeEvaluations({ [name]: summary }))]])
      )
    }, guarded),

    saveCheckpoint: Effect.fnUntraced(function* (checkpoint, keep) {
      // After a power cut, the logs must reach at least as far as the checkpoint.
      for (const path of [trajectoryLog, metricsLog, folder]) yield* flush(path)
      yield* writeCheckpoint(folder, stage, checkpoint, keep)
    }, guarded),

    recordEvaluation: Effect.fnUntraced(function* (name, summary, episodes = []) {
      const rows = episodes.map((episode) => encodeTrajectory(0, episode, name))
      yield* appendRows(trajectoryLog, rows)
      if (logged.isUnsorted) yield* sortEpisodes(trajectoryLog, stage)
      Object.assign(logged, { isUnsorted: false, hasResult: true })
      diagnostics.flush()
      evaluations.set(name, summary)
      yield* writeEvaluations
    }, guarded),

    recordHeldOut: Effect.fnUntraced(function* (name, step, episodes) {
      yield* trimAfter(heldOutLog, step - 1)
      yield* appendRows(
        heldOutLog,
        episodes.map((episode) => encodeTrajectory(step, episode, name))
      )
    }, guarded),

    recordDiagnostic: (diagnostic) => diagnostics.add(diagnostic),

    evaluations: Effect.sync(() => new Map(evaluations)),

    episodeLog: Effect.fnUntraced(function* (name) {
      const resumes = saved?.get("method") === "eval" && hasBegun && !resumed.has(name)
      resumed.add(name)
      logged.isUnsorted ||= resumes
      return {
        earlier: resumes ? yield* readEpisodes(trajectoryLog, name) : [],
        append: Effect.fnUntraced(function* (episode) {
          yield* appendRows(trajectoryLog, [encodeTrajectory(0, episode, name)])
          logged.isUnsorted = true
          logged.hasResult ||= episode.ending !== "failed"
        }, guarded)
      }
    })
  })
})

/** Keeps a run in `folder`, which must be new or empty unless it resumes. It is claimed when the Layer is built. */
export const layer = (folder: string, options: Options = {}): Layer.Layer<RunStore, RunStoreError> =>
  Layer.effect(RunStore, make(folder, options)).pipe(Layer.provide(NodeFileSystem.layer))

/** The folder's `run.json`, if it has one. */
export const read = (folder: string): Effect.Effect<Json.JsonObject | undefined, RunStoreError> =>
  Effect.provide(readRun(folder), NodeFileSystem.layer)
