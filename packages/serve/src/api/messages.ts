/** The messages and tools of a request. */
import { Json, type Message, type ToolCall, type ToolSpec } from "@effect-grpo/core"
import { describeIssue, JsonCodec, nullish, quote } from "@effect-grpo/core/internal"
import { Predicate, Result, Schema } from "effect"
import { type ApiError, badRequest } from "./ApiError.ts"

export type Read<A> = Result.Result<A, ApiError>

export const decode = <A>(schema: Schema.ConstraintDecoder<A>, value: unknown, param: string): Read<A> =>
  Result.mapError(Schema.decodeUnknownResult(schema)(value), (error) =>
    badRequest(param, `${quote(describeIssue(error, param))}.`)
  )

const Part = JsonCodec.Struct({ type: Schema.String, text: nullish(Schema.String), refusal: nullish(Schema.String) })

const Call = JsonCodec.Struct({
  id: nullish(Schema.String),
  function: JsonCodec.Struct({ name: Schema.String, arguments: Schema.String })
})

const GivenMessage = JsonCodec.Struct({
  role: Schema.Literals(["system", "developer", "user", "assistant", "tool"]),
  content: nullish(Schema.Union([Schema.String, Schema.Array(Part)])),
  name: nullish(Schema.String),
  reasoning_content: nullish(Schema.String),
  reasoning: nullish(Schema.String),
  tool_calls: nullish(Schema.Array(Call)),
  tool_call_id: nullish(Schema.String),
  function_call: Schema.optional(Schema.Null),
  audio: Schema.optional(Schema.Null)
})
type GivenMessage = typeof GivenMessage.Type

const GivenTool = JsonCodec.Struct({
  type: Schema.Literal("function"),
  function: JsonCodec.Struct({
    name: Schema.NonEmptyString,
    description: nullish(Schema.String),
    parameters: nullish(JsonCodec.ObjectValue),
    strict: nullish(Schema.Boolean)
  })
})

/** A message with the ids of its calls or, for a result, of the call that it answers. */
export interface Sent {
  readonly message: Message
  readonly ids: ReadonlyArray<string>
}

const readContent = ({ content, role }: GivenMessage, param: string): Read<string> => {
  if (Predicate.isString(content)) return Result.succeed(content)
  if (!content && role !== "assistant") return Result.fail(badRequest(param, `${param} is missing.`))
  const parts = content ?? []
  const other = parts.find(({ refusal, text }) => Predicate.isNullish(text ?? refusal))
  return other
    ? Result.fail(
        badRequest(
          param,
          `${param} has a part of the type "${quote(other.type)}" without text, and the model reads only text.`
        )
      )
    : Result.succeed(parts.map(({ refusal, text }) => text ?? refusal).join("\n"))
}

const readCall = ({ function: call }: typeof Call.Type, param: string): Read<ToolCall> => {
  const values = Result.getOrNull(Json.parse(call.arguments.trim() || "{}"))
  return Json.isObject(values)
    ? Result.succeed({ name: call.name, arguments: values })
    : Result.fail(badRequest(param, `${param} is not the text of a JSON object.`))
}

export const readMessages = (list: ReadonlyArray<unknown>): Read<ReadonlyArray<Sent>> =>
  Result.gen(function* () {
    const calls = new Map<string, { readonly name: string; readonly place: number }>()
    const placed: Array<Sent & { readonly order: readonly [number, number] }> = []
    let lastOther = -1
    for (const [at, item] of list.entries()) {
      const param = `messages[${at}]`
      const given = yield* decode(GivenMessage, item, param)
      const [{ role }, content] = [given, yield* readContent(given, `${param}.content`)]
      if (role === "tool") {
        const id = given.tool_call_id ?? ""
        const { name = given.name ?? "", place = Number.MAX_SAFE_INTEGER } = calls.get(id) ?? {}
        placed.push({ message: { role, name, content }, ids: [id], order: [lastOther, place] })
        continue
      }
      const [toolCalls, ids]: [Array<ToolCall>, Array<string>] = [[], []]
      for (const [place, call] of (given.tool_calls ?? []).entries()) {
        toolCalls.push(yield* readCall(call, `${param}.tool_calls[${place}].function.arguments`))
        if (call.id) calls.set(call.id, { name: call.function.name, place })
        ids.push(call.id ?? "")
      }
      const reasoning = given.reasoning_content || given.reasoning
      const message: Message =
        role === "assistant"
          ? { role, content, ...(toolCalls.length > 0 && { toolCalls }), ...(reasoning && { reasoning }) }
          : { role: role === "user" ? role : "system", content }
      placed.push({ message, ids, order: [(lastOther = at), -1] })
    }
    // Templates write no ids, so results must be in the order of their calls. A client lists them as they finish.
    return placed.sort(({ order: a }, { order: b }) => a[0] - b[0] || a[1] - b[1])
  })

export const readTools = (list: ReadonlyArray<unknown>): Read<ReadonlyArray<ToolSpec & { readonly strict?: true }>> =>
  Result.all(
    list.map((item, at) =>
      Result.map(decode(GivenTool, item, `tools[${at}]`), ({ function: tool }) => ({
        name: tool.name,
        description: tool.description ?? "",
        inputSchema: tool.parameters ?? null,
        ...(tool.strict && { strict: true as const })
      }))
    )
  )
