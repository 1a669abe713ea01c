/** An evaluation's rows of `trajectories.jsonl`. They are written as its episodes end, and put in order when it does. */
import type { EvaluatedEpisode, RunStoreError } from "@effect-grpo/core"
import { endings, lineReader, messageOf } from "@effect-grpo/core/internal"
import { Effect, FileSystem, Option, Order, Schema } from "effect"
import { damaged } from "./errors.ts"

const decodeRow = Schema.decodeOption(
  Schema.fromJsonString(
    Schema.Struct({
      evaluation: Schema.String,
      group: Schema.Int,
      episode: Schema.optionalKey(Schema.Int),
      ending: Schema.Literals(endings),
      outcome: Schema.NullOr(Schema.Finite),
      reward: Schema.optionalKey(Schema.NullOr(Schema.Finite)),
      rewards: Schema.optionalKey(Schema.Record(Schema.String, Schema.Finite))
    })
  )
)

interface Line {
  readonly start: number
  readonly end: number
  /** Undefined for a line that is no evaluation's. */
  readonly row: (EvaluatedEpisode & { readonly evaluation: string }) | undefined
}

/** Less any failed episode that was played again. A row without `episode` stands at its place in its group. */
const readLines = Effect.fnUntraced(function* (path: string): Effect.fn.Return<ReadonlyArray<Line>, RunStoreError> {
  const lines = new Set<Line>()
  const counts = new Map<string, number>()
  const failed = new Map<string, Line>()
  const onLine = (text: string, bytes: Omit<Line, "row">): void => {
    const saved = Option.getOrUndefined(decodeRow(text))
    if (saved === undefined) return void lines.add({ ...bytes, row: undefined })
    const group = `${saved.group} ${saved.evaluation}`
    const line = { ...bytes, row: { episode: counts.get(group) ?? 0, ...saved } }
    const place = `${line.row.episode} ${group}`
    counts.set(group, line.row.episode + 1)
    lines.add(line).delete(failed.get(place)!)
    if (saved.ending === "failed") failed.set(place, line)
  }
  yield* Effect.tryPromise({
    try: (signal) => lineReader(path)(onLine, signal),
    catch: (error) => damaged(path, messageOf(error))
  })
  return [...lines]
})

export const readEpisodes = (
  path: string,
  name: string
): Effect.Effect<ReadonlyArray<EvaluatedEpisode>, RunStoreError> =>
  Effect.map(readLines(path), (lines) => lines.flatMap(({ row }) => (row?.evaluation === name ? row : [])))

/** Gathers each evaluation's rows where its first is, by group and episode. It copies one row at a time, by way of `stage`. */
export const sortEpisodes = Effect.fnUntraced(function* (path: string, stage: string) {
  const lines = yield* readLines(path)
  const firsts = new Map(lines.toReversed().map(({ row, start }) => [row?.evaluation, start]))
  const keyOf = ({ row, start }: Line): readonly [number, number, number] =>
    row ? [firsts.get(row.evaluation)!, row.group, row.episode] : [start, 0, 0]
  const sorted = lines.toSorted(Order.mapInput(Order.Tuple([Order.Number, Order.Number, Order.Number]), keyOf))
  if (sorted.every(({ start }, at) => start === (sorted[at - 1]?.end ?? 0))) return

  const fs = yield* FileSystem.FileSystem
  yield* Effect.scoped(
    Effect.gen(function* () {
      const [from, to] = [yield* fs.open(path), yield* fs.open(stage, { flag: "w" })]
      for (const { end, start } of sorted) {
        const bytes = new Uint8Array(end - start)
        yield* from.seek(BigInt(start), "start")
        yield* from.read(bytes)
        yield* to.writeAll(bytes)
      }
      yield* to.sync
    })
  )
  yield* fs.rename(stage, path)
})
