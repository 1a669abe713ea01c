/** Plays a group's episodes, and gives them their rewards. */
import {
  Agent,
  type AgentError,
  type CompletedTrajectory,
  Environment,
  type GroupPlan,
  NotScorable,
  type Reward,
  RewardError,
  type Score,
  type ScoredTrajectory,
  type Trajectory
} from "@effect-grpo/core"
import { addScores, isEvaluation, noScore, notScorable, samplingOf } from "@effect-grpo/core/internal"
import { Effect, Number, Record, type Scope } from "effect"
import { asFailed, type EarlySession, type PlayedEpisode, playEpisode } from "./episode.ts"
import { waitingFor, warnOnce } from "./monitor.ts"
import { isCompleted } from "./outcomes.ts"

type Verdict = Score | NotScorable | RewardError

const isScore = (verdict: Verdict): verdict is Score => "rewards" in verdict

/** With the outcome as the reward. */
export const unshaped = (trajectory: Trajectory): ScoredTrajectory =>
  isCompleted(trajectory)
    ? { ...trajectory, reward: trajectory.outcome, rewards: { outcome: trajectory.outcome } }
    : { ...trajectory, reward: null }

/** It is summed afresh, since taking the shaping off again would leave a pass at 0.999…. */
const withoutShaping = ({ shaping = [], weights }: Reward["Service"], { reward, rewards }: Score): number =>
  shaping.some((name) => name in rewards)
    ? Number.sumAll(Record.collect(rewards, (name, value) => (shaping.includes(name) ? 0 : weights[name]! * value)))
    : reward

/** An evaluation measures outcomes, so an episode that has one does not depend on its reward. */
const needsReward = (plan: GroupPlan, { ungraded }: PlayedEpisode): boolean => ungraded || !isEvaluation(plan)

const settle = Effect.fnUntraced(function* (
  reward: Reward["Service"],
  plan: GroupPlan,
  played: PlayedEpisode,
  verdict: Verdict
): Effect.fn.Return<ScoredTrajectory, RewardError> {
  const { trajectory, ungraded } = played
  if (!isCompleted(trajectory)) return unshaped(trajectory)
  if (isScore(verdict))
    return { ...trajectory, ...verdict, outcome: ungraded ? withoutShaping(reward, verdict) : trajectory.outcome }
  if (needsReward(plan, played))
    return verdict instanceof RewardError
      ? yield* verdict
      : unshaped(yield* asFailed(trajectory, notScorable(verdict.reason)))
  const why = verdict instanceof RewardError ? verdict.message : verdict.reason
  yield* warnOnce("evaluation without a reward", `An evaluation's episode has its outcome, but no reward: ${why}`)
  return { ...trajectory, ...noScore, reward: trajectory.outcome }
})

/** An agent with its own loop takes only the task from the environment. */
const playByAgent = Effect.fn("playEpisode")(function* (
  play: NonNullable<Agent["Service"]["play"]>,
  { group, settings, step, task }: GroupPlan,
  episode: number
): Effect.fn.Return<PlayedEpisode, AgentError> {
  yield* Effect.annotateCurrentSpan({ step, group, episode })
  const { maxCompletionLength, seed } = settings
  const played = yield* play(task, {
    key: { seed, step, group, episode },
    ...samplingOf(settings),
    maxCompletionLength
  })
  return { ungraded: false, trajectory: isCompleted(played) ? played : yield* asFailed(played, played.error) }
})

/**
 * Plays these episodes of the group at once. Without a `reward`, each has its outcome. A reward that scores groups must
 * be given all of them.
 */
export const playScored = Effect.fnUntraced(function* (
  reward: Reward["Service"] | undefined,
  plan: GroupPlan,
  episodes: ReadonlyArray<number>,
  early: ReadonlyArray<EarlySession> = []
): Effect.fn.Return<ReadonlyArray<ScoredTrajectory>, AgentError | RewardError, Agent | Environment | Scope.Scope> {
  const { group, settings, step, task } = plan
  const { play } = yield* Agent
  const inputOf = ({ dir, trajectory }: PlayedEpisode): CompletedTrajectory =>
    ({ ...trajectory, ...(dir !== undefined && { dir }) }) as CompletedTrajectory

  const playOne = Effect.fnUntraced(function* (episode: number) {
    const played = yield* play
      ? playByAgent(play, plan, episode)
      : playEpisode(task, { step, group, episode }, settings, early[episode])
    if (!reward || !isCompleted(played.trajectory)) return { played, verdict: undefined }
    const scoring = waitingFor("a reward function")(reward.score(inputOf(played)))
    const verdict: Verdict = yield* needsReward(plan, played) ? scoring : Effect.catch(scoring, Effect.succeed)
    return { played, verdict }
  })
  const all: Array<{ played: PlayedEpisode; verdict: Verdict | undefined }> = yield* Effect.forEach(episodes, playOne, {
    concurrency: "unbounded"
  })

  const scored = all.filter(({ verdict }) => verdict && isScore(verdict))
  if (reward?.scoreGroup && scored.length > 0) {
    const context = { seed: settings.seed, step, group, environment: yield* Environment }
    const inputs = scored.map(({ played }) => inputOf(played))
    const scores = yield* Effect.catch(
      waitingFor("a group's reward")(reward.scoreGroup(inputs, context)),
      Effect.succeed
    )
    for (const [at, one] of scored.entries())
      one.verdict = "_tag" in scores ? scores : addScores(one.verdict as Score, scores[at]!)
  }
  return yield* Effect.forEach(all, ({ played, verdict }) =>
    reward && verdict ? settle(reward, plan, played, verdict) : Effect.succeed(unshaped(played.trajectory))
  )
}, Effect.scoped)
