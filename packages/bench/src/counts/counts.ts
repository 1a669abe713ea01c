/** Dispatches, submissions and the like at Qwen3.5-4B's size, which need no card to count. */
import type { LearnerError, Precision } from "@effect-grpo/core"
import type { Model } from "@effect-grpo/model"
import { Array, Console, Effect, Number } from "effect"
import { describeShape } from "../shapes.ts"
import { describeScript, script4b } from "../step/workloads.ts"
import { median, medianOf, printTable } from "../table.ts"
import { assumedRate } from "./countingGpu.ts"
import { type Counted, type CountedModel, countedModels, type CountedStep, countStep } from "./countStep.ts"

export interface Options {
  /** In GiB. */
  readonly memories: ReadonlyArray<number>
  readonly precision: Precision
  readonly models: ReadonlyArray<CountedModel>
}

const figures = ["dispatches", "submits", "readbacks", "bindGroups", "copies", "milliseconds"] as const

const printCounts = ({ gradient, rounds }: CountedStep): Effect.Effect<void> => {
  const row = (name: string, value: (figure: (typeof figures)[number]) => number): ReadonlyArray<string> => [
    name,
    ...figures.map((figure) => value(figure).toFixed(figure === "milliseconds" ? 1 : 0))
  ]
  return printTable(
    ["Work", "Dispatches", "Submits", "Readbacks", "New bind groups", "Copies and clears", "Host, ms"],
    [
      row("A round of decoding, median", (figure) => medianOf(rounds, (round) => round[figure])),
      row(`The most in any of ${rounds.length}`, (figure) => Math.max(...rounds.map((round) => round[figure]))),
      row("The gradient", (figure) => gradient[figure])
    ]
  )
}

const printWorkgroups = (title: string, { workgroups }: Counted): Effect.Effect<void> =>
  printTable(
    [title, "Dispatches", "Fewest workgroups", "Median"],
    [...workgroups]
      .sort(([, a], [, b]) => b.length - a.length)
      .map(([name, own]) => [name, own.length, Math.min(...own), median(own)])
  )

/** A position whose gate and up alone are computed again counts as a whole one. */
export const forwardAgain = ({ positions }: CountedStep): number =>
  Math.round(Number.sumAll(["forward", "recompute", "gate and up"].map((pass) => positions[pass] ?? 0)))

export const counts = Effect.fnUntraced(function* ({
  memories,
  models,
  precision
}: Options): Effect.fn.Return<void, LearnerError | Model.LoadError> {
  yield* Console.log(`## Counts in ${precision} precision\n\nA ${describeScript(script4b)}.`)
  yield* Console.log(
    `The device runs nothing, so the host's time leaves out Dawn's. It is taken to multiply at ${assumedRate / 1e12} TFLOP/s.\n`
  )
  for (const [model, memory] of Array.cartesian(models, memories)) {
    const step = yield* countStep(memory * 2 ** 30, precision, model)
    const together = Math.max(...step.rounds.map(({ rows }) => rows))
    yield* Console.log(`### The ${model} model, with ${memory} GiB\n\n${describeShape(countedModels[model].shape)}.\n`)
    yield* printCounts(step)
    yield* Console.log(
      `${together} sequences run together. ${forwardAgain(step)} positions go forward again for the gradient. ` +
        `Buffers and weights peak at ${(step.peakBytes / 2 ** 30).toFixed(1)} GiB.\n`
    )
    if (memory !== memories[0]) continue
    yield* printWorkgroups("Kernel of a round", step.rounds.at(-1)!)
    yield* printWorkgroups("Kernel of the gradient", step.gradient)
  }
})
