/** The offline demo in a child process, with its time and memory after each GRPO step. */
import { type Gpu, Reward, Trainer, type TrainerError } from "@effect-grpo/core"
import { Demo } from "@effect-grpo/demo"
import type { Model } from "@effect-grpo/model"
import { Effect, Layer, Stream } from "effect"

export interface Mark {
  /** From the start of the process. */
  readonly seconds: number
  readonly rssBytes: number
}

/** One mark for each step. */
export const trainDemo = Effect.fnUntraced(function* (
  options: Demo.Options
): Effect.fn.Return<ReadonlyArray<Mark>, Model.LoadError | TrainerError, Gpu> {
  const marks: Array<Mark> = []
  const mark = Effect.sync(() => marks.push({ seconds: performance.now() / 1000, rssBytes: process.memoryUsage.rss() }))
  const watch = Layer.effect(
    Trainer,
    Trainer.useSync((trainer) => ({ ...trainer, steps: Stream.tap(trainer.steps, () => mark) }))
  )
  yield* Effect.provide(Demo.run({ ...options, offline: true, watch }), Reward.layerOutcome)
  return marks
})
