/** Reads JSON Lines files a row at a time. A byte-order mark, CRLF and blank lines are fine. */
import { InputError, Json, type Message, type ToolSpec } from "@effect-grpo/core"
import { Mask, MessageData, Tokens, ToolData } from "@effect-grpo/core/internal"
import * as NodeFileSystem from "@effect/platform-node/NodeFileSystem"
import { Effect, FileSystem, Result, Schema, Stream } from "effect"
import { describeFailure } from "./files.ts"
import { describeIssue } from "./issue.ts"
import type { Row } from "./Sft.ts"

/** Reads a row, or says what is wrong with it. */
type Reader<A> = (row: Json.JsonObject) => Result.Result<A, string>

const reader =
  <A>(schema: Schema.Decoder<A>): Reader<A> =>
  (row) =>
    Result.mapError(Schema.decodeResult(schema)(row), describeIssue)

const readTokens = reader(Json.Struct({ tokens: Tokens }))
const readMasked = reader(Json.Struct({ tokens: Tokens, mask: Mask }))
const readConversation = reader(
  Json.Struct({ messages: Schema.Array(MessageData), tools: Schema.optional(Schema.NullOr(Schema.Array(ToolData))) })
)

const toMessage = ({ role, ...data }: typeof MessageData.Type): Message => {
  const content = data.content ?? ""
  if (role === "tool") return { role, name: data.name ?? "", content }
  if (role !== "assistant") return { role, content }
  const text = data.reasoning_content ? { role, content, reasoning: data.reasoning_content } : { role, content }
  if (!data.tool_calls?.length) return text
  const toolCalls = data.tool_calls.map(({ function: call }) => ({
    name: call.name,
    arguments: call.arguments ?? new Map<string, Json.Json>()
  }))
  return { ...text, toolCalls }
}

const toTool = ({ function: tool }: typeof ToolData.Type): ToolSpec => ({
  name: tool.name,
  description: tool.description ?? "",
  inputSchema: tool.parameters ?? null
})

const readSftRow: Reader<Row> = (row) => {
  const filled = (field: string): boolean => {
    const value = row.get(field) ?? []
    return !Array.isArray(value) || value.length > 0
  }
  // An agent without tokens leaves the arrays empty, and then the messages are all there is.
  if (row.has("messages") && !(filled("tokens") && filled("mask"))) {
    return Result.flatMap(readConversation(row), ({ messages, tools }) => {
      const silent = messages.findIndex(({ content, tool_calls }) => typeof content !== "string" && !tool_calls?.length)
      return silent >= 0
        ? Result.fail(`messages[${silent}].content: missing`)
        : Result.succeed({ messages: messages.map(toMessage), tools: (tools ?? []).map(toTool) })
    })
  }
  if (!row.has("tokens")) return Result.fail("the row has neither messages nor tokens")
  return Result.flatMap(readMasked(row), ({ mask, tokens }) =>
    mask.length === tokens.length
      ? // Nothing predicts the first token, so transformers ignores its label too.
        Result.succeed({ tokens, mask: mask.map((bit, at) => (at === 0 ? 0 : bit)) })
      : Result.fail(`mask: expected ${tokens.length} entries, one for each token, but there are ${mask.length}`)
  )
}

const lines = (path: string): Stream.Stream<string, InputError> =>
  Stream.unwrap(Effect.map(FileSystem.FileSystem, (fs) => fs.stream(path))).pipe(
    Stream.provide(NodeFileSystem.layer),
    Stream.decodeText(),
    Stream.splitLines,
    Stream.mapError(
      (error) =>
        new InputError({
          message: `Cannot read ${path}: ${describeFailure(error)}.`,
          remedy: "Give the path of a readable JSON Lines file."
        })
    )
  )

const rows = <A>(
  path: string,
  read: Reader<A>,
  remedy: string
): Stream.Stream<A & { readonly source: string }, InputError> =>
  lines(path).pipe(
    Stream.zipWithIndex,
    Stream.filter(([line]) => line.trim() !== ""),
    Stream.mapEffect(([line, index]) => {
      const source = `${path}, line ${index + 1}`
      return Json.parse(line).pipe(
        Result.mapError((error) => error.message.replace(/\.$/, "")),
        Result.flatMap((row) => (Json.isObject(row) ? read(row) : Result.fail("expected a JSON object"))),
        Result.mapBoth({
          onSuccess: (row) => ({ ...row, source }),
          onFailure: (problem) => new InputError({ message: `${source}: ${problem}.`, remedy })
        }),
        Effect.fromResult
      )
    })
  )

/** Rows for `Sft.run`: `tokens` and `mask` where a row has them, else `messages` and `tools` in transformers' form. */
export const sftRows = (path: string): Stream.Stream<Row, InputError> =>
  rows(path, readSftRow, 'Write one JSON object on each line, with "messages" (and "tools") or "tokens" and "mask".')

/** The `tokens` of each row, and the file and line that they came from. A failed episode's may be empty. */
export const tokenRows = (
  path: string
): Stream.Stream<{ readonly tokens: ReadonlyArray<number>; readonly source: string }, InputError> =>
  rows(path, readTokens, 'Write one JSON object on each line, with token ids in "tokens".')
