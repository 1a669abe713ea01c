/** Tasks, plans and trajectories as they cross, with nothing lost that would change a prompt or a log. */
// Numbers that are not finite must reach the driver, which skips their update.
// @effect-diagnostics schemaNumber:off
import { EnvironmentError, Json, LanguageModelError } from "@effect-grpo/core"
import { JsonCodec, endings } from "@effect-grpo/core/internal"
import { Result, Schema, SchemaTransformation } from "effect"

const asJsonText = <A>(schema: Schema.Codec<A>, read: (json: Json.Json) => unknown): Schema.Codec<A, string> =>
  Schema.String.pipe(
    Schema.decodeTo(
      schema,
      SchemaTransformation.transform({
        decode: (text) => read(Result.getOrThrow(Json.parse(text))) as A,
        encode: Json.stringify
      })
    )
  )

/** As JSON, since UTF-8 has no place for half a surrogate pair. */
const Text = Schema.fromJsonString(Schema.String)
const Lossless = asJsonText(JsonCodec.Value, (json) => json)
const LosslessObject = asJsonText(JsonCodec.ObjectValue, (json) => json)
export const PlainRecord = asJsonText(Schema.Record(Schema.String, Schema.Unknown), Json.toPlain)

export const Numbers = Schema.Array(Schema.Number)

export const Task = Schema.Struct({ index: Schema.Int, spec: LosslessObject })

const OnReply = Schema.Union([
  Schema.Struct({ action: Schema.Literal("end") }),
  Schema.Struct({ action: Schema.Literal("nudge"), message: Text, limit: Schema.Int }),
  Schema.Struct({
    action: Schema.Literal("call"),
    tool: Text,
    arguments: asJsonText(
      Schema.Union([JsonCodec.ObjectValue, Schema.Record(Schema.String, Schema.Unknown)]),
      (json) => json
    )
  })
])

export const GroupPlan = Schema.Struct({
  step: Schema.Int,
  group: Schema.Int,
  task: Task,
  heldOut: Schema.optional(Schema.Boolean),
  size: Schema.Int,
  settings: Schema.Struct({
    seed: Schema.Int,
    temperature: Schema.Number,
    maxCompletionLength: Schema.Int,
    maxToolResultLength: Schema.Int,
    maxToolCallingIterations: Schema.NullOr(Schema.Int),
    onReply: OnReply
  })
})

const Message = Schema.Union([
  Schema.Struct({ role: Schema.Literals(["system", "user"]), content: Text }),
  Schema.Struct({
    role: Schema.Literal("assistant"),
    content: Text,
    toolCalls: Schema.optionalKey(Schema.Array(Schema.Struct({ name: Text, arguments: LosslessObject }))),
    reasoning: Schema.optional(Text)
  }),
  Schema.Struct({ role: Schema.Literal("tool"), name: Text, content: Text })
])

const Calls = Schema.Array(
  Schema.Struct({
    name: Text,
    text: Text,
    reward: Schema.NullOr(Schema.Number),
    finished: Schema.Boolean,
    isError: Schema.Boolean
  })
)

const played = {
  task: Task,
  messages: Schema.Array(Message),
  tools: Schema.Array(Schema.Struct({ name: Text, description: Text, inputSchema: Lossless })),
  calls: Calls,
  automaticCalls: Calls,
  clipped: Schema.Boolean,
  tokens: Numbers,
  mask: Numbers,
  logprobs: Numbers
}

export const Trajectory = Schema.Union([
  Schema.Struct({
    ...played,
    ending: Schema.Literals(endings.filter((ending) => ending !== "failed")),
    outcome: Schema.Number,
    reward: Schema.Number,
    rewards: Schema.Record(Schema.String, Schema.Number)
  }),
  Schema.Struct({
    ...played,
    ending: Schema.Literal("failed"),
    outcome: Schema.Null,
    reward: Schema.Null,
    error: Schema.Union([EnvironmentError, LanguageModelError])
  })
])
