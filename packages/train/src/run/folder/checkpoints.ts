/** `checkpoints/step-N`. One appears and disappears by a rename, so a folder of that name is never half there. */
import { type Checkpoint, RunStoreError } from "@effect-grpo/core"
import { sha256 } from "@effect-grpo/core/internal"
import { Effect, FileSystem, Option, Schema } from "effect"
import { join } from "node:path"
import { flush, writeDurably } from "../files.ts"

export const checkpointsName = "checkpoints"
const manifestName = "checkpoint.json"

const Manifest = Schema.fromJsonString(
  Schema.Struct({ step: Schema.Int, sha256: Schema.Record(Schema.String, Schema.String), state: Schema.Unknown })
)

const pathOf = (folder: string, step: number): string => join(folder, checkpointsName, `step-${step}`)

/** Latest first. */
const savedSteps = Effect.fnUntraced(function* (folder: string) {
  const fs = yield* FileSystem.FileSystem
  const parent = join(folder, checkpointsName)
  const names = (yield* fs.exists(parent)) ? yield* fs.readDirectory(parent) : []
  return names.flatMap((name) => (/^step-\d+$/.test(name) ? Number(name.slice(5)) : [])).sort((a, b) => b - a)
})

const discard = Effect.fnUntraced(function* (folder: string, stage: string, steps: ReadonlyArray<number>) {
  const fs = yield* FileSystem.FileSystem
  for (const step of steps) {
    yield* fs.rename(pathOf(folder, step), stage)
    yield* fs.remove(stage, { recursive: true })
  }
})

export const writeCheckpoint = Effect.fnUntraced(function* (
  folder: string,
  stage: string,
  { files, state, step }: Checkpoint,
  keep: number
) {
  const fs = yield* FileSystem.FileSystem
  const digests = Object.fromEntries([...files].map(([name, contents]) => [name, sha256(contents)]))
  const manifest = new TextEncoder().encode(`${JSON.stringify({ step, sha256: digests, state })}\n`)
  yield* fs.makeDirectory(stage)
  for (const [name, contents] of [...files, [manifestName, manifest] as const]) {
    yield* writeDurably(join(stage, name), contents)
  }
  yield* flush(stage)
  yield* fs.makeDirectory(join(folder, checkpointsName), { recursive: true })
  yield* fs.rename(stage, pathOf(folder, step))
  yield* flush(join(folder, checkpointsName))
  yield* discard(folder, stage, (yield* savedSteps(folder)).slice(keep))
})

/** None if a file is missing or has changed. Any other fault in reading is no proof of damage, and fails. */
const readCheckpoint = Effect.fnUntraced(
  function* (folder: string, step: number) {
    const fs = yield* FileSystem.FileSystem
    const path = pathOf(folder, step)
    const manifest = Schema.decodeOption(Manifest)(yield* fs.readFileString(join(path, manifestName)))
    if (Option.isNone(manifest) || manifest.value.step !== step) return Option.none()
    const files = new Map<string, Uint8Array>()
    for (const [name, expected] of Object.entries(manifest.value.sha256)) {
      files.set(name, yield* fs.readFile(join(path, name)))
      if (sha256(files.get(name)!) !== expected) return Option.none()
    }
    return Option.some<Checkpoint>({ step, state: manifest.value.state, files })
  },
  Effect.catchReason("PlatformError", "NotFound", () => Effect.succeedNone)
)

/** The latest whole checkpoint. Damaged ones after it are removed, since their steps will be taken again. */
export const recoverCheckpoint = Effect.fnUntraced(function* (folder: string, stage: string, hasSteps: boolean) {
  const steps = yield* savedSteps(folder)
  for (const [at, step] of steps.entries()) {
    const checkpoint = yield* readCheckpoint(folder, step)
    if (Option.isSome(checkpoint)) return yield* Effect.as(discard(folder, stage, steps.slice(0, at)), checkpoint.value)
    yield* Effect.logWarning(`The checkpoint ${pathOf(folder, step)} is damaged.`)
  }
  if (!hasSteps) return yield* Effect.as(discard(folder, stage, steps), undefined)
  return yield* new RunStoreError({
    reason: "Damaged",
    message: `The run in ${folder} has no whole checkpoint to resume from.`,
    remedy: `Start a new run from its adapter, with --adapter ${join(folder, "adapter")}.`
  })
})
