import { Cause, Context, Data, Effect, Layer, Predicate, Schema } from "effect"
import type { CompletedTrajectory } from "./trajectory.ts"

/** A reward function failed, or gave something other than a finite number. */
export class RewardError extends Schema.TaggedError<RewardError>()("RewardError", {
  reason: Schema.Literals(["Failed", "NotFinite"]),
  message: Schema.String,
  remedy: Schema.String
}) {}

/** What a reward function gives for an episode that says nothing about the model, as when a grader times out. */
export class NotScorable extends Data.TaggedClass("NotScorable")<{ readonly reason: string }> {}

const failed = (trajectory: CompletedTrajectory, error: unknown): RewardError =>
  new RewardError({
    reason: "Failed",
    message: `The reward function failed on task ${trajectory.task.index}: ${
      Predicate.hasProperty(error, "message") ? String(error.message) : String(error)
    }`,
    remedy: "Make it return a number for every episode, whatever the model wrote."
  })

const notFinite = (trajectory: CompletedTrajectory, reward: unknown): RewardError =>
  new RewardError({
    reason: "NotFinite",
    message: `The reward function gave ${String(reward)} on task ${trajectory.task.index}.`,
    remedy: "Make it return a finite number for every episode, also one without calls."
  })

/** What training maximises. A failed episode is never scored. */
export class Reward extends Context.Service<
  Reward,
  { readonly score: (trajectory: CompletedTrajectory) => Effect.Effect<number | NotScorable, RewardError> }
>()("effect-grpo/Reward") {
  /** Scores with a function or an Effect. One that throws, fails or gives no finite number ends the run. */
  static readonly layer = <E = never, R = never>(
    reward: (trajectory: CompletedTrajectory) => number | NotScorable | Effect.Effect<number | NotScorable, E, R>
  ): Layer.Layer<Reward, never, R> =>
    Layer.effect(
      Reward,
      Effect.map(Effect.context<R>(), (context) => ({
        score: (trajectory: CompletedTrajectory) =>
          Effect.suspend(() => {
            const result = reward(trajectory)
            return Effect.isEffect(result) ? Effect.provideContext(result, context) : Effect.succeed(result)
          }).pipe(
            Effect.catchCause((cause) =>
              Cause.hasInterruptsOnly(cause) ? Effect.interrupt : Effect.fail(failed(trajectory, Cause.squash(cause)))
            ),
            Effect.filterOrFail(
              (value) => value instanceof NotScorable || Number.isFinite(value),
              (value) => notFinite(trajectory, value)
            )
          )
      }))
    )

  /** The environment's own reward. */
  static readonly layerOutcome: Layer.Layer<Reward> = Reward.layer((trajectory) => trajectory.outcome)
}
