/** The record of an episode, and the rows that a learner takes from it. */
// A number that is not finite must get as far as the update, which is then skipped.
// @effect-diagnostics schemaNumber:off
import { Schema } from "effect"
import { ChatError, ContextOverflow, EnvironmentError, LanguageModelError } from "../errors.ts"
import { MessageSchema, ToolResultSchema, ToolSpecSchema } from "./messages.ts"
import { TaskSchema } from "./plans.ts"

export const Numbers = Schema.Array(Schema.Number)

const TokenRowSchema = Schema.Struct({ tokens: Numbers, mask: Numbers })
/** Token ids, with `mask[i]` 1 where token i is a training target and 0 elsewhere. `mask[0]` is always 0. */
export interface TokenRow extends Schema.Schema.Type<typeof TokenRowSchema> {}

const TranscriptSchema = Schema.Struct({
  ...TokenRowSchema.fields,
  /** The sampler's log-probability of each sampled token, and 0 elsewhere. */
  logprobs: Numbers
})
/** The tokens that the model saw and sampled. All three arrays are empty for an agent that has no tokens. */
export interface Transcript extends Schema.Schema.Type<typeof TranscriptSchema> {}

export const GrpoRowSchema = Schema.Struct({
  ...TokenRowSchema.fields,
  advantage: Schema.Number,
  /** The log-probabilities at the row's first iteration, if the adapter has changed since. Without them ρ is 1. */
  sampled: Schema.optional(Numbers),
  /** The sampler's, if its adapter was older still. They give each token its importance weight. */
  lagged: Schema.optional(Numbers),
  /** It is a further sequence of the episode that the row before it belongs to. */
  continues: Schema.optional(Schema.Boolean)
})
/** An episode's tokens, with how much better it did than its group. */
export interface GrpoRow extends Schema.Schema.Type<typeof GrpoRowSchema> {}

export const endings = ["finished", "replied", "turn_limit", "token_limit", "failed"] as const

/** The environment said so, a turn had no call, a limit was reached, or transport, set-up, grading or a hosted model failed. */
export type Ending = (typeof endings)[number]

const Calls = Schema.Array(Schema.Struct({ ...ToolResultSchema.fields, name: Schema.String }))

const conversation = {
  /** Long results are cut, as the model saw them. It ends with the last results, although the tokens stop at the model's last turn. */
  messages: Schema.Array(MessageSchema),
  /** How many of the messages are the prompt, if not 1. */
  promptMessages: Schema.optional(Schema.Int),
  tools: Schema.Array(ToolSpecSchema)
}

const SequenceRecordSchema = Schema.Struct({ ...conversation, ...TranscriptSchema.fields })
/** One of an episode's sequences of tokens, with its messages. */
export interface SequenceRecord extends Schema.Schema.Type<typeof SequenceRecordSchema> {}

export const PlayedSchema = Schema.Struct({
  task: TaskSchema,
  ...conversation,
  /** Each of the model's calls that was answered, in order, with its whole text. A malformed one has `isError`. */
  calls: Calls,
  /** The calls that a reply caused, which are in neither the messages nor the tokens. A graded reply has no name. */
  automaticCalls: Calls,
  /** The last turn was cut short. */
  clipped: Schema.Boolean,
  ...TranscriptSchema.fields,
  /** Those that ended before this one, where an agent rewrote its history or started a sub-agent. */
  earlierSequences: Schema.optional(Schema.Array(SequenceRecordSchema))
})
export interface Played extends Schema.Schema.Type<typeof PlayedSchema> {}

export const transcriptsOf = (episode: Played): ReadonlyArray<Transcript> => [
  ...(episode.earlierSequences ?? []),
  episode
]

const completed = {
  ending: Schema.Literals(endings.filter((ending) => ending !== "failed")),
  /** The last reward that the environment gave or, with `outcome: "sum"`, their sum; else 0. */
  outcome: Schema.Number
}
/** An episode that ran to an ending, and so has an outcome. */
export interface CompletedTrajectory extends Played, Schema.Struct.Type<typeof completed> {
  /** The episode's own folder, if it has one. Only a reward is given it, and then it is removed. */
  readonly dir?: string | undefined
}

const failed = {
  ending: Schema.Literal("failed"),
  outcome: Schema.Null,
  error: Schema.Union([EnvironmentError, LanguageModelError]),
  /** Why the model could not be given the task's prompt, if that is what failed. */
  promptError: Schema.optional(Schema.Union([ContextOverflow, ChatError]))
}
/** An outage says nothing about the model, so it has no outcome. */
export interface FailedTrajectory extends Played, Schema.Struct.Type<typeof failed> {}

/** One episode, however it ended. */
export type Trajectory = CompletedTrajectory | FailedTrajectory

const ScoreSchema = Schema.Struct({
  /** The weighted sum. */
  reward: Schema.Number,
  /** What each function gave, before its weight. One that does not apply is absent. */
  rewards: Schema.Record(Schema.String, Schema.Number),
  /** By the same names, why a judge gave its score. */
  reasons: Schema.optional(Schema.Record(Schema.String, Schema.String))
})
/** What `Reward` gives an episode. */
export interface Score extends Schema.Schema.Type<typeof ScoreSchema> {}

/** An episode with its reward, which is null if it failed. */
export type ScoredTrajectory = (CompletedTrajectory & Score) | (FailedTrajectory & { readonly reward: null })
export const ScoredTrajectorySchema: Schema.Codec<ScoredTrajectory, unknown> = Schema.Union([
  Schema.Struct({ ...PlayedSchema.fields, ...completed, ...ScoreSchema.fields }),
  Schema.Struct({ ...PlayedSchema.fields, ...failed, reward: Schema.Null })
])
