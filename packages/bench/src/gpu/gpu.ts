/** Everything that is worth measuring on a card, in parts that each save their results and may fail alone. */
import type { Precision } from "@effect-grpo/core"
import { Cause, Console, Effect, Exit, Schema } from "effect"
import { type ChildFailed, inChild } from "../children.ts"
import { peerRuns } from "../comparison.ts"
import { describeShape, shape4b, toyHybrid } from "../shapes.ts"
import { describeScript, stepScripts } from "../step/workloads.ts"
import { type PartName, partNames, parts, type Setting } from "./parts.ts"
import { type PartResult, readReport, type Report, saveReport } from "./report.ts"

export interface Options {
  readonly out: string
  /** None means all. */
  readonly parts: ReadonlyArray<PartName>
  readonly size: "4b" | "toy" | undefined
  readonly precision: Precision | undefined
  readonly peer: boolean
}

class BenchFailed extends Schema.TaggedError<BenchFailed>()("BenchFailed", { message: Schema.String }) {}

/** A measurement that hangs must not hold up the rest. */
const patience = "9 minutes"

const runPart = Effect.fnUntraced(function* (
  name: PartName,
  setting: Omit<Setting, "record">,
  report: Report
): Effect.fn.Return<void> {
  const result: PartResult = (report.parts[name] = { status: "unfinished", errors: [], tables: {} })
  const save = Effect.asVoid(saveReport(setting.out, report))
  const record: Setting["record"] = (table, column, figures) =>
    Effect.suspend(() => {
      result.tables[table] = { ...result.tables[table], [column]: figures }
      return save
    })
  const measurements = parts[name]({ ...setting, record })
  for (const [at, measurement] of measurements.entries()) {
    yield* Effect.andThen(save, Console.error(`${name}: measurement ${at + 1} of ${measurements.length}`))
    const outcome = yield* Effect.exit(Effect.timeout(measurement, patience))
    if (Exit.isSuccess(outcome)) continue
    result.errors.push(`${name}, measurement ${at + 1}: ${String(Cause.squash(outcome.cause)).trim()}`)
    yield* Console.error(result.errors.at(-1))
  }
  result.status = result.errors.length > 0 ? "failed" : measurements.length > 0 ? "passed" : "skipped"
  yield* save
})

export const gpu = Effect.fnUntraced(function* (options: Options): Effect.fn.Return<void, BenchFailed | ChildFailed> {
  // The children inherit this, so that a machine without a card runs a card's kernels too.
  process.env.EFFECT_GRPO_KERNELS = "gpu"
  const { device, possible } = yield* inChild("precisions")
  const { out, precision, size = device.software ? "toy" : "4b" } = options
  if (precision && !possible.includes(precision)) {
    return yield* new BenchFailed({ message: `${device.name} cannot compute in ${precision} precision.` })
  }
  const earlier = yield* readReport(out)
  if (earlier && (earlier.device.name !== device.name || earlier.size !== size)) {
    const message = `${out} has the figures of ${earlier.device.name} at the ${earlier.size} size. Choose another --out.`
    return yield* new BenchFailed({ message })
  }

  const shape = size === "toy" ? toyHybrid : shape4b
  const scripts = stepScripts("hybrid", size, shape.vocab_size)
  const [model, script] = [describeShape(shape), describeScript(scripts.script)]
  const report: Report = { device, size, model, script, parts: earlier?.parts ?? {} }
  const precisions = precision ? [precision] : possible
  const setting = { device, out, peer: yield* peerRuns(options.peer), precisions, scripts, shape, toy: size === "toy" }
  const chosen = options.parts.length > 0 ? options.parts : partNames
  yield* Console.error(`${device.name}, at the ${size} size, in ${precisions.join(" and ")}. Results go into ${out}.`)
  for (const name of chosen) yield* runPart(name, setting, report)

  yield* Console.log(yield* saveReport(out, report))
  const failed = chosen.filter((name) => report.parts[name]!.status === "failed")
  if (failed.length > 0) return yield* new BenchFailed({ message: `These parts failed: ${failed.join(", ")}.` })
})
