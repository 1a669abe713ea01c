/** A run folder as the page's contents. Reading it again takes only what the logs have gained. */
import { RunStoreError } from "@effect-grpo/core"
import { EvalFile, lineReader, messageOf } from "@effect-grpo/core/internal"
import { Effect, Option, Schema, Struct } from "effect"
import { existsSync } from "node:fs"
import { readFile } from "node:fs/promises"
import { join } from "node:path"
import type { EvaluationView, RunView, TaskTally } from "../contents.ts"
import { flatten } from "../flatten.ts"
import { episodeView, Row } from "./episode.ts"
import { GroupSample } from "./GroupSample.ts"

const decodeRow = Schema.decodeOption(Schema.fromJsonString(Row))
const decodeMetrics = Schema.decodeOption(Schema.fromJsonString(Schema.Record(Schema.String, Schema.Finite)))
const RunFile = Schema.Record(Schema.String, Schema.Unknown)

const unreadable = (path: string, problem: unknown): RunStoreError =>
  new RunStoreError({
    reason: "Damaged",
    message: `${path} cannot be read: ${messageOf(problem).split("\n")[0]}.`,
    remedy: "Give the folder of a run, which holds run.json."
  })

const readJson = <A>(path: string, schema: Schema.Codec<A, unknown>): Effect.Effect<A, RunStoreError> =>
  Effect.tryPromise({
    try: async () => new TextDecoder().decode(await readFile(path)),
    catch: (error) =>
      unreadable(path, (error as NodeJS.ErrnoException).code === "ENOENT" ? "there is no such file" : error)
  }).pipe(
    Effect.flatMap((text) =>
      Effect.mapError(Schema.decodeEffect(Schema.fromJsonString(schema))(text), (error) => unreadable(path, error))
    )
  )

const readEvaluations = Effect.fnUntraced(function* (
  path: string
): Effect.fn.Return<ReadonlyArray<EvaluationView>, RunStoreError> {
  const summaries = existsSync(path) ? yield* readJson(path, EvalFile) : {}
  return Object.entries(summaries).map(([name, summary]) => ({ name, ...Struct.omit(summary, ["byTask"]) }))
})

/** `budget` bounds the characters of the episodes that are kept. */
export const runReader = (folder: string, name: string, budget: number): Effect.Effect<RunView, RunStoreError> => {
  const [newMetrics, newEpisodes] = ["metrics.jsonl", "trajectories.jsonl"].map((log) => lineReader(join(folder, log)))
  const metrics: Array<Readonly<Record<string, number>>> = []
  const sample = new GroupSample(budget)
  const tallies = new Map<string, Map<number, TaskTally>>()
  const counts = { episodes: 0, unreadable: 0 }

  const tally = ({ evaluation = "", outcome, task_index: index }: Row, passThreshold: number): void => {
    if (outcome === null) return
    const byTask = tallies.get(evaluation) ?? new Map<number, TaskTally>()
    const task = byTask.get(index) ?? { index, episodes: 0, passed: 0, outcomes: 0 }
    tallies.set(evaluation, byTask.set(index, task))
    task.episodes++
    task.passed += Number(outcome >= passThreshold)
    task.outcomes += outcome
  }

  return Effect.gen(function* () {
    const record = flatten(yield* readJson(join(folder, "run.json"), RunFile))
    const training = {
      beta: Number(record["settings.beta"] ?? 0),
      masksTruncated: record["settings.mask_truncated_completions"] === "true"
    }
    const onMetrics = (line: string): void => {
      const row = Option.getOrUndefined(decodeMetrics(line))
      if (row?.step === undefined) counts.unreadable++
      else metrics.push(row)
    }
    const onEpisode = (line: string): void => {
      const row = Option.getOrUndefined(decodeRow(line))
      counts[row ? "episodes" : "unreadable"]++
      if (row === undefined) return
      tally(row, Number(record["settings.pass_threshold"] ?? 1))
      sample.add(row, episodeView(row, training))
    }
    yield* Effect.tryPromise({
      try: (signal) => Promise.all([newMetrics!(onMetrics, signal), newEpisodes!(onEpisode, signal)]),
      catch: (error) => unreadable(folder, error)
    })
    const evaluations = yield* readEvaluations(join(folder, "eval.json"))
    const tasks = [...tallies].map(([evaluation, byTask]) => [evaluation, [...byTask.values()]] as const)
    return { name, record, metrics, evaluations, tasks, groups: sample.groups, ...counts }
  })
}
