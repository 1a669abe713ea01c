/** What every reader of rows shares: a path's records in any format, and the errors and warnings that name a row. */
import { InputError } from "@effect-grpo/core"
import { Effect, Stream } from "effect"
import { csvRecords } from "./files/csv.ts"
import { jsonRecords } from "./files/json.ts"
import { parquetRecords } from "./files/parquet.ts"
import type { FileRecord } from "./files/record.ts"
import { shardsOf, type Split } from "./files/shards.ts"
import { BadRow, type Remark } from "./layouts/Field.ts"

const recordsOfFile = (path: string): Stream.Stream<FileRecord, InputError> => {
  if (/\.parquet$/i.test(path)) return parquetRecords(path)
  if (/\.csv(\.gz)?$/i.test(path)) return csvRecords(path, ",")
  return /\.tsv(\.gz)?$/i.test(path) ? csvRecords(path, "\t") : jsonRecords(path)
}

export const records = (path: string, split: Split): Stream.Stream<FileRecord, InputError> =>
  Stream.flatMap(Stream.fromIterableEffect(shardsOf(path, split)), recordsOfFile)

export const attempt = <A>(source: string, remedy: string, read: () => A): Effect.Effect<A, InputError> =>
  Effect.suspend(() => {
    try {
      return Effect.succeed(read())
    } catch (error) {
      if (!(error instanceof BadRow)) throw error
      return Effect.fail(new InputError({ message: `${source}: ${error.message}.`, remedy }))
    }
  })

/** A file whose keys are its data would otherwise warn on every line. */
const mostWarnings = 100

/** The result warns of each kind of remark once, with the first row that has it. */
export const makeWarner = (): ((source: string, remarks: ReadonlyArray<Remark>) => Effect.Effect<void>) => {
  const seen = new Set<string>()
  return Effect.fnUntraced(function* (source, remarks) {
    for (const { path, problem } of remarks) {
      const kind = `${path.replaceAll(/\[\d+\]/g, "")} ${problem}`
      if (seen.has(kind) || seen.size > mostWarnings) continue
      seen.add(kind)
      const last = seen.size > mostWarnings ? " No further key is reported." : ""
      yield* Effect.logWarning(`${source}: ${path} ${problem}.${last}`)
    }
  })
}
