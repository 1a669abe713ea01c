/** What a server answers. Unknown fields are ignored, and schemas and task specs stay lossless. */
import { Json, type ToolResult, type ToolSpec } from "@effect-grpo/core"
import { Predicate, Schema } from "effect"
import { errorResult, nullish } from "@effect-grpo/core/internal"

export const Environments = Schema.Array(Schema.String)
export const Splits = Schema.Array(Json.Struct({ name: Schema.String }))
export const NumTasks = Json.Struct({ num_tasks: Schema.Int })
export const Task = Json.Struct({ task: Json.ObjectValue })
export const Tasks = Json.Struct({ tasks: Schema.Array(Json.ObjectValue) })

export const Tools = Json.Struct({
  tools: Schema.Array(
    Json.Struct({ name: Schema.String, description: nullish(Schema.String), input_schema: nullish(Json.Value) })
  ),
  terminal_tool: nullish(Json.Struct({ name: Schema.String, arg: nullish(Schema.String) }))
})

export interface Toolset {
  /** What the model is offered. */
  readonly tools: ReadonlyArray<ToolSpec>
  /** A tool that the model never sees. It is called with the final reply, as `argument` unless that is null. */
  readonly terminal?: { readonly name: string; readonly argument: string | null } | undefined
}

export const toToolset = ({ terminal_tool: terminal, tools }: typeof Tools.Type): Toolset => ({
  tools: tools
    .filter(({ name }) => name !== terminal?.name)
    .map((tool) => ({ name: tool.name, description: tool.description ?? "", inputSchema: tool.input_schema ?? null })),
  terminal: terminal ? { name: terminal.name, argument: terminal.arg ?? null } : undefined
})

export const Blocks = Schema.Array(Json.Struct({ type: nullish(Schema.String), text: nullish(Schema.String) }))

/** A block without text, such as an image, leaves its type in brackets. */
export const toText = (blocks: typeof Blocks.Type): string =>
  blocks.map((block) => block.text ?? `[${block.type ?? "block"}]`).join("\n")

export const CallResult = Schema.Union([
  Json.Struct({
    ok: Schema.Literal(true),
    output: Json.Struct({ blocks: Blocks, reward: nullish(Json.NumberValue), finished: nullish(Schema.Boolean) })
  }),
  Json.Struct({ ok: Schema.Literal(false), error: Schema.String })
])

export const toResult = (reply: typeof CallResult.Type): ToolResult => {
  if (!reply.ok) return errorResult(reply.error)
  const { blocks, finished, reward } = reply.output
  return { text: toText(blocks), reward: reward ?? null, finished: finished ?? false, isError: false }
}

/** Only `msg` is read from a validation error, because its `input` echoes the request. */
export const Refusal = Json.Struct({
  detail: Schema.Union([Schema.String, Schema.Array(Json.Struct({ msg: Schema.String }))])
})

export const toDetail = ({ detail }: typeof Refusal.Type): string =>
  Predicate.isString(detail) ? detail : detail.map(({ msg }) => msg).join("; ")
