/** The offline demo in a child process, with its time and memory after each GRPO step. */
import { type Gpu, Progress, type ProgressReporter, Reward, type TrainerError } from "@effect-grpo/core"
import { Demo } from "@effect-grpo/demo"
import type { Model } from "@effect-grpo/model"
import { Effect } from "effect"

export interface Mark {
  /** From the start of GRPO. */
  readonly seconds: number
  readonly rssBytes: number
}

export const trainDemo = Effect.fnUntraced(function* (
  options: Demo.Options
): Effect.fn.Return<ReadonlyArray<Mark>, Model.LoadError | TrainerError, Gpu> {
  const marks: Array<Mark> = []
  const track: ProgressReporter["track"] = ({ label }) =>
    Effect.sync(() => {
      const start = performance.now()
      const mark = Effect.sync(() => {
        marks.push({ seconds: (performance.now() - start) / 1000, rssBytes: process.memoryUsage.rss() })
      })
      return () => (label === "GRPO" ? mark : Effect.void)
    })
  yield* Demo.run({ ...options, offline: true }).pipe(
    Effect.provide(Reward.layerOutcome),
    Effect.provideService(Progress, { track })
  )
  return marks
})
