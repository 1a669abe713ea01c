/** What the page is given about each run. */
import type { EvaluationSummary } from "@effect-grpo/core"

export interface MessageView {
  readonly role: string
  readonly name?: string | undefined
  readonly text: string
  readonly reasoning?: string | undefined
  readonly calls?: ReadonlyArray<string> | undefined
  /** Of a call's result. */
  readonly reward?: number | undefined
  readonly isError?: boolean | undefined
}

/** A run of tokens that were all sampled, or none of which were. */
export interface Stretch {
  readonly tokens: number
  /** Each sampled token's. */
  readonly logprobs?: ReadonlyArray<number> | undefined
  /** The text of each sampled token, or of the whole stretch of context. */
  readonly pieces: ReadonlyArray<string>
}

export interface SequenceView {
  readonly messages: ReadonlyArray<MessageView>
  /** An assistant's turn among so many of the first was not sampled. */
  readonly promptMessages?: number | undefined
  readonly stretches: ReadonlyArray<Stretch>
}

export interface EpisodeView extends SequenceView {
  /** Its place in its group. */
  readonly episode: number
  readonly ending: string
  readonly outcome: number | null
  readonly reward: number | null
  readonly rewards: Readonly<Record<string, number>>
  readonly reasons?: Readonly<Record<string, string>> | undefined
  readonly advantage: number
  readonly error?: string | undefined
  /** Why its sampled tokens gave no gradient, if they did not. */
  readonly untrained?: string | undefined
  readonly earlierSequences?: ReadonlyArray<SequenceView> | undefined
}

/** A step, or an evaluation's name. */
export type When = number | string

export interface GroupView {
  readonly when: When
  readonly group: number
  readonly tools: ReadonlyArray<string>
  readonly episodes: ReadonlyArray<EpisodeView>
}

/** What the list knows of an episode, whether or not the page has its text. A tuple, since there are many. */
export type Listed = readonly [
  when: When,
  group: number,
  episode: number,
  task: number,
  /** This, `cause` and `errors` are places in the run's `texts`. */
  ending: number,
  outcome: number | null,
  reward: number | null,
  advantage: number,
  sampledTokens: number,
  /** Why it did not pass, or -1 if it did. */
  cause: number,
  ...errors: ReadonlyArray<number>
]

export interface ToolTally {
  readonly name: string
  calls: number
  errors: number
  /** Not every call is timed. */
  timedCalls: number
  seconds: number
}

/** Those that differ only in their numbers count as one, with the latest text. */
export interface WarningTally {
  text: string
  count: number
}

export interface TaskTally {
  readonly index: number
  /** Those that did not fail. */
  episodes: number
  passed: number
  outcomes: number
}

export type EvaluationView = Omit<EvaluationSummary, "byTask"> & { readonly name: string }

export interface RunView {
  readonly name: string
  /** Lines of `run.json`, by dotted name. */
  readonly record: Readonly<Record<string, string>>
  readonly metrics: ReadonlyArray<Readonly<Record<string, number>>>
  readonly evaluations: ReadonlyArray<EvaluationView>
  /** Over every episode, by evaluation or, for training, under the empty name. */
  readonly tasks: ReadonlyArray<readonly [string, ReadonlyArray<TaskTally>]>
  readonly tools: ReadonlyArray<ToolTally>
  readonly warnings: ReadonlyArray<WarningTally>
  readonly listed: ReadonlyArray<Listed>
  readonly texts: ReadonlyArray<string>
  /** Without it, each piece of a stretch holds ids. */
  readonly hasTokenizer: boolean
  /** All of them, or a sample. */
  readonly groups: ReadonlyArray<GroupView>
  readonly episodes: number
  /** Lines of the logs that were left out. */
  readonly unreadable: number
}
