/** What is to be played. */
import { Schema, Struct } from "effect"
import * as JsonCodec from "./JsonCodec.ts"
import { playSettings, replyActions } from "./settings.ts"

/** One task of a split. */
export const TaskSchema = Schema.Struct({
  /** The task's place in its split. */
  index: Schema.Int,
  /** The task's own fields, as the environment lists them. */
  spec: JsonCodec.ObjectValue
})
export interface Task extends Schema.Schema.Type<typeof TaskSchema> {}

/** What a turn without a call does, unless the environment grades it and finishes. */
const OnReplySchema = Schema.Union([
  replyActions.end,
  replyActions.nudge,
  Schema.Struct({ ...replyActions.call.fields, arguments: JsonCodec.AnyObject })
])
export type OnReply = typeof OnReplySchema.Type

/** How each episode is sampled, and where it is cut off. */
const PlaySettingsSchema = Schema.Struct({ ...playSettings, onReply: OnReplySchema })
export interface PlaySettings extends Schema.Schema.Type<typeof PlaySettingsSchema> {}

export const playSettingsOf = (settings: PlaySettings): PlaySettings => Struct.pick(settings, Struct.keys(playSettings))

/** All that is needed to play a group, in any process. */
export const GroupPlanSchema = Schema.Struct({
  /** It keys the random numbers. Training counts from 1, so an evaluation's 0 never draws a training step's. */
  step: Schema.Int,
  /** The group's place in its step. */
  group: Schema.Int,
  task: TaskSchema,
  /** Its episodes get their outcome as their reward. By default, true of step 0. */
  evaluation: Schema.optional(Schema.Boolean),
  /** The task is one of `heldOutTasks`. */
  heldOut: Schema.optional(Schema.Boolean),
  /** How many episodes to play. */
  size: Schema.Int,
  settings: PlaySettingsSchema
})
export interface GroupPlan extends Schema.Schema.Type<typeof GroupPlanSchema> {}

export const isEvaluation = (plan: GroupPlan): boolean => plan.evaluation ?? plan.step === 0
