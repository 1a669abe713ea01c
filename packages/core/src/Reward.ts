import { Context, Effect, Layer, Record } from "effect"
import {
  type EpisodeReward,
  type GroupContext,
  hasGroupPart,
  type NotScorable,
  type Parts,
  type RewardError,
  type RewardFunction,
  type RewardPart,
  scoreEpisode,
  scoreGroup
} from "./rewardFunctions.ts"
import type { CompletedTrajectory, Score } from "./schema/trajectories.ts"

type ServicesOf<A> = A extends Effect.Effect<unknown, unknown, infer R> ? R : never

/** The services that a reward's Effect needs. */
type Needs<W> = W extends { readonly score: (trajectory: never) => infer A }
  ? ServicesOf<A>
  : W extends { readonly scoreGroup: (episodes: never, context: never) => infer A }
    ? ServicesOf<A>
    : never

const make = <R>(parts: Parts<R>): Effect.Effect<Reward["Service"], never, R> =>
  Effect.map(Effect.context<R>(), (services) => ({
    weights: Record.map(parts, ({ weight = 1 }) => weight),
    shaping: Object.keys(parts).filter((name) => parts[name]!.shaping),
    score: (trajectory) => Effect.provideContext(scoreEpisode(parts, trajectory), services),
    scoreGroup: hasGroupPart(parts)
      ? (episodes, context) => Effect.provideContext(scoreGroup(parts, episodes, context), services)
      : undefined
  }))

/** What training maximises. A failed episode is never scored. */
export class Reward extends Context.Service<
  Reward,
  {
    /** By name, for the run's record. */
    readonly weights: Readonly<Record<string, number>>
    readonly score: (trajectory: CompletedTrajectory) => Effect.Effect<Score | NotScorable, RewardError>
    /** Scores that are added to those of `score`, for one task's episodes that did not fail. */
    readonly scoreGroup?:
      | ((
          episodes: ReadonlyArray<CompletedTrajectory>,
          context: GroupContext
        ) => Effect.Effect<ReadonlyArray<Score> | NotScorable, RewardError>)
      | undefined
    /** The parts that stay out of the outcome, where the reward is the outcome. */
    readonly shaping?: ReadonlyArray<string> | undefined
  }
>()("effect-grpo/Reward") {
  /** The environment's own reward. */
  static readonly outcome: RewardFunction = ({ outcome }) => outcome

  /** How many calls the model made, up to `limit`. With a small weight, it is a bonus for each call. */
  static readonly calls =
    (limit = Infinity): RewardFunction =>
    ({ calls }) =>
      Math.min(calls.length, limit)

  /** The weighted sum of named functions, each logged apart. One that throws, fails or is not finite ends the run. */
  static readonly layerWeighted = <Functions extends Readonly<Record<string, RewardPart<unknown, unknown>>>>(
    functions: Functions
  ): Layer.Layer<Reward, never, Needs<Functions[keyof Functions]>> =>
    Layer.effect(Reward, make(functions as Parts<Needs<Functions[keyof Functions]>>))

  /** One function or Effect, under the name `custom`. */
  static readonly layer = <E = never, R = never>(score: EpisodeReward<E, R>): Layer.Layer<Reward, never, R> =>
    Layer.effect(Reward, make<R>({ custom: { score } }))

  static readonly layerOutcome: Layer.Layer<Reward> = Reward.layerWeighted({ outcome: { score: Reward.outcome } })
}
