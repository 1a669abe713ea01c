/** A trajectory with its reward. */
import { NotScorable, type Reward, type RewardError, type ScoredTrajectory, type Trajectory } from "@effect-grpo/core"
import { notScorable } from "@effect-grpo/core/internal"
import { Effect } from "effect"
import { asFailed } from "./episode.ts"
import { waitingFor } from "./monitor.ts"
import { isCompleted } from "./outcomes.ts"

/** With the outcome as the reward. */
export const unshaped = (trajectory: Trajectory): ScoredTrajectory =>
  isCompleted(trajectory)
    ? { ...trajectory, reward: trajectory.outcome, rewards: { outcome: trajectory.outcome } }
    : { ...trajectory, reward: null }

export const scoredBy = Effect.fnUntraced(function* (
  reward: Reward["Service"],
  trajectory: Trajectory
): Effect.fn.Return<ScoredTrajectory, RewardError> {
  if (!isCompleted(trajectory)) return unshaped(trajectory)
  const score = yield* waitingFor("a reward function")(reward.score(trajectory))
  if (score instanceof NotScorable) return unshaped(yield* asFailed(trajectory, notScorable(score.reason)))
  return { ...trajectory, ...score }
})
