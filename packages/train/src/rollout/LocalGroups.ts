import { Agent, Environment, type Group, type GroupPlan, Groups, HeldOut, Learner, Reward } from "@effect-grpo/core"
import { RolloutBatch } from "@effect-grpo/core/internal"
import { Array, Effect, Layer, Option } from "effect"
import type { EarlySession } from "./episode.ts"
import { makePrefetcher } from "./prefetch.ts"
import { playScored } from "./scored.ts"

/** `Groups` in this process. Every episode of a step is a fiber, so a slow tool holds up only its own. */
export const layer: Layer.Layer<Groups, never, Agent | Environment | Learner | Reward> = Layer.effect(
  Groups,
  Effect.gen(function* () {
    const environment = yield* Environment
    const learner = yield* Learner
    const reward = yield* Reward
    const agent = yield* Agent
    const heldOut = Option.getOrUndefined(yield* Effect.serviceOption(HeldOut))
    const prefetcher = makePrefetcher(environment)

    const playGroup = (plan: GroupPlan, early: ReadonlyArray<EarlySession> | undefined) =>
      playScored(reward, plan, Array.range(0, plan.size - 1), early).pipe(
        Effect.provideService(Environment, plan.heldOut && heldOut ? heldOut : environment),
        Effect.provideService(Agent, agent),
        Effect.map((trajectories): Group => ({ ...plan, trajectories }))
      )

    const play = Effect.fnUntraced(function* (plans: ReadonlyArray<GroupPlan>) {
      const early = yield* prefetcher.take(plans)
      return yield* Effect.forEach(plans, (plan, at) => playGroup(plan, early[at]), { concurrency: "unbounded" })
    }, Effect.scoped)

    const gradient: Groups["Service"]["gradient"] = Effect.fn("Groups.gradient")(
      function* (groups, advantages, options) {
        yield* RolloutBatch.requireSampledTokens(groups)
        return yield* learner.gradient(RolloutBatch.objective(groups, advantages, options))
      }
    )

    return Groups.of({
      description: { ...environment.description, ...(heldOut && { evalSplit: heldOut.description.split }) },
      chat: agent.chat,
      rewards: reward.weights,
      tasks: environment.tasks,
      heldOutTasks: heldOut?.tasks,
      play,
      prefetch: agent.play ? undefined : prefetcher.start,
      gradient
    })
  })
)
