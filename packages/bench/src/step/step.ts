/** One whole GRPO step of ours against one of TRL's. */
import type { DeviceInfo } from "@effect-grpo/core"
import { Console, Effect, type Scope } from "effect"
import { type ChildFailed, inChild } from "../children.ts"
import * as Comparison from "../comparison.ts"
import { keptCheckpoint } from "../keptCheckpoint.ts"
import { type Architecture, describeShape, shape4b, shapeOf, type StepSize } from "../shapes.ts"
import { medianOf, percent } from "../table.ts"
import { longTail } from "./longTail.ts"
import type { Step } from "./ours.ts"
import { chooseSettings } from "./trial.ts"
import { cardSettings, formatSettings, type Settings, timeTrl } from "./trl.ts"
import { architectureOf, describeScript, type StepJob, stepScripts, type Workload, workloads } from "./workloads.ts"

export interface Options extends Omit<Comparison.Options, "size"> {
  readonly size: StepSize
  /** None leaves it to the size. */
  readonly workloads: ReadonlyArray<Workload>
  readonly precision: NonNullable<StepJob["precision"]>
  /** In place of the trial. */
  readonly peerSettings: Settings | undefined
}

const method =
  "Each round runs each trainer in a new process, and times its second step. The first keeps loading and " +
  "kernel compilation out of the time. Peak RSS is the whole process's."

const compare = Effect.fnUntraced(function* (
  device: DeviceInfo,
  workload: Workload,
  { kernels, precision, rounds, size }: Options,
  settings: Settings | undefined
): Effect.fn.Return<void, ChildFailed, Scope.Scope> {
  const shape = size === "4b" ? shape4b : shapeOf(architectureOf(workload), size)
  const folder = yield* size === "4b" ? keptCheckpoint(shape4b) : Comparison.checkpointFolder(shape)
  const job = { ...stepScripts(workload, size, shape.vocab_size), folder, precision }
  const trl = settings && timeTrl(device, job, settings)
  const results = yield* Comparison.alternate(workload, rounds, inChild("timeStep", job), trl)
  const ours = results.map((round) => round.ours)

  yield* Console.log(`### ${workload}\n\n${describeShape(shape)}; ${describeScript(job.script)}.\n`)
  if (settings) yield* Console.log(`${results[0]!.theirs!.versions}, with ${formatSettings(settings)}.\n`)
  yield* Comparison.printComparison<Comparison.Timed & Step>(device, "TRL", results, {
    Step: ({ seconds }) => seconds,
    "Sampling and tools": ({ play }) => play,
    Gradient: ({ gradient }) => gradient,
    Update: ({ update }) => update
  })
  const idle = medianOf(ours, ({ busySeconds, seconds }) => Math.max(0, 1 - busySeconds / seconds))
  yield* Console.log(`Our device is idle for ${percent(idle)} of the step.\n`)
  yield* Comparison.printPositions(["sampler", "forward", "recompute", "backward"], ours)
  if (kernels) yield* Comparison.printKernels(yield* inChild("profileStep", job))
}, Effect.scoped)

export const step = Effect.fnUntraced(function* (options: Options): Effect.fn.Return<void, ChildFailed> {
  const { peer, peerSettings, precision, rounds, size } = options
  const usual = size === "4b" ? (["hybrid"] as const) : workloads
  const device = yield* inChild("device")
  const chosen: Partial<Record<Architecture, Settings>> = {}
  yield* Console.log(`## One GRPO step, ${size} size\n\n${Comparison.describeDevice(device)}`)
  yield* Console.log(`${method} Our precision is ${precision}. Figures are medians; rounds: ${rounds}.\n`)
  for (const workload of options.workloads.length > 0 ? options.workloads : usual) {
    const architecture = architectureOf(workload)
    const settings = (yield* Comparison.peerRuns(peer ?? workload !== "slow-tools"))
      ? (chosen[architecture] ??=
          peerSettings ?? (size === "4b" ? cardSettings : yield* chooseSettings(device, architecture, size)))
      : undefined
    yield* workload === "long-tail"
      ? longTail(device, size === "4b" ? "full" : size, precision, settings)
      : compare(device, workload, options, settings)
  }
})
