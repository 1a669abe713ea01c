/** Whether memory stays level over a long run, and time keeps in proportion to the episodes of a step. */
import type { Demo } from "@effect-grpo/demo"
import { Array, Console, Effect, type Scope } from "effect"
import { join } from "node:path"
import { type ChildFailed, inChild } from "../children.ts"
import { mebibytes, medianOf, percent, printTable } from "../table.ts"
import { temporaryFolder } from "../temporaryFolder.ts"

export interface Options {
  /** Memory is read after this step, and after ten times as many. */
  readonly steps: number
  /** Groups in the smaller step. */
  readonly tasksPerStep: number
  readonly rounds: number
  /** The warm start of an offline demo, which saves making one. */
  readonly adapter: string | undefined
}

const factor = 10
const numGenerations = 8

export const scaling = Effect.fnUntraced(function* (
  options: Options
): Effect.fn.Return<void, ChildFailed, Scope.Scope> {
  const { rounds, steps, tasksPerStep } = options
  const folder = yield* temporaryFolder
  // The warm start has a process of its own, since memory that it left behind would hide later growth.
  const adapter =
    options.adapter ??
    (yield* Effect.as(
      inChild("trainDemo", { out: folder, training: { maxSteps: 0 } }),
      join(folder, "warm-start", "adapter")
    ))
  const train = (training: Demo.Options["training"]) =>
    Effect.flatMap(temporaryFolder, (out) =>
      inChild("trainDemo", { out, adapter, training: { numGenerations, ...training } })
    ).pipe(Effect.scoped)

  /** Plays the same tasks in `split` steps after as many to warm up. The adapter stays put, so episodes stay alike. */
  const secondsPerStep = (split: number): Effect.Effect<number, ChildFailed> =>
    Effect.map(
      train({ maxSteps: 2 * split, tasksPerStep: (factor * tasksPerStep) / split, learningRate: 0 }),
      (marks) => (marks.at(-1)!.seconds - marks[split - 1]!.seconds) / split
    )

  const results = yield* Effect.forEach(
    Array.range(1, rounds),
    Effect.fnUntraced(function* (round) {
      const marks = yield* train({ maxSteps: factor * steps, tasksPerStep })
      const [early, late] = [marks[steps - 1]!.rssBytes, marks.at(-1)!.rssBytes]
      const [small, large] = [yield* secondsPerStep(factor), yield* secondsPerStep(1)]
      yield* Console.error(
        `scaling, round ${round} of ${rounds}: ${mebibytes(early)} to ${mebibytes(late)} MiB, ` +
          `${small.toFixed(2)} to ${large.toFixed(2)} s`
      )
      return { early, late, small, large }
    })
  )

  const episodes = numGenerations * tasksPerStep
  yield* Console.log(`## Scaling\n\nThe offline demo, from its warm start. Figures are medians; rounds: ${rounds}.\n`)
  yield* printTable(
    ["Figure", "Value"],
    [
      [`RSS after step ${steps}, MiB`, mebibytes(medianOf(results, ({ early }) => early))],
      [`RSS after step ${factor * steps}, MiB`, mebibytes(medianOf(results, ({ late }) => late))],
      ["Growth", percent(medianOf(results, ({ early, late }) => late / early - 1))],
      [`A step of ${episodes} episodes, seconds`, medianOf(results, ({ small }) => small).toFixed(2)],
      [`A step of ${factor * episodes} episodes, seconds`, medianOf(results, ({ large }) => large).toFixed(2)],
      ["Ratio", medianOf(results, ({ large, small }) => large / small).toFixed(2)]
    ]
  )
}, Effect.scoped)
