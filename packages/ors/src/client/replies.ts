/** What a server answers. Unknown fields are ignored, and schemas and task specs stay lossless. */
import { Json, type ToolResult, type ToolSpec } from "@effect-grpo/core"
import { Predicate, Schema } from "effect"
import { JsonCodec, errorResult, nullish } from "@effect-grpo/core/internal"

export const Environments = Schema.Array(Schema.String)
export const Splits = Schema.Array(JsonCodec.Struct({ name: Schema.String }))
export const NumTasks = JsonCodec.Struct({ num_tasks: Schema.Int })
export const Task = JsonCodec.Struct({ task: JsonCodec.ObjectValue })
export const Tasks = JsonCodec.Struct({ tasks: Schema.Array(JsonCodec.ObjectValue) })

export const Tools = JsonCodec.Struct({
  tools: Schema.Array(
    JsonCodec.Struct({
      name: Schema.String,
      description: nullish(Schema.String),
      input_schema: nullish(JsonCodec.Value)
    })
  ),
  terminal_tool: nullish(JsonCodec.Struct({ name: Schema.String, arg: nullish(Schema.String) })),
  supports_score_group: nullish(Schema.Boolean)
})

/** The tools that a model is offered, and the one that grades its reply, if there is one. */
export interface Toolset {
  /** What the model is offered. */
  readonly tools: ReadonlyArray<ToolSpec>
  /** A tool that the model never sees. It is called with the final reply, as `argument` unless that is null. */
  readonly terminal?: { readonly name: string; readonly argument: string | null } | undefined
  /** The server has a `score_group` route. */
  readonly scoresGroups?: boolean | undefined
}

export const toToolset = ({
  supports_score_group: scoresGroups,
  terminal_tool: terminal,
  tools
}: typeof Tools.Type): Toolset => ({
  tools: tools
    .filter(({ name }) => name !== terminal?.name)
    .map((tool) => ({ name: tool.name, description: tool.description ?? "", inputSchema: tool.input_schema ?? null })),
  terminal: terminal ? { name: terminal.name, argument: terminal.arg ?? null } : undefined,
  ...(scoresGroups && { scoresGroups })
})

export const Blocks = Schema.Array(JsonCodec.Struct({ type: nullish(Schema.String), text: nullish(Schema.String) }))

/** A block without text, such as an image, leaves its type in brackets. */
export const toText = (blocks: typeof Blocks.Type): string =>
  blocks.map((block) => block.text ?? `[${block.type ?? "block"}]`).join("\n")

export const CallResult = Schema.Union([
  JsonCodec.Struct({
    ok: Schema.Literal(true),
    output: JsonCodec.Struct({
      blocks: Blocks,
      reward: nullish(JsonCodec.NumberValue),
      finished: nullish(Schema.Boolean),
      metadata: nullish(JsonCodec.Value)
    })
  }),
  JsonCodec.Struct({ ok: Schema.Literal(false), error: Schema.String })
])

export const toResult = (reply: typeof CallResult.Type): ToolResult => {
  if (!reply.ok) return errorResult(reply.error)
  const { blocks, finished, metadata, reward } = reply.output
  const result = { text: toText(blocks), reward: reward ?? null, finished: finished ?? false, isError: false }
  return Json.isObject(metadata) && metadata.get("user_turn") === true ? { ...result, isUserTurn: true } : result
}

export const GroupScores = JsonCodec.Struct({
  scores: Schema.Array(JsonCodec.Struct({ reward: JsonCodec.NumberValue }))
})

/** Only `msg` is read from a validation error, because its `input` echoes the request. */
export const Refusal = JsonCodec.Struct({
  detail: Schema.Union([Schema.String, Schema.Array(JsonCodec.Struct({ msg: Schema.String }))])
})

export const toDetail = ({ detail }: typeof Refusal.Type): string =>
  Predicate.isString(detail) ? detail : detail.map(({ msg }) => msg).join("; ")
