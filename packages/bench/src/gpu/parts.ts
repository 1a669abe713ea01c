/** The parts of `bench gpu`. Each is a list of measurements, and each of those has a process of its own. */
import type { DeviceInfo, Precision } from "@effect-grpo/core"
import { Effect, Number } from "effect"
import { join } from "node:path"
import { type ChildFailed, inChild } from "../children.ts"
import { memoryLabel, type Timed } from "../comparison.ts"
import { keptCheckpoint } from "../keptCheckpoint.ts"
import type { KernelSeconds } from "../measure.ts"
import { startPeer } from "../peer.ts"
import { expertShape, type HybridShape, shapeOf, withExperts } from "../shapes.ts"
import type { Step } from "../step/ours.ts"
import { cardSettings, formatSettings, timeTrl } from "../step/trl.ts"
import { type StepJob, type StepScripts, stepScripts } from "../step/workloads.ts"
import { mebibytes } from "../table.ts"
import { decodeRows, type Product, productsOf } from "./products.ts"
import { type Figures, stepRow, stepTable } from "./report.ts"
import type { ThroughputJob } from "./throughput.ts"
import { runTests } from "./tests.ts"

export interface Setting {
  readonly device: DeviceInfo
  readonly precisions: ReadonlyArray<Precision>
  readonly peer: boolean
  readonly toy: boolean
  readonly shape: HybridShape
  readonly scripts: StepScripts
  readonly out: string
  /** Saves a column of a table. */
  readonly record: (table: string, column: string, figures: Figures) => Effect.Effect<void>
}

type Part = (setting: Setting) => ReadonlyArray<Effect.Effect<void, ChildFailed>>

const jobOf = ({ scripts, shape }: Setting): Effect.Effect<StepJob, ChildFailed> =>
  Effect.map(keptCheckpoint(shape), (folder) => ({ ...scripts, folder }))

/** One measurement for each of our precisions. */
const onModel = (
  setting: Setting,
  measure: (job: StepJob & { readonly precision: Precision }) => Effect.Effect<void, ChildFailed>
): ReturnType<Part> =>
  setting.precisions.map((precision) => Effect.flatMap(jobOf(setting), (job) => measure({ ...job, precision })))

const tests: Part = ({ out, toy }) => [
  runTests(`packages/compute/test/${toy ? "advantages.test.ts" : ""}`, join(out, "tests.log"))
]

const matmul: Part = ({ device, peer, precisions, record, shape, toy }) => {
  const products = productsOf(shape, toy ? 64 : 4096)
  const save = (column: string, weightBytes: number) =>
    Effect.fnUntraced(function* (rates: ReadonlyArray<number>) {
      const giga = (wanted: (product: Product) => boolean, scale: number): Figures =>
        Object.fromEntries(products.flatMap((one, at) => (wanted(one) ? [[one.name, (scale * rates[at]!) / 1e9]] : [])))
      yield* record(
        "Matmul, GFLOP/s",
        column,
        giga(() => true, 1)
      )
      // Each row takes two operations for each value of the weight.
      const bytesPerOperation = weightBytes / (2 * decodeRows)
      yield* record(
        "Decoding's matmul, GB/s of weights",
        column,
        giga(({ rows }) => rows === decodeRows, bytesPerOperation)
      )
    })
  const torch = Effect.gen(function* () {
    const { ask, greeting } = yield* startPeer("matmul.py", [device.software ? "cpu" : "gpu"])
    for (const [dtype, weightBytes] of Object.entries({ f32: 4, bf16: 2 })) {
      const rates = yield* Effect.forEach(products, ({ backward, inputs, outputs, rows }) =>
        ask({ rows, inputs, outputs, backward, dtype })
      )
      yield* save(`${greeting}, ${dtype}`, weightBytes)(rates)
    }
  }).pipe(Effect.scoped)
  return [
    ...precisions.map((precision) =>
      Effect.flatMap(inChild("timeProducts", { precision, products }), save(precision, 2))
    ),
    ...(peer ? [torch] : [])
  ]
}

const recordThroughput = Effect.fnUntraced(function* ({ record }: Setting, column: string, job: ThroughputJob) {
  const { decode, decodeRounds, gradient, trainedPositions } = yield* inChild("timeThroughput", job)
  yield* record("Throughput", column, {
    "Decoding, tokens/s": (job.script.prompts.length * decodeRounds) / decode,
    "Decode round, ms": (1000 * decode) / decodeRounds,
    "Training, tokens/s": trainedPositions / gradient,
    "Gradient, ms": 1000 * gradient
  })
})

const throughput: Part = (setting) => onModel(setting, (job) => recordThroughput(setting, job.precision, job))

const quantised: Part = (setting) =>
  (["q8", "nf4"] as const).flatMap((quantize) =>
    onModel(setting, (job) => recordThroughput(setting, `${job.precision}, ${quantize}`, { ...job, quantize }))
  )

const experts: Part = (setting) => {
  const shape = setting.toy ? withExperts(shapeOf("llama", "toy"), 16) : expertShape
  const scripts = stepScripts("equal", setting.toy ? "toy" : "4b", shape.vocab_size)
  return setting.precisions.map((precision) =>
    Effect.flatMap(keptCheckpoint(shape), (folder) =>
      recordThroughput(setting, `${precision}, experts`, { ...scripts, folder, precision })
    )
  )
}

const slowestFirst = (kernels: KernelSeconds, scale: number): Figures =>
  Object.fromEntries(
    Object.entries({ "All kernels": Number.sumAll(Object.values(kernels)), ...kernels })
      .sort(([, a], [, b]) => b - a)
      .map(([name, seconds]) => [name, scale * seconds])
  )

const profile: Part = (setting) =>
  onModel(
    setting,
    Effect.fnUntraced(function* (job) {
      const { decode, decodeRounds, gradient } = yield* inChild("profileThroughput", job)
      yield* setting.record("Decode round by kernel, ms", job.precision, slowestFirst(decode, 1000 / decodeRounds))
      yield* setting.record("Gradient by kernel, ms", job.precision, slowestFirst(gradient, 1000))
    })
  )

const stepFigures = (device: DeviceInfo, { gradient, peakBytes, play, seconds, update }: Step & Timed): Figures => ({
  [stepRow]: seconds,
  "Sampling and tools, seconds": play,
  "Gradient, seconds": gradient,
  "Update, seconds": update,
  [memoryLabel(device)]: mebibytes(peakBytes)
})

const step: Part = (setting) =>
  onModel(
    setting,
    Effect.fnUntraced(function* (job) {
      const ours = yield* inChild("timeStep", job)
      yield* setting.record(stepTable, job.precision, stepFigures(setting.device, ours))
      yield* setting.record("The step's positions, by pass", job.precision, {
        "prefix tree": ours.nodes,
        ...ours.positions
      })
    })
  )

const trl: Part = (setting) => {
  const { device, peer, record } = setting
  const measure = Effect.gen(function* () {
    const theirs = yield* timeTrl(device, yield* jobOf(setting), cardSettings)
    const ranOn = `${theirs.versions}, with ${formatSettings(cardSettings)}`
    yield* record(stepTable, "TRL", { ...stepFigures(device, theirs), "Versions and settings": ranOn })
  })
  return peer ? [measure] : []
}

/** In the order in which they run. */
export const parts = { tests, matmul, throughput, profile, step, trl, quantised, experts }
export type PartName = keyof typeof parts
export const partNames = Object.keys(parts) as ReadonlyArray<PartName>
