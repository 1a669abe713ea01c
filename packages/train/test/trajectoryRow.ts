/** What docs/run-folder.md promises of `trajectories.jsonl`. */
import { endings, JsonCodec, nullish } from "@effect-grpo/core/internal"
import { Schema } from "effect"

const Natural = JsonCodec.NumberValue.check(Schema.isInt(), Schema.isGreaterThanOrEqualTo(0))
const Tokens = Schema.Array(Natural)
const Mask = Schema.Array(Natural.check(Schema.isLessThanOrEqualTo(1)))

/** A message as transformers spells it. Tables exported as JSON have null where a message lacks a field. */
const MessageData = JsonCodec.Struct({
  role: Schema.Literals(["system", "user", "assistant", "tool"]),
  content: nullish(Schema.String),
  reasoning_content: nullish(Schema.String),
  name: nullish(Schema.String),
  tool_calls: nullish(
    Schema.Array(
      JsonCodec.Struct({
        function: JsonCodec.Struct({ name: Schema.String, arguments: nullish(JsonCodec.ObjectValue) })
      })
    )
  )
})

/** A tool as transformers spells it. */
const ToolData = JsonCodec.Struct({
  function: JsonCodec.Struct({
    name: Schema.String,
    description: nullish(Schema.String),
    parameters: nullish(JsonCodec.ObjectValue)
  })
})

/** A line of `trajectories.jsonl`. */
export const TrajectoryRow = JsonCodec.Struct({
  step: Natural,
  policy_step: Schema.optionalKey(Natural),
  evaluation: Schema.optional(Schema.String),
  group: Natural,
  task_index: Natural,
  ending: Schema.Literals(endings),
  error: Schema.optional(Schema.String),
  outcome: Schema.NullOr(JsonCodec.NumberValue),
  reward: Schema.NullOr(JsonCodec.NumberValue),
  rewards: Schema.optional(JsonCodec.ObjectValue),
  advantage: JsonCodec.NumberValue,
  dropped: Schema.optional(Schema.Boolean),
  clipped: Schema.optional(Schema.Boolean),
  messages: Schema.Array(MessageData),
  tools: Schema.Array(ToolData),
  automatic_calls: Schema.optional(
    Schema.Array(
      JsonCodec.Struct({ name: Schema.String, text: Schema.String, reward: Schema.NullOr(JsonCodec.NumberValue) })
    )
  ),
  tokens: Tokens,
  mask: Mask,
  logprobs: Schema.Array(JsonCodec.NumberValue)
})
