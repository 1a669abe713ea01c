import { Cause, Context, Data, Effect, Formatter, Layer, Predicate, Record, Schema } from "effect"
import { messageOf } from "./foreignErrors.ts"
import { quote } from "./redaction.ts"
import type { CompletedTrajectory, Score } from "./schema/trajectories.ts"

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

/** The services that a reward's Effect needs. */
type Needs<W> = W extends { readonly score: (trajectory: never) => infer A }
  ? A extends Effect.Effect<unknown, unknown, infer R>
    ? R
    : never
  : never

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

const scoreAll = Effect.fnUntraced(function* <E, R>(
  functions: Readonly<Record<string, WeightedReward<E, R>>>,
  trajectory: CompletedTrajectory
): Effect.fn.Return<Score | NotScorable, RewardError, R> {
  const rewards: Record<string, number> = {}
  let reward = 0
  for (const [name, { score, weight = 1 }] of Object.entries(functions)) {
    const value = yield* Effect.suspend((): Effect.Effect<number | null | NotScorable, E, R> => {
      const result = score(trajectory)
      if (Effect.isEffect(result)) return result
      return Predicate.isPromiseLike(result) ? Effect.promise(() => result) : Effect.succeed(result)
    }).pipe(
      Effect.catchIf((error): error is E & NotScorable => error instanceof NotScorable, Effect.succeed),
      Effect.catchCause((cause) =>
        Cause.hasInterruptsOnly(cause) ? Effect.interrupt : Effect.fail(failed(name, trajectory, Cause.squash(cause)))
      )
    )
    if (value instanceof NotScorable) return value
    if (value === null) continue
    if (!Predicate.isNumber(value)) return yield* notANumber(name, trajectory, value)
    if (!Number.isFinite(value)) return yield* notFinite(name, trajectory, value)
    if (!Number.isFinite(weight * value)) return yield* notFinite(name, trajectory, `${value} × ${weight}`)
    rewards[name] = value
    reward += weight * value
  }
  return Record.isEmptyRecord(rewards) ? new NotScorable({ reason: "no reward function applies" }) : { reward, rewards }
})

const make = <E, R>(
  functions: Readonly<Record<string, WeightedReward<E, R>>>
): Effect.Effect<Reward["Service"], never, R> =>
  Effect.map(Effect.context<R>(), (context) => ({
    weights: Record.map(functions, ({ weight = 1 }) => weight),
    score: (trajectory) => Effect.provideContext(scoreAll(functions, trajectory), context)
  }))

/** What training maximises. A failed episode is never scored. */
export class Reward extends Context.Service<
  Reward,
  {
    /** By name, for the run's record. */
    readonly weights: Readonly<Record<string, number>>
    readonly score: (trajectory: CompletedTrajectory) => Effect.Effect<Score | NotScorable, RewardError>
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
  static readonly layerWeighted = <Functions extends Readonly<Record<string, WeightedReward<unknown, unknown>>>>(
    functions: Functions
  ): Layer.Layer<Reward, never, Needs<Functions[keyof Functions]>> =>
    Layer.effect(
      Reward,
      make(functions as Readonly<Record<string, WeightedReward<unknown, Needs<Functions[keyof Functions]>>>>)
    )

  /** One function or Effect, under the name `custom`. */
  static readonly layer = <E = never, R = never>(score: RewardFunction<E, R>): Layer.Layer<Reward, never, R> =>
    Layer.effect(Reward, make({ custom: { score } }))

  static readonly layerOutcome: Layer.Layer<Reward> = Reward.layerWeighted({ outcome: { score: Reward.outcome } })
}
