/** The record of one episode. */
import type { Message, TokenRow, ToolResult, ToolSpec } from "./messages.ts"
import type { Task } from "../Environment.ts"
import type { EnvironmentError, LanguageModelError } from "../errors.ts"

export const endings = ["finished", "replied", "turn_limit", "token_limit", "failed"] as const

/** The environment said so, a turn had no call, a limit was reached, or transport, set-up, grading or a hosted model failed. */
export type Ending = (typeof endings)[number]

/** The tokens that the model saw and sampled. All three arrays are empty for an agent that has no tokens. */
export interface Transcript extends TokenRow {
  /** The sampler's log-probability of each sampled token, and 0 elsewhere. */
  readonly logprobs: ReadonlyArray<number>
}

interface Played extends Transcript {
  readonly task: Task
  /** Long results are cut, as the model saw them. It ends with the last results, although the tokens stop at the model's last turn. */
  readonly messages: ReadonlyArray<Message>
  readonly tools: ReadonlyArray<ToolSpec>
  /** Each of the model's calls that was answered, in order, with its whole text. A malformed one has `isError`. */
  readonly calls: ReadonlyArray<ToolResult & { readonly name: string }>
  /** The calls that a reply caused, which are in neither the messages nor the tokens. A graded reply has no name. */
  readonly automaticCalls: ReadonlyArray<ToolResult & { readonly name: string }>
  /** The last turn was cut short. */
  readonly clipped: boolean
}

/** An episode that ran to an ending, and so has an outcome. */
export interface CompletedTrajectory extends Played {
  readonly ending: Exclude<Ending, "failed">
  /** The last reward that the environment gave, else 0. */
  readonly outcome: number
}

/** An outage says nothing about the model, so it has no outcome. */
export interface FailedTrajectory extends Played {
  readonly ending: "failed"
  readonly outcome: null
  readonly error: EnvironmentError | LanguageModelError
}

/** One episode, however it ended. */
export type Trajectory = CompletedTrajectory | FailedTrajectory

/** What `Reward` gives an episode. */
export interface Score {
  /** The weighted sum. */
  readonly reward: number
  /** What each function gave, before its weight. One that does not apply is absent. */
  readonly rewards: Readonly<Record<string, number>>
}

/** An episode with its reward, which is null if it failed. */
export type ScoredTrajectory = (CompletedTrajectory & Score) | (FailedTrajectory & { readonly reward: null })
