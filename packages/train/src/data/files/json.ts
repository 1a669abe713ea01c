import { InputError, Json } from "@effect-grpo/core"
import { Effect, Result, Stream } from "effect"
import type { FileRecord } from "./record.ts"
import { type Found, RowSplitter } from "./RowSplitter.ts"
import { textOf } from "./text.ts"

const parse = (found: Found): Result.Result<Json.JsonObject, string> =>
  "problem" in found
    ? Result.fail(found.problem)
    : Json.parse(found.text).pipe(
        Result.mapError((error) => error.message.replace(/\.$/, "")),
        Result.flatMap((row) => (Json.isObject(row) ? Result.succeed(row) : Result.fail("expected a JSON object")))
      )

export const jsonRecords = (path: string): Stream.Stream<FileRecord, InputError> =>
  Stream.suspend(() => {
    const splitter = new RowSplitter()
    return textOf(path).pipe(
      Stream.map((chunk) => splitter.push(chunk)),
      Stream.concat(Stream.sync(() => splitter.end())),
      Stream.flattenIterable,
      Stream.mapEffect((found) => {
        const source = `${path}, line ${found.line}`
        return Effect.mapBoth(Effect.fromResult(parse(found)), {
          onSuccess: (fields) => ({ source, fields }),
          onFailure: (problem) =>
            new InputError({ message: `${source}: ${problem}.`, remedy: "Write one JSON object on each line." })
        })
      })
    )
  })
