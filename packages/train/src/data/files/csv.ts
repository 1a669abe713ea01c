/** The rows of a table whose first line names its columns. Every value is text. */
import { InputError } from "@effect-grpo/core"
import { messageOf, quote } from "@effect-grpo/core/internal"
import * as NodeStream from "@effect/platform-node/NodeStream"
import { type Info, parse } from "csv-parse"
import { Stream } from "effect"
import { type FileRecord, mostRowCharacters } from "./record.ts"
import { textOf } from "./text.ts"

interface Parsed {
  readonly record: Readonly<Record<string, string>>
  readonly info: Info
}

const checkedColumns = (header: ReadonlyArray<string>): Array<string> => {
  const names = header.map((name) => name.trim())
  const repeated = names.find((name, at) => name !== "" && names.indexOf(name) < at)
  if (repeated !== undefined) throw new Error(`two columns are named ${repeated}`)
  return names
}

export const csvRecords = (path: string, delimiter: "," | "\t"): Stream.Stream<FileRecord, InputError> =>
  NodeStream.pipeThroughDuplex<never, InputError, string, Parsed, InputError>(textOf(path), {
    evaluate: () =>
      parse({
        delimiter,
        columns: checkedColumns,
        info: true,
        record_delimiter: ["\r\n", "\n", "\r"],
        max_record_size: mostRowCharacters,
        relax_quotes: true,
        skip_empty_lines: true,
        skip_records_with_empty_values: true
      }),
    onError: (error) =>
      new InputError({
        message: `${path}: ${quote(messageOf(error))}.`,
        remedy: `Name the columns in the first line, part the values with ${delimiter === "," ? "commas" : "tabs"}, and quote a value that holds one.`
      })
  }).pipe(
    Stream.map(({ info, record }) => ({
      source: `${path}, line ${info.lines}`,
      fields: new Map(Object.entries(record))
    }))
  )
