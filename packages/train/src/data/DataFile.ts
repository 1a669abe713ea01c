/** Reads data files a row at a time. `docs/files.md` lists the formats and the layouts. */
import { InputError } from "@effect-grpo/core"
import { JsonCodec } from "@effect-grpo/core/internal"
import { Effect, Stream } from "effect"
import type { Row } from "../sft/rows.ts"
import type { FileRecord } from "./files/record.ts"
import { Field } from "./layouts/Field.ts"
import { rememberFormer } from "./layouts/former.ts"
import { isEpisode, readRow, Tokens } from "./layouts/layouts.ts"
import { attempt, makeWarner, records } from "./records.ts"

/** Which rows to keep. */
export interface SftOptions {
  /** Keep only the rows whose `outcome` is at least this, as in a run's `trajectories.jsonl`. */
  readonly minOutcome?: number | undefined
  /** Which files to read of a folder that has several splits; by default `train`. `eval` is validation, or else test. */
  readonly split?: "train" | "eval" | undefined
}

/** Rows for `Sft.run`, from a file or a folder of them, in any layout. A key that is not used gets one warning. */
export const sftRows = (
  path: string,
  { minOutcome, split = "train" }: SftOptions = {}
): Stream.Stream<Row, InputError> => {
  const passes = (row: Field): boolean =>
    minOutcome === undefined ||
    // A failed episode has a null outcome.
    (row.object().get("outcome") !== null && row.get("outcome").decode(JsonCodec.NumberValue) >= minOutcome)
  const rows = Stream.suspend(() => {
    const warn = makeWarner()
    const read = Effect.fnUntraced(function* ({ fields, source }: FileRecord) {
      const field = new Field(fields)
      if (!(yield* attempt(source, "Give the trajectories.jsonl of a run.", () => passes(field)))) return []
      const found = yield* attempt(source, "Correct the row, or leave it out.", () =>
        [...(isEpisode(field) ? field.get("earlier_sequences").items() : []), field].map((part) => ({
          ...readRow(part),
          source
        }))
      )
      if (!isEpisode(field)) yield* warn(source, field.remarks())
      rememberFormer(found.at(-1)!, fields)
      return found
    })
    return Stream.flattenIterable(Stream.mapEffect(records(path, split), read))
  })
  if (minOutcome === undefined) return rows
  const none = new InputError({
    message: `No row of ${path} has an outcome of ${minOutcome} or more.`,
    remedy: "Use a run in which some episodes passed, or lower the outcome that counts as a pass."
  })
  return Stream.orElseIfEmpty(rows, () => Stream.fail(none))
}

/** The `tokens` of each row, and the file and line that they came from. A failed episode's may be empty. */
export const tokenRows = (
  path: string
): Stream.Stream<{ readonly tokens: ReadonlyArray<number>; readonly source: string }, InputError> =>
  Stream.mapEffect(records(path, "train"), ({ fields, source }) =>
    attempt(source, 'Write one JSON object on each line, with token ids in "tokens".', () => ({
      tokens: new Field(fields).get("tokens").decode(Tokens),
      source
    }))
  )
