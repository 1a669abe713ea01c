/** One step of GRPO. `core/src/losses.ts` has the loss. */
import { Learner } from "@effect-grpo/core"
import { RolloutBatch } from "@effect-grpo/core/internal"
import { Effect } from "effect"
import type { Step } from "../run/loop.ts"
import { applyGradient, timed } from "../run/update.ts"
import { batchGradient, gradientStarter } from "./gradient.ts"
import { afterFirstIteration, keepOrPrefetch } from "./iterations.ts"
import { policyStepOf } from "./lag.ts"
import { gradientMetrics, rolloutMetrics } from "./metrics.ts"
import { type Rollouts, withAdvantages } from "./rollouts.ts"
import type { Resolved } from "./settings.ts"
import { progressAfter, progressMetrics, type State } from "./state.ts"

export const grpoStep = Effect.fnUntraced(function* (step: Step<State>, rollouts: Rollouts, settings: Resolved) {
  const learner = yield* Learner

  // With a lag, an earlier adapter plays the step, and the loss weighs each token by how much has changed since.
  const policyStep = policyStepOf(step.number, settings)
  const age = { stale: false, ...(policyStep < step.number - 1 && { lagged: true }) }

  // Take the next tasks, roll out a group of episodes on each, and score them. An ended group's gradient may start.
  const onGroup = yield* gradientStarter(age, settings)
  const [seconds, rollout] = yield* timed(rollouts.forStep(step.number, step.state.position, onGroup))
  const rewards = rollout.kept.map((group) => group.trajectories.map(({ reward }) => reward))

  // An episode's advantage is how much better it did than its group.
  const advantages = rewards.length > 0 ? yield* learner.advantages(rewards, settings.scaleRewards) : []
  const batch = RolloutBatch.make(rollout.kept, advantages, settings)

  // The next step either trains on this batch again, or opens its sessions from now on.
  const reuse = { ...batch, iterationsLeft: settings.numIterations - 1, release: rollout.release }
  const next = yield* keepOrPrefetch(step.number, progressAfter(step.state, rollout), reuse, rollouts, settings)

  // Take the loss's gradient. There is none if no episode is left to learn from.
  const gradient = yield* batchGradient(batch, age, settings)
  const state = afterFirstIteration(next, gradient)

  // Update and record, with no interruption between them.
  return yield* Effect.gen(function* () {
    const update = yield* applyGradient(gradient, step.number, settings)
    const metrics = {
      ...progressMetrics(state, rollouts),
      ...rolloutMetrics(rollout, settings),
      "time/play": seconds,
      ...gradientMetrics(gradient, settings)
    }
    return yield* step.record({ update, metrics, trajectories: withAdvantages(rollout, advantages, policyStep), state })
  }).pipe(step.atomically)
})
