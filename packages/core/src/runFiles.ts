/** What the JSON files of a run folder hold. The schemas read the output of `Json.parse`. */
import { Schema, String } from "effect"
import { encodeMessage, encodeTool } from "./conversation.ts"
import * as Json from "./Json.ts"
import { nullish } from "./nullish.ts"
import type { RunRecord } from "./RunStore.ts"
import type { TrainedTrajectory } from "./Trainer.ts"
import { endings } from "./trajectory.ts"

const Natural = Json.NumberValue.check(Schema.isInt(), Schema.isGreaterThanOrEqualTo(0))

export const Tokens = Schema.Array(Natural)
export const Mask = Schema.Array(Natural.check(Schema.isLessThanOrEqualTo(1)))

/** A message as transformers spells it. Tables exported as JSON have null where a message lacks a field. */
const MessageData = Json.Struct({
  role: Schema.Literals(["system", "user", "assistant", "tool"]),
  content: nullish(Schema.String),
  reasoning_content: nullish(Schema.String),
  name: nullish(Schema.String),
  tool_calls: nullish(
    Schema.Array(Json.Struct({ function: Json.Struct({ name: Schema.String, arguments: nullish(Json.ObjectValue) }) }))
  )
})

/** A tool as transformers spells it. */
export const ToolData = Json.Struct({
  function: Json.Struct({
    name: Schema.String,
    description: nullish(Schema.String),
    parameters: nullish(Json.ObjectValue)
  })
})

/** A line of `trajectories.jsonl`. */
export const TrajectoryRow = Json.Struct({
  step: Natural,
  evaluation: Schema.optional(Schema.String),
  group: Natural,
  task_index: Natural,
  ending: Schema.Literals(endings),
  error: Schema.optional(Schema.String),
  outcome: Schema.NullOr(Json.NumberValue),
  reward: Schema.NullOr(Json.NumberValue),
  rewards: Schema.optional(Json.ObjectValue),
  advantage: Json.NumberValue,
  dropped: Schema.optional(Schema.Boolean),
  clipped: Schema.optional(Schema.Boolean),
  messages: Schema.Array(MessageData),
  tools: Schema.Array(ToolData),
  automatic_calls: Schema.optional(
    Schema.Array(Json.Struct({ name: Schema.String, text: Schema.String, reward: Schema.NullOr(Json.NumberValue) }))
  ),
  tokens: Tokens,
  mask: Mask,
  logprobs: Schema.Array(Json.NumberValue)
})

export const encodeTrajectory = (
  step: number,
  trajectory: TrainedTrajectory,
  evaluation?: string
): Record<keyof typeof TrajectoryRow.Type, unknown> => ({
  step,
  evaluation,
  group: trajectory.group,
  task_index: trajectory.task.index,
  ending: trajectory.ending,
  error: trajectory.ending === "failed" ? trajectory.error.message : undefined,
  outcome: trajectory.outcome,
  reward: trajectory.reward,
  rewards: trajectory.ending === "failed" ? undefined : trajectory.rewards,
  advantage: trajectory.advantage,
  dropped: trajectory.dropped,
  clipped: trajectory.clipped || undefined,
  messages: trajectory.messages.map(encodeMessage),
  tools: trajectory.tools.map(encodeTool),
  automatic_calls:
    trajectory.automaticCalls.length === 0
      ? undefined
      : trajectory.automaticCalls.map(({ name, reward, text }) => ({ name, text, reward })),
  tokens: trajectory.tokens,
  mask: trajectory.mask,
  logprobs: trajectory.logprobs
})

/** `run.json`. */
export const RunFile = Json.Struct({
  format: Schema.Literal(1),
  method: Schema.Literals(["grpo", "sft", "eval"]),
  model: Schema.String,
  revision: Schema.NullOr(Schema.String),
  lora: Json.Struct({
    r: Natural,
    alpha: Json.NumberValue,
    targets: Schema.Array(Schema.String),
    from: Schema.NullOr(Schema.String)
  }),
  settings: Json.ObjectValue,
  chat: Schema.optional(Json.ObjectValue),
  environment: Schema.optional(Json.ObjectValue),
  rewards: Schema.optional(Json.ObjectValue),
  data: Schema.optional(Schema.String),
  versions: Json.ObjectValue,
  device: Json.Struct({
    name: Schema.String,
    driver: Schema.String,
    software: Schema.Boolean,
    kernels: Schema.String,
    variants: Json.Struct({ matmul: Schema.String, attention: Schema.String, delta: Schema.String }),
    max_binding_bytes: Natural,
    max_buffer_bytes: Natural
  })
})

/** Files spell their keys as TRL does. */
const snakeKeys = (record: object): Record<string, unknown> =>
  Object.fromEntries(Object.entries(record).map(([key, value]) => [String.camelToSnake(key), value]))

export const encodeRun = (
  run: RunRecord,
  versions: Readonly<Record<string, string>>
): Record<keyof typeof RunFile.Type, unknown> => ({
  format: 1,
  method: run.method,
  model: run.model,
  revision: run.revision,
  lora: run.lora,
  settings: snakeKeys(run.settings),
  chat: run.chat && snakeKeys(run.chat),
  environment: run.environment && snakeKeys(run.environment),
  rewards: run.rewards,
  data: run.data,
  versions,
  device: snakeKeys(run.device)
})
