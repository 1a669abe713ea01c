/** What the JSON files of a run folder hold. The schemas read the output of `Json.parse`. */
import { Schema, String } from "effect"
import { encodeMessage, encodeTool } from "./messages.ts"
import * as JsonCodec from "./JsonCodec.ts"
import type { RunRecord } from "../RunStore.ts"
import type { TrainedTrajectory } from "../Trainer.ts"

/** A line of `trajectories.jsonl`. */
export const encodeTrajectory = (
  step: number,
  trajectory: TrainedTrajectory,
  evaluation?: string
): Record<string, unknown> => ({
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
export const RunFile = JsonCodec.Struct({
  format: Schema.Literal(1),
  method: Schema.Literals(["grpo", "sft", "eval"]),
  model: Schema.String,
  revision: Schema.NullOr(Schema.String),
  lora: Schema.optional(
    JsonCodec.Struct({
      r: JsonCodec.Natural,
      alpha: JsonCodec.NumberValue,
      targets: Schema.Array(Schema.String),
      from: Schema.NullOr(Schema.String)
    })
  ),
  settings: JsonCodec.ObjectValue,
  chat: Schema.optional(JsonCodec.ObjectValue),
  environment: Schema.optional(JsonCodec.ObjectValue),
  rewards: Schema.optional(JsonCodec.ObjectValue),
  data: Schema.optional(Schema.String),
  versions: JsonCodec.ObjectValue,
  /** Without it, f32. */
  precision: Schema.optional(Schema.Literals(["f32", "mixed"])),
  device: Schema.optional(
    JsonCodec.Struct({
      name: Schema.String,
      driver: Schema.String,
      software: Schema.Boolean,
      kernels: Schema.String,
      variants: JsonCodec.Struct({ matmul: Schema.String, attention: Schema.String, delta: Schema.String }),
      max_binding_bytes: JsonCodec.Natural,
      max_buffer_bytes: JsonCodec.Natural
    })
  )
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
  precision: run.precision,
  device: run.device && snakeKeys(run.device)
})
