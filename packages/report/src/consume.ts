import { type StepResult, Trainer } from "@effect-grpo/core"
import { Effect, type Scope, Stream } from "effect"

export type OnStep = (result: StepResult) => Effect.Effect<void>

/** The same trainer, whose steps also go to a consumer. That starts with the stream, and its scope closes with it. */
export const consumedBy = (
  start: (trainer: Trainer["Service"]) => Effect.Effect<OnStep, never, Scope.Scope>
): Effect.Effect<Trainer["Service"], never, Trainer> =>
  Trainer.useSync((trainer) => ({
    ...trainer,
    steps: Stream.unwrap(Effect.map(start(trainer), (onStep) => Stream.tap(trainer.steps, onStep)))
  }))
