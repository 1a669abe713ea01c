/** What is to be played. */
import { Schema, Struct } from "effect"
import * as JsonCodec from "./JsonCodec.ts"
import { playSettings, replyActions } from "./settings.ts"

export const TaskSchema = Schema.Struct({
  /** The task's place in its split. */
  index: Schema.Int,
  /** The task's own fields, as the environment lists them. */
  spec: JsonCodec.ObjectValue,
  /** In a mix: the task's environment, that one's weight, and the task's place there. */
  source: Schema.optionalKey(Schema.Struct({ name: Schema.String, weight: Schema.Finite, index: Schema.Int }))
})
/** One task of a split. */
export interface Task extends Schema.Schema.Type<typeof TaskSchema> {}

const OnReplySchema = Schema.Union([
  replyActions.end,
  replyActions.nudge,
  Schema.Struct({ ...replyActions.call.fields, arguments: JsonCodec.AnyObject })
])
/** What a turn without a call does, unless the environment grades it and finishes. */
export type OnReply = typeof OnReplySchema.Type

const PlaySettingsSchema = Schema.Struct({ ...playSettings, onReply: OnReplySchema })
/** How each episode is sampled, and where it is cut off. */
export interface PlaySettings extends Schema.Schema.Type<typeof PlaySettingsSchema> {}

export const playSettingsOf = (settings: PlaySettings): PlaySettings => Struct.pick(settings, Struct.keys(playSettings))

export const GroupPlanSchema = Schema.Struct({
  /** It keys the random numbers. Training counts from 1, so an evaluation's 0 never draws a training step's. */
  step: Schema.Int,
  /** The group's place in its step. */
  group: Schema.Int,
  task: TaskSchema,
  /** An episode that has an outcome keeps it even if the reward fails. By default, true of step 0. */
  evaluation: Schema.optional(Schema.Boolean),
  /** The task is one of `heldOutTasks`. */
  heldOut: Schema.optional(Schema.Boolean),
  /** How many episodes to play. */
  size: Schema.Int,
  settings: PlaySettingsSchema
})
/** All that is needed to play a group, in any process. */
export interface GroupPlan extends Schema.Schema.Type<typeof GroupPlanSchema> {}

export const isEvaluation = (plan: GroupPlan): boolean => plan.evaluation ?? plan.step === 0
