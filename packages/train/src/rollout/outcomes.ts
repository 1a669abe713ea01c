/** What can be said of episodes from how they ended. */
import {
  ContextOverflow,
  type CompletedTrajectory,
  type Ending,
  type EvaluatedEpisode,
  type FailedTrajectory
} from "@effect-grpo/core"
import { endings } from "@effect-grpo/core/internal"
import { Record } from "effect"

/** An episode without its text and tokens. */
export type Ended =
  | (Pick<CompletedTrajectory, "ending" | "outcome" | "task"> & Pick<EvaluatedEpisode, "reward" | "rewards">)
  | Pick<FailedTrajectory, "ending" | "error" | "outcome" | "promptError" | "task">

export const isCompleted = <T extends Ended>(episode: T): episode is Exclude<T, { ending: "failed" }> =>
  episode.ending !== "failed"

export const hasMixedOutcomes = (group: ReadonlyArray<Ended>): boolean =>
  new Set(group.filter(isCompleted).map(({ outcome }) => outcome)).size > 1

export const countEndings = (episodes: ReadonlyArray<Ended>): Record<Ending, number> =>
  Record.fromIterableWith(endings, (ending) => [
    ending,
    episodes.filter((episode) => episode.ending === ending).length
  ]) as Record<Ending, number>

type PromptError = NonNullable<FailedTrajectory["promptError"]>

/** If none of the episodes could be given its prompt, the error with which a run that has no other task ends. */
export const promptErrorOf = (episodes: ReadonlyArray<Ended>): PromptError | undefined => {
  const errors = episodes.map((episode) => (episode.ending === "failed" ? episode.promptError : undefined))
  const [first] = errors
  if (errors.includes(undefined)) return undefined
  if (first?._tag !== "ContextOverflow") return first
  const { limit, message, remedy, tokens } = first
  return new ContextOverflow({
    limit,
    tokens,
    remedy,
    message: `No task fits. Task ${episodes[0]!.task.index}: ${message}`
  })
}
