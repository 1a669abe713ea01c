/** What the JSON files of a run folder hold. */
import { Schema, String, Struct } from "effect"
import type { EvaluatedEpisode, RunRecord } from "../RunStore.ts"
import type { TrainedTrajectory } from "../StepResult.ts"
import * as JsonCodec from "./JsonCodec.ts"
import { encodeMessage, encodeTool } from "./messages.ts"
import { nullish } from "./nullish.ts"
import { Numbers, PlayedSchema, type SequenceRecord } from "./trajectories.ts"

/** Files spell their keys as TRL does. */
export const snakeKeys = (record: object): Record<string, unknown> =>
  Object.fromEntries(Object.entries(record).map(([key, value]) => [String.camelToSnake(key), value]))

const MessageRow = Schema.Struct({
  role: Schema.String,
  name: nullish(Schema.String),
  content: nullish(Schema.String),
  reasoning_content: nullish(Schema.String),
  tool_calls: nullish(
    Schema.Array(Schema.Struct({ function: Schema.Struct({ name: Schema.String, arguments: Schema.Unknown }) }))
  )
})

/** The fields of a trajectory that a row has as they are, as a new one will be. */
const verbatim = Struct.omit(PlayedSchema.fields, [
  "task",
  "messages",
  "promptMessages",
  "tools",
  "calls",
  "automaticCalls",
  "clipped",
  "earlierSequences"
])

const conversationRow = {
  messages: Schema.Array(MessageRow),
  prompt_messages: Schema.optional(Schema.Int),
  tools: Schema.Array(Schema.Struct({ function: Schema.Struct({ name: Schema.String }) }))
}

const encodeConversation = ({
  messages,
  promptMessages,
  tools
}: SequenceRecord): Record<keyof typeof conversationRow, unknown> => ({
  messages: messages.map(encodeMessage),
  prompt_messages: promptMessages,
  tools: tools.map(encodeTool)
})

const callRow = { name: Schema.String, reward: nullish(Schema.Finite) }
const longestError = 300

/** A line of `trajectories.jsonl` or `held_out.jsonl`. */
export const TrajectoryRow = Schema.Struct({
  step: Schema.Int,
  policy_step: Schema.optional(Schema.Int),
  evaluation: Schema.optional(Schema.String),
  group: Schema.Int,
  episode: Schema.optional(Schema.Int),
  task_index: Schema.Int,
  environment: Schema.optional(Schema.Struct({ name: Schema.String, task_index: Schema.Int })),
  ending: Schema.String,
  error: Schema.optional(Schema.String),
  outcome: Schema.NullOr(Schema.Finite),
  reward: Schema.NullOr(Schema.Finite),
  rewards: Schema.optional(Schema.Record(Schema.String, Schema.Finite)),
  reasons: Schema.optional(Schema.Record(Schema.String, Schema.String)),
  advantage: Schema.Finite,
  dropped: Schema.optional(Schema.Boolean),
  clipped: Schema.optional(Schema.Boolean),
  ...conversationRow,
  /** The text of a result is in the messages. That of an error is here too, since an agent's may not be. */
  calls: Schema.optional(Schema.Array(Schema.Struct({ ...callRow, error: Schema.optional(Schema.String) }))),
  automatic_calls: Schema.optional(Schema.Array(Schema.Struct({ ...callRow, text: Schema.String }))),
  ...verbatim,
  earlier_sequences: Schema.optional(
    Schema.Array(Schema.Struct({ ...conversationRow, tokens: Numbers, mask: Numbers, logprobs: Numbers }))
  )
})

export const encodeTrajectory = (
  step: number,
  trajectory: TrainedTrajectory & Partial<Pick<EvaluatedEpisode, "episode">>,
  evaluation?: string
): Record<Exclude<keyof typeof TrajectoryRow.Type, keyof typeof verbatim>, unknown> => ({
  step,
  policy_step: trajectory.policyStep,
  evaluation,
  group: trajectory.group,
  episode: trajectory.episode,
  task_index: trajectory.task.index,
  environment: trajectory.task.source && {
    name: trajectory.task.source.name,
    task_index: trajectory.task.source.index
  },
  ending: trajectory.ending,
  error: trajectory.ending === "failed" ? trajectory.error.message : undefined,
  outcome: trajectory.outcome,
  reward: trajectory.reward,
  rewards: trajectory.ending === "failed" ? undefined : trajectory.rewards,
  reasons: trajectory.ending === "failed" ? undefined : trajectory.reasons,
  advantage: trajectory.advantage,
  dropped: trajectory.dropped,
  clipped: trajectory.clipped || undefined,
  ...encodeConversation(trajectory),
  calls:
    trajectory.calls.length === 0
      ? undefined
      : trajectory.calls.map(({ isError, name, reward, text }) => ({
          name,
          reward,
          error: isError ? text.slice(0, longestError).toWellFormed() : undefined
        })),
  automatic_calls:
    trajectory.automaticCalls.length === 0
      ? undefined
      : trajectory.automaticCalls.map(({ name, reward, text }) => ({ name, text, reward })),
  ...snakeKeys(Struct.pick(trajectory, Struct.keys(verbatim))),
  earlier_sequences: trajectory.earlierSequences?.map((sequence) => ({
    ...encodeConversation(sequence),
    ...Struct.pick(sequence, ["tokens", "mask", "logprobs"])
  }))
})

/** A line of `diagnostics.jsonl`. `step` is how many steps had been recorded. */
export const DiagnosticRow = Schema.Struct({
  step: Schema.Int,
  warning: Schema.optional(Schema.String),
  tools: Schema.optional(
    Schema.Array(Schema.Struct({ name: Schema.String, calls: Schema.Int, seconds: Schema.Finite }))
  )
})

/** `run.json`, as `Json.parse` gives it. */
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
  digests: Schema.optional(JsonCodec.ObjectValue),
  versions: JsonCodec.ObjectValue,
  quantize: Schema.optional(Schema.Literals(["q8", "nf4"])),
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
  digests: run.digests,
  versions,
  quantize: run.quantize,
  precision: run.precision,
  device: run.device && snakeKeys(run.device)
})
