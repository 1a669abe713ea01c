import { Agent, Environment, type Group, type GroupPlan, Groups, InputError, Learner, Reward } from "@effect-grpo/core"
import { notScorable } from "@effect-grpo/core/internal"
import { Array, Context, Effect, Layer, Predicate } from "effect"
import { asFailed, type EarlySession, isCompleted, playEpisode } from "./episode.ts"
import { makePrefetcher } from "./prefetch.ts"

/** `Groups` in this process. Every episode of a step is a fiber, so a slow tool holds up only its own. */
export const layer: Layer.Layer<Groups, never, Agent | Environment | Learner | Reward> = Layer.effect(
  Groups,
  Effect.gen(function* () {
    const environment = yield* Environment
    const learner = yield* Learner
    const reward = yield* Reward
    const agent = yield* Agent
    const players = Context.make(Environment, environment).pipe(Context.add(Agent, agent))
    const prefetcher = makePrefetcher(environment)

    const playScored = Effect.fnUntraced(function* (
      { group, settings, step, task }: GroupPlan,
      episode: number,
      early: EarlySession | undefined
    ) {
      const trajectory = yield* playEpisode(task, { step, group, episode }, settings, early)
      if (!isCompleted(trajectory)) return { ...trajectory, reward: null }
      const score = yield* reward.score(trajectory)
      if (Predicate.isNumber(score)) return { ...trajectory, reward: score }
      return { ...(yield* asFailed(trajectory, notScorable(score.reason))), reward: null }
    }, Effect.provideContext(players))

    const playGroup = (plan: GroupPlan, early: ReadonlyArray<EarlySession> = []) =>
      Effect.all(
        Array.makeBy(plan.size, (episode) => playScored(plan, episode, early[episode])),
        { concurrency: "unbounded" }
      ).pipe(Effect.map((trajectories): Group => ({ ...plan, trajectories })))

    const play = Effect.fnUntraced(function* (plans: ReadonlyArray<GroupPlan>) {
      const early = yield* prefetcher.take(plans)
      return yield* Effect.forEach(plans, (plan, at) => playGroup(plan, early[at]), { concurrency: "unbounded" })
    }, Effect.scoped)

    const gradient = Effect.fn("Groups.gradient")(function* (
      groups: ReadonlyArray<Group>,
      advantages: ReadonlyArray<ReadonlyArray<number>>
    ) {
      const rows = groups.flatMap(({ trajectories }, group) =>
        trajectories.flatMap(({ ending, mask, tokens }, episode) =>
          ending === "failed" ? [] : [{ tokens, mask, advantage: advantages[group]![episode]! }]
        )
      )
      if (!rows.some((row) => row.mask.includes(1))) {
        return yield* new InputError({
          message: "The episodes hold no sampled tokens, so there is nothing to train on.",
          remedy: "Train with the local model's agent; one without tokens can only be evaluated."
        })
      }
      return yield* learner.gradient({ _tag: "Grpo", rows, temperature: groups[0]!.settings.temperature })
    })

    return Groups.of({
      description: environment.description,
      chat: agent.chat,
      tasks: environment.tasks,
      play,
      prefetch: prefetcher.start,
      gradient
    })
  })
)
