import {
  Agent,
  Environment,
  type Group,
  type GroupPlan,
  Groups,
  HeldOut,
  Learner,
  type PinnedAdapter,
  Reward
} from "@effect-grpo/core"
import { gradientPart, makeGradientByGroup, RolloutBatch } from "@effect-grpo/core/internal"
import { Array, Effect, Layer, Option, Semaphore } from "effect"
import type { EarlySession } from "./episode.ts"
import { withPinnedGap } from "./logprobGap.ts"
import { makePrefetcher } from "./prefetch.ts"
import { playScored } from "./scored.ts"

/** So many gradients wait in the host's memory for the step's last group. Further ones start only then. */
const mostEarlyGradients = 16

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

    const pinned = new Map<number, PinnedAdapter>()

    const playGroup = (plan: GroupPlan, early: ReadonlyArray<EarlySession> | undefined) =>
      playScored(reward, plan, Array.range(0, plan.size - 1), early).pipe(
        Effect.provideService(Environment, plan.heldOut && heldOut ? heldOut : environment),
        Effect.provideService(Agent, agent),
        Effect.map((trajectories): Group => ({ ...plan, trajectories })),
        Effect.flatMap((group) => withPinnedGap(group, pinned.get(plan.step)))
      )

    const play: Groups["Service"]["play"] = Effect.fnUntraced(function* (plans, onGroup = () => Effect.void) {
      const early = yield* prefetcher.take(plans)
      return yield* Effect.forEach(plans, (plan, at) => Effect.tap(playGroup(plan, early[at]), onGroup), {
        concurrency: "unbounded"
      })
    }, Effect.scoped)

    const pin: Groups["Service"]["pin"] = Effect.fnUntraced(function* (step, files) {
      const own = yield* learner.pin!(step, files)
      pinned.set(step, own)
      yield* Effect.addFinalizer(() => Effect.sync(() => pinned.get(step) === own && pinned.delete(step)))
    })

    // One at a time, so that the device holds a single gradient, as its memory is planned.
    const oneAtATime = yield* Semaphore.make(1)
    const byGroup = makeGradientByGroup(learner, mostEarlyGradients, ({ objective, room }) =>
      Effect.andThen(room, oneAtATime.withPermit(gradientPart(learner, objective)))
    )

    const gradient: Groups["Service"]["gradient"] = Effect.fn("Groups.gradient")(
      function* (groups, advantages, options) {
        yield* RolloutBatch.requireSampledTokens(groups)
        return yield* options.byGroup && learner.addsGradients
          ? byGroup.gradient(groups, advantages, options)
          : learner.gradient(RolloutBatch.objective(groups, advantages, options))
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
      pin: learner.pin && pin,
      gradient,
      startGradient: learner.addsGradients ? byGroup.startGradient : undefined,
      busySeconds: learner.busySeconds
    })
  })
)
