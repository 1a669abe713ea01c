/** An evaluation's episodes on the disk: written as they end, and not played again. */
import { expect, it } from "@effect/vitest"
import { Effect, Fiber, Layer } from "effect"
import { MockEnvironment } from "effect-grpo/testing"
import { ChatAgent, Evaluation, LocalGroups, RunFolder } from "effect-grpo/train"
import { appendFileSync, existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { jsonLines } from "../../../test/support/cli.ts"
import { until } from "../../ors/test/support.ts"
import { mocks, outage, temporaryFolder, type World } from "./support.ts"

const usual = { name: "base", numGenerations: 2, beginsRun: true, saveEpisodes: true, keepEpisodes: false }

/** Gives the result, and how many sessions it took. */
const evaluate = (folder: string, world: World = {}, settings = {}, run = Evaluation.run) =>
  Effect.zip(
    run({ ...usual, ...settings }),
    MockEnvironment.Sessions.useSync(({ counts }) => counts.total)
  ).pipe(
    Effect.provide(Layer.provideMerge(LocalGroups.layer, ChatAgent.layer)),
    Effect.provide(Layer.provideMerge(RunFolder.layer(folder, { resume: true }), mocks(world)))
  )
const log = (folder: string) => join(folder, "trajectories.jsonl")
const files = (folder: string) => [log(folder), join(folder, "eval.json")].map((path) => readFileSync(path, "utf8"))
const unbroken = Effect.flatMap(temporaryFolder, (folder) => Effect.map(evaluate(folder), () => files(folder)))

it.live.each([Evaluation.run, Evaluation.runOnGroups])(
  "an interruption keeps six of eight, and a resume plays the other two",
  (run) =>
    Effect.gen(function* () {
      const folder = yield* temporaryFolder
      const setup = ({ index }) => (index === 0 ? Effect.never : Effect.void)
      const fiber = yield* Effect.forkChild(evaluate(folder, { environment: { setup } }, {}, run))
      yield* until(() => existsSync(log(folder)) && readFileSync(log(folder), "utf8").split("\n").length === 7)
      yield* Fiber.interrupt(fiber)
      expect(
        jsonLines(readFileSync(log(folder), "utf8"))
          .map(({ group }) => group)
          .sort((a, b) => a - b)
      ).toEqual([1, 1, 2, 2, 3, 3])

      appendFileSync(log(folder), '{"step":0,"evaluation":"ba')
      const [{ summary, trajectories }, sessions] = yield* evaluate(folder, {}, {}, run)
      expect([sessions, summary.episodes, trajectories]).toEqual([2, 8, []])
      expect(files(folder)).toEqual(yield* unbroken)
    })
)

it.effect("a resume plays failed episodes again, also in a log whose rows have no episode", () =>
  Effect.gen(function* () {
    const folder = yield* temporaryFolder
    const setup = (_, session: number) => (session === 3 ? Effect.fail(outage) : Effect.void)
    expect((yield* evaluate(folder, { environment: { setup } }))[0].summary.endings.failed).toBe(1)
    const withoutEpisode = (text: string) => text.replaceAll(/"episode":\d+,/g, "")
    writeFileSync(log(folder), withoutEpisode(files(folder)[0]))
    expect((yield* evaluate(folder))[1]).toBe(1)
    expect(files(folder).map(withoutEpisode)).toEqual((yield* unbroken).map(withoutEpisode))
    expect((yield* evaluate(folder))[1]).toBe(0)
  })
)

it.effect("one in which every episode failed leaves its folder empty", () =>
  Effect.gen(function* () {
    const folder = yield* temporaryFolder
    expect(yield* Effect.flip(evaluate(folder, { environment: { setup: () => Effect.fail(outage) } }))).toBe(outage)
    expect(readdirSync(folder)).toEqual([])
  })
)

it.effect.each([
  [{ learner: { weights: "other" } }, {}, "the model's weights are not the same"],
  [{ environment: { tasks: 5 } }, {}, "the tasks or rows are not the same"],
  [{}, { outcome: "sum" }, 'outcome was not set and is now "sum"']
])("a resume with %j and %j is refused", ([world, settings, says]) =>
  Effect.gen(function* () {
    const folder = yield* temporaryFolder
    yield* evaluate(folder)
    expect((yield* Effect.flip(evaluate(folder, world, settings))).message).toContain(says)
    expect(files(folder)).toEqual(yield* unbroken)
    expect((yield* evaluate(folder, {}, { outcome: "last", concurrency: 1 }))[1]).toBe(0)
  })
)
