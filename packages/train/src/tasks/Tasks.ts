/** The rows of a data file as the `Environment`. They give no reward, so `Reward`'s is the outcome. */
import { Environment, type EnvironmentError, InputError, Json, type Task } from "@effect-grpo/core"
import { checkSelection, guardCalls, noSuchTask, promptOf, type TaskSelection } from "@effect-grpo/core/internal"
import { Effect, Layer, Stream } from "effect"
import type { FileRecord } from "../data/files/record.ts"
import { Field } from "../data/layouts/Field.ts"
import { attempt, makeWarner, records } from "../data/records.ts"
import { readTaskRow, type TaskRow } from "./row.ts"

/** Which rows are tasks, and where their prompt is. */
export interface Options extends Pick<TaskSelection, "indices" | "numTasks"> {
  /** It holds text or messages. By default `prompt`, `messages` or `question`, or that of another layout. */
  readonly promptField?: string | undefined
  /** The rows go as they are to an agent with its own loop, so they need no prompt. */
  readonly forAgent?: boolean | undefined
  /** Which files to read of a folder that has several splits; by default `train`. */
  readonly split?: "train" | "eval" | undefined
  /** Says what is wrong with a row, if anything, as an `AnswerReward`'s `check` does. */
  readonly check?: ((row: Json.JsonObject) => string | undefined) | undefined
}

const make = Effect.fnUntraced(function* (
  load: Stream.Stream<FileRecord, InputError>,
  file: string | undefined,
  { check, forAgent, indices, numTasks, promptField }: Options
): Effect.fn.Return<Environment["Service"], EnvironmentError | InputError> {
  yield* checkSelection({ indices, numTasks })
  const warn = makeWarner()
  const read = Effect.fnUntraced(function* ({ fields, source }: FileRecord) {
    const row = new Field(fields)
    const spec = yield* attempt(source, "Correct the row, or leave it out.", () => {
      const answer = forAgent ? undefined : readTaskRow(row, promptField).answer
      const whole = answer === undefined || row.peek("answer") !== null ? fields : new Map(fields).set("answer", answer)
      const problem = check?.(whole)
      return problem === undefined ? whole : row.refuse(problem)
    })
    // The row's other columns are the reward's to read.
    row.ignore(...fields.keys())
    yield* warn(source, row.remarks())
    return spec
  })
  const specs = yield* Stream.runCollect(Stream.mapEffect(Stream.take(load, numTasks ?? Infinity), read))
  if (specs.length === 0) {
    const remedy = "Give one task on each line. A table's first line names its columns."
    return yield* new InputError({ message: `${file ?? "The list"} has no tasks.`, remedy })
  }
  const missing = indices?.find((index) => index >= specs.length)
  if (missing !== undefined) return yield* noSuchTask(file ?? "train", missing, specs.length)
  const tasks = (indices ?? [...specs.keys()]).map((index): Task => ({ index, spec: specs[index]! }))

  return {
    description: { tasks: file, promptField, numTasks, indices, ...(forAgent && { forAgent }) },
    tasks: Effect.succeed(tasks),
    open: ({ spec }) =>
      Effect.sync(() => {
        const asText = (): Omit<TaskRow, "answer"> => ({
          messages: [{ role: "user", content: Json.stringify(spec) }],
          tools: []
        })
        const { messages, tools } = forAgent ? asText() : readTaskRow(new Field(spec), promptField)
        const { call } = guardCalls(tools, () =>
          Effect.succeed({ text: "", reward: null, finished: true, isError: false })
        )
        return { ...promptOf(messages), tools, call, ungraded: true, endsAtCalls: true }
      })
  }
})

/** From JSON Lines, JSON, CSV, TSV or Parquet, or a folder of them. Every row is checked when the Layer is built. */
export const layer = (path: string, options: Options = {}): Layer.Layer<Environment, EnvironmentError | InputError> =>
  Layer.effect(Environment, make(records(path, options.split ?? "train"), path, options))

/** From rows that a program has, which also makes it the mock of `layer`. */
export const layerRows = (
  rows: ReadonlyArray<Readonly<Record<string, unknown>>>,
  options: Options = {}
): Layer.Layer<Environment, EnvironmentError | InputError> => {
  const load = Stream.map(Stream.fromIterable(rows), (row, at) => ({
    source: `Row ${at + 1}`,
    fields: Json.object(row)
  }))
  return Layer.effect(Environment, make(load, undefined, options))
}
