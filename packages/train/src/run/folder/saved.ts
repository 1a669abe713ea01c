/** Reads back what a run wrote about itself. */
import { type EvaluationSummary, Json, RunStoreError } from "@effect-grpo/core"
import { describeIssue, EvalFile, RunFile } from "@effect-grpo/core/internal"
import { Effect, FileSystem, Result, Schema } from "effect"
import { join } from "node:path"
import { describeFailure } from "../files.ts"
import { damaged } from "./errors.ts"

type Read<A> = Effect.Effect<A, RunStoreError, FileSystem.FileSystem>

const readText = (path: string): Read<string | undefined> =>
  FileSystem.FileSystem.use((fs) => fs.readFileString(path)).pipe(
    Effect.catchReason("PlatformError", "NotFound", () => Effect.undefined),
    Effect.mapError((error) => damaged(path, describeFailure(error)))
  )

/** Undefined if there is no `run.json`. */
export const readRun: (folder: string) => Read<Json.JsonObject | undefined> = Effect.fnUntraced(function* (folder) {
  const path = join(folder, "run.json")
  const text = yield* readText(path)
  if (text === undefined) return undefined
  const run = Result.getOrNull(Json.parse(text))
  if (!Json.isObject(run)) return yield* damaged(path, "it is not a JSON object")
  const format = run.get("format")
  if (typeof format === "number" && format > 1) {
    return yield* new RunStoreError({
      reason: "Changed",
      message: `${path} is of format ${format}, which a later effect-grpo wrote.`,
      remedy: "Upgrade effect-grpo."
    })
  }
  yield* Effect.mapError(Schema.decodeEffect(RunFile)(run), (error) => damaged(path, describeIssue(error)))
  return run
})

export const readEvaluations: (folder: string) => Read<ReadonlyArray<readonly [string, EvaluationSummary]>> =
  Effect.fnUntraced(function* (folder) {
    const path = join(folder, "eval.json")
    const summaries = Schema.decodeEffect(Schema.fromJsonString(EvalFile))((yield* readText(path)) ?? "{}")
    return Object.entries(yield* Effect.mapError(summaries, (error) => damaged(path, describeIssue(error))))
  })
