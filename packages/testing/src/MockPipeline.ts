/** All that `Grpo.layer` needs, as mocks that work together. */
import type { Chat, Environment, Learner, Policy, Reward, RunStore } from "@effect-grpo/core"
import { Layer } from "effect"
import type { Calls } from "./Calls.ts"
import * as MockChat from "./MockChat.ts"
import * as MockEnvironment from "./MockEnvironment.ts"
import * as MockLearner from "./MockLearner.ts"
import * as MockPolicy from "./MockPolicy.ts"
import * as MockReward from "./MockReward.ts"
import * as MockRunStore from "./MockRunStore.ts"

/** Each mock's own options. */
export interface Options {
  readonly chat?: MockChat.Options
  readonly environment?: MockEnvironment.Options
  readonly learner?: MockLearner.Options
  readonly policy?: MockPolicy.Options
  readonly reward?: MockReward.Options
  readonly store?: MockRunStore.Options
}

/** What the mocks keep, for a test to read. */
export type Records =
  | Calls
  | MockEnvironment.Sessions
  | MockLearner.History
  | MockPolicy.History
  | MockRunStore.Contents

/** By default, half of each group answers rightly. To swap one mock, use `Layer.provideMerge(Yours, MockPipeline.layer())`. */
export const layer = (
  options: Options = {}
): Layer.Layer<Chat | Environment | Learner | Policy | Reward | RunStore | Records> =>
  Layer.mergeAll(
    MockChat.layer(options.chat),
    MockEnvironment.layer(options.environment),
    MockLearner.layer(options.learner),
    MockPolicy.layer(options.policy),
    MockReward.layer(options.reward),
    MockRunStore.layer(options.store)
  )
