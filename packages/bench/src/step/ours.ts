/** GRPO steps of ours, in a child process. */
import { type Gpu, type Learner, type Policy, Trainer, type TrainerError } from "@effect-grpo/core"
import { currentDevice } from "@effect-grpo/compute/internal"
import type { Model } from "@effect-grpo/model"
import { Grpo } from "@effect-grpo/train"
import { Clock, Effect, Layer, Stream } from "effect"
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

const whenWarm = <A, R>(
  { folder, precision, quantize, warmUp }: Omit<StepJob, "script">,
  measure: Effect.Effect<A, TrainerError, R>
) => Effect.provide(Effect.andThen(takeStep(warmUp), measure), modelLayer(folder, precision, quantize))

export const timeStep = (job: StepJob): Effect.Effect<OurStep & Usage, StepError, Gpu> =>
  whenWarm(job, meterDiverging(job.script))

export const profileStep = (job: StepJob): Effect.Effect<KernelSeconds, StepError, Gpu> =>
  whenWarm(job, profiled(takeStep(job.script)))

export interface StepsJob extends Omit<StepJob, "script"> {
  readonly scripts: ReadonlyArray<Script>
  readonly maxStaleness: number
  readonly steps: number
}

/** The seconds of a mean step, and those in which the device is idle. */
export type Pace = Readonly<Record<"idle" | "seconds", number>>

/** With a lag, neither the run's first steps nor its last are timed, since fewer play at once then. */
export const timeSteps = ({ maxStaleness, scripts, steps, ...job }: StepsJob): Effect.Effect<Pace, StepError, Gpu> =>
  Effect.gen(function* () {
    const { meter } = yield* currentDevice
    const mark = Effect.map(Clock.currentTimeMillis, (now) => ({ seconds: now / 1000, busy: meter.busySeconds }))
    const untimed = maxStaleness > 0 ? maxStaleness + 1 : 0
    const settings = { maxStaleness, maxSteps: 2 * untimed + steps, numGenerations: scripts[0]!.prompts.length }
    const marks = [yield* mark]
    yield* Trainer.use((trainer) =>
      Stream.runForEach(Stream.take(trainer.steps, untimed + steps), (result) =>
        Effect.map(mark, (now) => {
          verify(scripts[0]!, result)
          marks.push(now)
        })
      )
    ).pipe(Effect.provide(Layer.provide(Grpo.layer(settings), scripted(...scripts))))
    const [first, last] = [marks[untimed]!, marks.at(-1)!]
    const seconds = (last.seconds - first.seconds) / steps
    return { seconds, idle: seconds - (last.busy - first.busy) / steps }
  }).pipe((measure) => whenWarm(job, measure))
