/** A task whose prompt the model cannot be given. */
import { expect, it } from "@effect/vitest"
import { Effect, Layer, Stream } from "effect"
import { Chat, ChatError, Trainer } from "effect-grpo"
import { MockLearner } from "effect-grpo/testing"
import { ChatAgent, Evaluation, Grpo, RunFolder } from "effect-grpo/train"
import { readFileSync } from "node:fs"
import { join } from "node:path"
import { logsOf, mocks, temporaryFolder, train } from "./support.ts"

const tooLong = (...indices: Array<number>) =>
  mocks({ environment: { prompt: ({ index }) => (indices.includes(index) ? "x".repeat(10_590) : `Task ${index}.`) } })
const tasksOf = (steps) => new Set(steps.flatMap(({ trajectories }) => trajectories.map(({ task }) => task.index)))

it.effect.each([1, 3])("is left out with one warning, and %i others fill each step", (tasksPerStep) =>
  Effect.gen(function* () {
    const [steps, logs] = yield* logsOf(train({ maxSteps: 9, tasksPerStep, maxFailedSteps: 1 }))
    expect(tasksOf(steps)).toEqual(new Set([0, 1, 3]))
    expect((yield* MockLearner.History).objectives.map(({ rows }) => rows.length)).toEqual(
      steps.map(() => 2 * tasksPerStep)
    )
    expect(logs).toEqual([expect.stringMatching(/^Task 2 is left out\. A prompt of 106\d\d tokens.* 8192/)])
  }).pipe(Effect.provide(tooLong(2)))
)

it.effect("a run that resumes after every step leaves out the same, and draws the same", () =>
  Effect.gen(function* () {
    const episodesAfter = Effect.fnUntraced(function* (...counts: Array<number>) {
      const folder = yield* temporaryFolder
      for (const count of counts) {
        yield* Trainer.use(({ steps }) => Stream.runDrain(Stream.take(steps, count))).pipe(
          Effect.provide(Grpo.layer({ maxSteps: 6, numGenerations: 2, tasksPerStep: 2 })),
          Effect.provide(Layer.provideMerge(RunFolder.layer(folder, { resume: true }), tooLong(1, 2)))
        )
      }
      return readFileSync(join(folder, "trajectories.jsonl"), "utf8")
    })
    expect(yield* episodesAfter(1, 1, 1, 1, 1, 1)).toBe(yield* episodesAfter(6))
  })
)

it.effect("an evaluation goes on without it", () =>
  Effect.gen(function* () {
    const [{ summary }, logs] = yield* logsOf(Effect.provide(Evaluation.run({ name: "a" }), ChatAgent.layer))
    expect([summary.byTask.map(({ index }) => index), summary.endings.failed]).toEqual([[0, 1, 3], 8])
    expect(logs).toEqual([expect.stringContaining("Task 2 is left out")])
  }).pipe(Effect.provide(tooLong(2)))
)

it.effect("training and evaluation stop only if no task fits", () =>
  Effect.gen(function* () {
    expect(tasksOf(yield* Effect.provide(train({ maxSteps: 3 }), tooLong(0, 1, 2)))).toEqual(new Set([3]))
    for (const run of [train(), Effect.provide(Evaluation.run({ name: "a" }), ChatAgent.layer)]) {
      expect(yield* Effect.flip(Effect.provide(run, tooLong(0, 1, 2, 3)))).toMatchObject({
        _tag: "ContextOverflow",
        limit: 8192,
        message: expect.stringMatching(/^No task fits\. Task \d: A prompt/)
      })
    }
  })
)

it.effect("a task that the template rejects is left out too", () =>
  Effect.gen(function* () {
    const chat = yield* Chat
    const rejected = new ChatError({ reason: "Template", message: "No such type.", remedy: "Correct it." })
    const prompt = (messages, tools) =>
      messages[0].content === "Task 1." ? Effect.fail(rejected) : chat.prompt(messages, tools)
    const [steps, logs] = yield* logsOf(Effect.provideService(train({ maxSteps: 6 }), Chat, { ...chat, prompt }))
    expect([tasksOf(steps), logs]).toEqual([new Set([0, 2, 3]), ["Task 1 is left out. No such type. Correct it."]])
  }).pipe(Effect.provide(mocks()))
)
