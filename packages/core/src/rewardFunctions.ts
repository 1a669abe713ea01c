/** The functions that a reward is made of, and how their values become a score. */
import { Cause, Data, Effect, Formatter, Predicate, Random, Record, Schema } from "effect"
import type { Environment } from "./Environment.ts"
import { type Eventually, runEventually } from "./eventually.ts"
import { messageOf } from "./foreignErrors.ts"
import * as Json from "./Json.ts"
import { quote } from "./redaction.ts"
import { withoutReasoning } from "./schema/messages.ts"
import type { CompletedTrajectory, Score } from "./schema/trajectories.ts"
import { startsReasoning } from "./turnText.ts"

/** A reward function failed, or gave something other than a finite number. */
export class RewardError extends Schema.TaggedError<RewardError>()("RewardError", {
  reason: Schema.Literals(["Failed", "NotFinite"]),
  message: Schema.String,
  remedy: Schema.String
}) {}

/** What a reward function gives for an episode that says nothing about the model, as when a grader times out. */
export class NotScorable extends Data.TaggedClass("NotScorable")<{ readonly reason: string }> {}

/** Null means that the function does not apply to the episode, and leaves it out of the sum. */
export type RewardFunction<E = never, R = never> = (
  trajectory: CompletedTrajectory
) =>
  | number
  | null
  | NotScorable
  | PromiseLike<number | null | NotScorable>
  | Effect.Effect<number | null | NotScorable, E, R>

/** One part of a reward. */
export interface WeightedReward<E = never, R = never> {
  readonly score: RewardFunction<E, R>
  /** 1 by default. */
  readonly weight?: number | undefined
}

/** An episode as a reward function gets it. */
export interface RewardInput extends CompletedTrajectory {
  /** The text of the model's last turn, without its reasoning. */
  readonly reply: string
  /** The task's fields, as a plain object. */
  // oxlint-disable-next-line typescript/no-explicit-any
  readonly row: Readonly<Record<string, any>>
}

/** A `RewardFunction` that may also read `reply` and `row`. */
export type EpisodeReward<E = never, R = never> = (episode: RewardInput) => ReturnType<RewardFunction<E, R>>

/** Where a group was played. */
export interface GroupContext {
  readonly seed: number
  readonly step: number
  readonly group: number
  readonly environment: Environment["Service"]
  /** Records why the episode at that place in the list got its score, for the run's log and its report. */
  readonly explain?: ((place: number, reason: string) => void) | undefined
}

type GroupValues = ReadonlyArray<number> | NotScorable

/** Gives a number for each of a task's episodes that did not fail. They come shuffled by the seed. */
export type GroupReward<E = never, R = never> = (
  episodes: ReadonlyArray<RewardInput>,
  context: GroupContext
) => GroupValues | PromiseLike<GroupValues> | Effect.Effect<GroupValues, E, R>

/** One part of a reward, which scores an episode or a group. */
export type RewardPart<E = never, R = never> = (
  | { readonly score: EpisodeReward<E, R> }
  | { readonly scoreGroup: GroupReward<E, R> }
) & {
  /** 1 by default. */
  readonly weight?: number | undefined
  /** Where the reward is the outcome, as with tasks from a file, this part stays out of the outcome. */
  readonly shaping?: boolean | undefined
}

export type Parts<R> = Readonly<Record<string, RewardPart<unknown, R>>>

const failed = (name: string, { task }: CompletedTrajectory, error: unknown): RewardError =>
  new RewardError({
    reason: "Failed",
    message: `The reward function "${name}" failed on task ${task.index}: ${messageOf(error)}`,
    remedy: "Make it return a number for every episode, whatever the model wrote."
  })

const notFinite = (name: string, { task }: CompletedTrajectory, reward: unknown): RewardError =>
  new RewardError({
    reason: "NotFinite",
    message: `The reward function "${name}" gave ${String(reward)} on task ${task.index}.`,
    remedy: "Give it a finite weight, and make it return a finite number for every episode, also one without calls."
  })

const notANumber = (name: string, { task }: CompletedTrajectory, value: unknown): RewardError =>
  new RewardError({
    reason: "NotFinite",
    message: `The reward function "${name}" gave ${value === undefined ? "undefined" : `the ${typeof value} ${quote(Formatter.format(value))}`} on task ${task.index}, which is not a number.`,
    remedy: "Make it return a number for every episode, or null where it does not apply."
  })

/** A program's own tests may score a trajectory that has only what their function reads. */
const toInput = (trajectory: CompletedTrajectory): RewardInput => {
  const { messages = [], task } = trajectory as Partial<CompletedTrajectory>
  const said = withoutReasoning(messages.findLast(({ role }) => role === "assistant")?.content ?? "")
  const reply = startsReasoning(said) ? "" : said
  return { ...trajectory, reply, row: Json.toPlain(task?.spec ?? new Map()) as RewardInput["row"] }
}

/** By its tag, since a module may import another copy of this package. */
const isNotScorable = (value: unknown): value is NotScorable => Predicate.isTagged(value, "NotScorable")

const asOurs = (value: NotScorable): NotScorable =>
  value.constructor === NotScorable ? value : new NotScorable({ reason: value.reason })

const attempt = <R>(
  name: string,
  trajectory: CompletedTrajectory,
  run: () => Eventually<unknown, R>
): Effect.Effect<unknown, RewardError, R> =>
  runEventually<unknown, R>(run).pipe(
    Effect.catchIf(isNotScorable, Effect.succeed),
    Effect.catchCause((cause) =>
      Cause.hasInterruptsOnly(cause) ? Effect.interrupt : Effect.fail(failed(name, trajectory, Cause.squash(cause)))
    )
  )

export const noScore: Score = { reward: 0, rewards: {} }

export const addScores = (one: Score, other: Score): Score => ({
  reward: one.reward + other.reward,
  rewards: { ...one.rewards, ...other.rewards },
  ...((one.reasons ?? other.reasons) && { reasons: { ...one.reasons, ...other.reasons } })
})

const toScore = (
  name: string,
  trajectory: CompletedTrajectory,
  value: unknown,
  weight = 1
): Effect.Effect<Score, RewardError> => {
  if (!Predicate.isNumber(value)) return Effect.fail(notANumber(name, trajectory, value))
  if (!Number.isFinite(value)) return Effect.fail(notFinite(name, trajectory, value))
  if (!Number.isFinite(weight * value)) return Effect.fail(notFinite(name, trajectory, `${value} × ${weight}`))
  return Effect.succeed({ reward: weight * value, rewards: { [name]: value } })
}

export const hasGroupPart = (parts: Parts<unknown>): boolean => Object.values(parts).some((part) => !("score" in part))

export const scoreEpisode = Effect.fnUntraced(function* <R>(
  parts: Parts<R>,
  trajectory: CompletedTrajectory
): Effect.fn.Return<Score | NotScorable, RewardError, R> {
  const input = toInput(trajectory)
  let total = noScore
  for (const [name, part] of Object.entries(parts)) {
    if (!("score" in part)) continue
    const value = yield* attempt<R>(name, trajectory, () => part.score(input))
    if (isNotScorable(value)) return asOurs(value)
    if (value !== null) total = addScores(total, yield* toScore(name, trajectory, value, part.weight))
  }
  const isEmpty = Record.isEmptyReadonlyRecord(total.rewards) && !hasGroupPart(parts)
  return isEmpty ? new NotScorable({ reason: "no reward function applies" }) : total
})

export const scoreGroup = Effect.fnUntraced(function* <R>(
  parts: Parts<R>,
  episodes: ReadonlyArray<CompletedTrajectory>,
  context: GroupContext
): Effect.fn.Return<ReadonlyArray<Score> | NotScorable, RewardError, R> {
  // A judge tends to favour a place in the list.
  const { group, seed, step } = context
  const order = yield* Random.withSeed(Random.shuffle(episodes.keys()), `${seed}/judge/${step}/${group}`)
  const inputs = order.map((at) => toInput(episodes[at]!))
  const totals = episodes.map(() => noScore)
  for (const [name, part] of Object.entries(parts)) {
    if ("score" in part) continue
    const reasons = new Map<number, Score["reasons"]>()
    const explain = (place: number, reason: unknown): void => void reasons.set(place, { [name]: String(reason) })
    const values = yield* attempt<R>(name, episodes[0]!, () => part.scoreGroup([...inputs], { ...context, explain }))
    if (isNotScorable(values)) return asOurs(values)
    if (!Array.isArray(values) || values.length !== order.length)
      return yield* failed(name, episodes[0]!, `it must give a list of ${order.length} numbers, one for each episode.`)
    for (const [place, at] of order.entries()) {
      const score = yield* toScore(name, episodes[at]!, values[place], part.weight)
      totals[at] = addScores(totals[at]!, { ...score, reasons: reasons.get(place) })
    }
  }
  return totals
})
