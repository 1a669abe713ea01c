/** What the page is given about each run. */
import type { EvaluationSummary } from "@effect-grpo/core"

export interface MessageView {
  readonly role: string
  readonly name?: string | undefined
  readonly text: string
  readonly reasoning?: string | undefined
  readonly calls?: ReadonlyArray<string> | undefined
}

/** A run of tokens that were all sampled, with their mean log-probability, or none of which were. */
export interface Stretch {
  readonly tokens: number
  readonly logprob?: number
}

export interface SequenceView {
  readonly messages: ReadonlyArray<MessageView>
  /** An assistant's turn among so many of the first was not sampled. */
  readonly promptMessages?: number | undefined
  readonly stretches: ReadonlyArray<Stretch>
}

export interface EpisodeView extends SequenceView {
  readonly ending: string
  readonly outcome: number | null
  readonly reward: number | null
  readonly rewards: Readonly<Record<string, number>>
  readonly advantage: number
  readonly error?: string | undefined
  /** Why its sampled tokens gave no gradient, if they did not. */
  readonly untrained?: string | undefined
  readonly earlierSequences?: ReadonlyArray<SequenceView> | undefined
}

export interface GroupView {
  readonly step: number
  readonly evaluation?: string | undefined
  readonly group: number
  readonly task: number
  readonly tools: ReadonlyArray<string>
  readonly episodes: Array<EpisodeView>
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
  /** All of them, or a sample. */
  readonly groups: ReadonlyArray<GroupView>
  readonly episodes: number
  /** Lines of the logs that were left out. */
  readonly unreadable: number
}
