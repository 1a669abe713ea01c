/** The check of the sampler against the learner. Under one adapter, a difference is a fault in the kernels. */
import type { Group, GrpoRow, LearnerError, PinnedAdapter } from "@effect-grpo/core"
import { samplingOf, transcriptsOf } from "@effect-grpo/core/internal"
import { Effect } from "effect"
import { isCompleted } from "./outcomes.ts"

/** The largest difference between the sampler's log-probability of a token and the learner's. */
export const logprobGap = (
  rows: ReadonlyArray<Pick<GrpoRow, "mask" | "sampled">>,
  logprobs: ReadonlyArray<ReadonlyArray<number>>
): number => {
  let gap = 0
  rows.forEach(({ mask, sampled }, row) => {
    sampled?.forEach((logprob, at) => (gap = Math.max(gap, mask[at]! * Math.abs(logprob - logprobs[row]![at]!))))
  })
  return gap
}

/** A lagged gradient cannot tell, so the shortest sequence of a step's first group is scored under its pinned adapter. */
export const withPinnedGap = (group: Group, adapter: PinnedAdapter | undefined): Effect.Effect<Group, LearnerError> => {
  const [shortest] = group.trajectories
    .filter(isCompleted)
    .flatMap(transcriptsOf)
    .filter(({ mask }) => mask.includes(1))
    .sort((a, b) => a.tokens.length - b.tokens.length)
  if (!adapter || !shortest || group.group > 0) return Effect.succeed(group)
  const { logprobs: sampled, mask, tokens } = shortest
  return Effect.map(adapter.score({ tokens, mask }, samplingOf(group.settings)), (logprobs) => ({
    ...group,
    logprobGap: logprobGap([{ mask, sampled }], [logprobs])
  }))
}
