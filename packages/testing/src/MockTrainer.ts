/** A `Trainer` that replays metrics, for testing what consumes its stream. */
import { type Metrics, Trainer, type TrainerError } from "@effect-grpo/core"
import { Context, Effect, type Layer, Stream } from "effect"
import * as MockLearner from "./MockLearner.ts"
import type { Calls } from "./Calls.ts"
import { type Script, scripted } from "./script.ts"

/** The steps, and how they end. */
export interface Options<E = never> extends Script<Trainer["Service"], E> {
  /** Each step's metrics. By default, three steps in which the outcome rises from 0 to 1. */
  readonly metrics?: ReadonlyArray<Metrics>
  /** Ends the stream with this error after the last step. */
  readonly error?: TrainerError
}

const rising = [0, 0.5, 1].map((outcome) => ({ outcome, reward: outcome, loss: 0 }))

/** Its steps have no trajectories. */
export const layer = <E = never>({ error, metrics = rising, ...script }: Options<E> = {}): Layer.Layer<
  Trainer | Calls,
  E
> =>
  scripted("Trainer", script, (observe) =>
    Context.make(
      Trainer,
      observe({
        run: Effect.succeed({ ...MockLearner.info, method: "grpo" as const, settings: { maxSteps: metrics.length } }),
        steps: Stream.fromIterable(metrics.map((metrics, at) => ({ step: at + 1, metrics, trajectories: [] }))).pipe(
          Stream.concat(error ? Stream.fail(error) : Stream.empty)
        )
      })
    )
  )
