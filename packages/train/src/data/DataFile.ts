/** Reads data files a row at a time. `docs/files.md` lists the layouts and encodings. */
import { InputError, Json } from "@effect-grpo/core"
import { JsonCodec } from "@effect-grpo/core/internal"
import { Effect, Predicate, Result, Schema, Stream } from "effect"
import { ConversationData, toConversation } from "./conversation.ts"
import { type Found, RowSplitter } from "./RowSplitter.ts"
import { textOf } from "./text.ts"
import { describeIssue } from "./issue.ts"
import type { Row } from "../sft/Sft.ts"

const Tokens = Schema.Array(JsonCodec.Natural)
const Mask = Schema.Array(JsonCodec.Natural.check(Schema.isLessThanOrEqualTo(1)))

/** Reads a row, or says what is wrong with it. */
type Reader<A> = (row: Json.JsonObject) => Result.Result<A, string>

const reader =
  <A>(schema: Schema.Decoder<A>): Reader<A> =>
  (row) =>
    Result.mapError(Schema.decodeResult(schema)(row), describeIssue)

const readTokens = reader(JsonCodec.Struct({ tokens: Tokens }))
const readMasked = reader(JsonCodec.Struct({ tokens: Tokens, mask: Mask }))
const readConversation = reader(ConversationData)
const readOutcome = reader(JsonCodec.Struct({ outcome: Schema.NullOr(JsonCodec.NumberValue) }))

const readSftRow: Reader<Row> = (row) => {
  const filled = (field: string): boolean => {
    const value = row.get(field) ?? []
    return !Array.isArray(value) || value.length > 0
  }
  // An agent without tokens leaves the arrays empty, and then the messages are all there is.
  if (row.has("messages") && !(filled("tokens") && filled("mask"))) {
    return Result.flatMap(readConversation(row), toConversation)
  }
  if (!row.has("tokens")) return Result.fail("the row has neither messages nor tokens")
  return Result.flatMap(readMasked(row), ({ mask, tokens }) =>
    mask.length === tokens.length
      ? // Nothing predicts the first token, so transformers ignores its label too.
        Result.succeed({ tokens, mask: mask.map((bit, at) => (at === 0 ? 0 : bit)) })
      : Result.fail(`mask: expected ${tokens.length} entries, one for each token, but there are ${mask.length}`)
  )
}

const split = (path: string): Stream.Stream<Found, InputError> =>
  Stream.suspend(() => {
    const splitter = new RowSplitter()
    return textOf(path).pipe(
      Stream.map((chunk) => splitter.push(chunk)),
      Stream.concat(Stream.sync(() => splitter.end())),
      Stream.flattenIterable
    )
  })

const parse = (found: Found): Result.Result<Json.JsonObject, string> =>
  "problem" in found
    ? Result.fail(found.problem)
    : Json.parse(found.text).pipe(
        Result.mapError((error) => error.message.replace(/\.$/, "")),
        Result.flatMap((row) => (Json.isObject(row) ? Result.succeed(row) : Result.fail("expected a JSON object")))
      )

/** A row that is read as undefined is left out. */
const rows = <A extends object>(
  path: string,
  read: Reader<A | undefined>,
  remedy: string
): Stream.Stream<A & { readonly source: string }, InputError> =>
  split(path).pipe(
    Stream.mapEffect((found) => {
      const source = `${path}, line ${found.line}`
      return Result.flatMap(parse(found), read).pipe(
        Result.mapBoth({
          onSuccess: (row) => row && { ...row, source },
          onFailure: (problem) => new InputError({ message: `${source}: ${problem}.`, remedy })
        }),
        Effect.fromResult
      )
    }),
    Stream.filter(Predicate.isNotUndefined)
  )

/** Which rows to keep. */
export interface SftOptions {
  /** Keep only the rows whose `outcome` is at least this, as in a run's `trajectories.jsonl`. */
  readonly minOutcome?: number | undefined
}

/** Rows for `Sft.run`: `tokens` and `mask` where a row has them, else `messages` and `tools`. */
export const sftRows = (path: string, { minOutcome }: SftOptions = {}): Stream.Stream<Row, InputError> => {
  const remedy = 'Write one JSON object on each line, with "messages" (and "tools") or "tokens" and "mask".'
  if (minOutcome === undefined) return rows(path, readSftRow, remedy)
  const readPassing: Reader<Row | undefined> = (row) =>
    Result.flatMap(readOutcome(row), ({ outcome }) =>
      outcome !== null && outcome >= minOutcome ? readSftRow(row) : Result.succeed(undefined)
    )
  const none = new InputError({
    message: `No row of ${path} has an outcome of ${minOutcome} or more.`,
    remedy: "Use a run in which some episodes passed, or lower the outcome that counts as a pass."
  })
  return Stream.orElseIfEmpty(rows(path, readPassing, "Give the trajectories.jsonl of a run."), () => Stream.fail(none))
}

/** The `tokens` of each row, and the file and line that they came from. A failed episode's may be empty. */
export const tokenRows = (
  path: string
): Stream.Stream<{ readonly tokens: ReadonlyArray<number>; readonly source: string }, InputError> =>
  rows(path, readTokens, 'Write one JSON object on each line, with token ids in "tokens".')
