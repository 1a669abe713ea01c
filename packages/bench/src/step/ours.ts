/** One GRPO step of ours, in a child process. */
import { type Gpu, type Learner, type Policy, Trainer, type TrainerError } from "@effect-grpo/core"
import type { Model } from "@effect-grpo/model"
import { Grpo } from "@effect-grpo/train"
import { Effect, Layer, Stream } from "effect"
import { type KernelSeconds, metered, modelLayer, profiled, type Usage } from "../measure.ts"
import { scripted } from "./scripted.ts"
import { haveDiverged, prefixTreeNodes, verify } from "./verify.ts"
import type { Script, StepJob } from "./workloads.ts"

export interface Step {
  readonly seconds: number
  readonly play: number
  readonly gradient: number
  readonly update: number
}

export interface OurStep extends Step {
  readonly nodes: number
  readonly diverged: boolean
}

type StepError = Model.LoadError | TrainerError

export const takeStep = Effect.fnUntraced(function* (
  script: Script,
  seed = 0
): Effect.fn.Return<OurStep, TrainerError, Learner | Policy> {
  const [step] = yield* Effect.provide(
    Trainer.use(({ steps }) => Stream.runCollect(steps)),
    Grpo.layer({ maxSteps: 1, seed, numGenerations: script.prompts.length }).pipe(Layer.provide(scripted(script)))
  )
  verify(script, step!)
  const { metrics, trajectories } = step!
  return {
    seconds: metrics.step_time!,
    play: metrics["time/play"]!,
    gradient: metrics["time/gradient"]!,
    update: metrics["time/update"]!,
    nodes: prefixTreeNodes(trajectories),
    diverged: haveDiverged(trajectories)
  }
})

/** Two episodes now and then draw the same first token, and would share it. Such a step is taken again. */
const meterDiverging = Effect.fnUntraced(function* (
  script: Script
): Effect.fn.Return<OurStep & Usage, TrainerError, Gpu | Learner | Policy> {
  for (const seed of [1, 2, 3]) {
    const step = yield* metered(takeStep(script, seed))
    if (step.diverged) return step
  }
  return yield* Effect.die("The episodes do not diverge at their first sampled token.")
})

const whenWarm = <A, R>({ folder, precision, warmUp }: StepJob, measure: Effect.Effect<A, TrainerError, R>) =>
  Effect.provide(Effect.andThen(takeStep(warmUp), measure), modelLayer(folder, precision))

export const timeStep = (job: StepJob): Effect.Effect<OurStep & Usage, StepError, Gpu> =>
  whenWarm(job, meterDiverging(job.script))

export const profileStep = (job: StepJob): Effect.Effect<KernelSeconds, StepError, Gpu> =>
  whenWarm(job, profiled(takeStep(job.script)))
