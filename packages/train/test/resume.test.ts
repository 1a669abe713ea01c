import { NodeFileSystem } from "@effect/platform-node"
import { expect, it } from "@effect/vitest"
import { Deferred, Effect, Fiber, Layer, Stream, Struct } from "effect"
import { Reward, Trainer } from "effect-grpo"
import { MockRunStore } from "effect-grpo/testing"
import { Grpo, RunFolder, Sft } from "effect-grpo/train"
import { TestClock } from "effect/testing"
import { appendFileSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { seeded } from "../../../test/support/random.ts"
import { trimAfter } from "../src/run/folder/logs.ts"
import { logsOf, mocks, temporaryFolder, train, type World } from "./support.ts"

const usual = { maxSteps: 7, numGenerations: 2, learningRate: 1, saveSteps: 2 }
const inFolder = (folder: string, world?: World) =>
  Layer.provideMerge(RunFolder.layer(folder, { resume: true }), mocks(world))

const take = (count: number, settings: Grpo.Settings = {}, each = (_step: number) => {}) =>
  Trainer.use(({ steps }) =>
    Stream.runForEach(Stream.take(steps, count), ({ step }) => Effect.sync(() => each(step)))
  ).pipe(Effect.provide(Grpo.layer({ ...usual, ...settings })))
const run = (folder: string, count = Infinity, settings: Grpo.Settings = {}, world?: World) =>
  Effect.provide(take(count, settings), inFolder(folder, world))

const text = (...path: Array<string>) => readFileSync(join(...path), "utf8")
const results = (folder: string, files = ["adapter/adapter.json", "trajectories.jsonl", "metrics.jsonl"]) =>
  files.map((file) => text(folder, file).replaceAll(/"(time\/\w+|step_time)":[^,}]+/g, ""))
const checkpoints = (folder: string) => readdirSync(join(folder, "checkpoints")).sort()
const unbroken = Effect.fnUntraced(function* (settings: Grpo.Settings = {}) {
  const folder = yield* temporaryFolder
  yield* run(folder, Infinity, settings)
  return folder
})

it.effect.each([{}, { numIterations: 3, dynamicSampling: true, evalHoldout: 1, evalSteps: 2 }])(
  "a run that stops after every step ends as an unbroken one, with %j",
  (settings) =>
    Effect.gen(function* () {
      const [whole, folder] = [yield* unbroken(settings), yield* temporaryFolder]
      for (let attempt = 0; attempt < 9; attempt++) yield* run(folder, 1, settings)
      expect(results(folder)).toEqual(results(whole))
      expect([checkpoints(whole), checkpoints(folder)]).toEqual([
        ["step-4", "step-6", "step-7"],
        ["step-5", "step-6", "step-7"]
      ])
    })
)

it.effect("an interruption in mid-step checkpoints the step before", () =>
  Effect.gen(function* () {
    const folder = yield* temporaryFolder
    const stuck = yield* Deferred.make<void>()
    let gradients = 0
    const beforeGradient = () =>
      ++gradients < 4 ? Effect.void : Effect.andThen(Deferred.succeed(stuck, undefined), Effect.never)
    const fiber = yield* Effect.forkChild(
      run(folder, Infinity, {}, { learner: { before: { gradient: beforeGradient } } })
    )
    yield* Deferred.await(stuck)
    expect(yield* Effect.flip(run(folder))).toMatchObject({
      reason: "Exists",
      message: expect.stringContaining("in use")
    })
    yield* Fiber.interrupt(fiber)
    expect(checkpoints(folder)).toEqual(["step-0", "step-2", "step-3"])
    yield* run(folder)
    expect(results(folder)).toEqual(results(yield* unbroken()))
  })
)

it.effect("slow steps are checkpointed every ten minutes", () =>
  Effect.gen(function* () {
    const fiber = yield* Effect.forkChild(train({ maxSteps: 7 }))
    yield* TestClock.adjust("1 hour")
    yield* Fiber.join(fiber)
    expect((yield* MockRunStore.Contents).checkpoints.map(({ step }) => step)).toEqual([0, 3, 6, 7])
  }).pipe(Effect.provide(mocks({ learner: { before: { gradient: () => Effect.sleep("4 minutes") } } })))
)

it.effect("a full disk is a typed error, after which the last checkpoint resumes", () =>
  Effect.gen(function* () {
    const folder = yield* temporaryFolder
    let metrics = ""
    const swap = (step: number) => {
      if (step !== 3) return
      metrics = text(folder, "metrics.jsonl")
      rmSync(join(folder, "metrics.jsonl"))
      symlinkSync("/dev/full", join(folder, "metrics.jsonl"))
    }
    const error = yield* Effect.flip(Effect.provide(take(Infinity, {}, swap), inFolder(folder)))
    expect(error).toMatchObject({
      _tag: "RunStoreError",
      reason: "Io",
      message: expect.stringContaining("no space left on device")
    })
    expect(checkpoints(folder)).toEqual(["step-0", "step-2"])
    rmSync(join(folder, "metrics.jsonl"))
    writeFileSync(join(folder, "metrics.jsonl"), metrics)
    yield* run(folder)
    expect(results(folder)).toEqual(results(yield* unbroken()))
  })
)

it.effect("a damaged checkpoint is passed over, and with none whole nothing is touched", () =>
  Effect.gen(function* () {
    const settings = { evalHoldout: 1, evalSteps: 1 }
    const folder = yield* unbroken(settings)
    const files = ["adapter/adapter.json", "trajectories.jsonl", "metrics.jsonl", "eval.json"]
    const before = results(folder, files)
    appendFileSync(join(folder, "checkpoints/step-7/adapter.json"), " ")
    rmSync(join(folder, "checkpoints/step-6/checkpoint.json"))
    const [, logs] = yield* Effect.provide(logsOf(take(Infinity, settings)), inFolder(folder))
    expect(logs.slice(0, 3)).toEqual([
      expect.stringContaining("step-7 is damaged"),
      expect.stringContaining("step-6 is damaged"),
      "Resuming after step 4."
    ])
    expect(results(folder, files)).toEqual(before)

    rmSync(join(folder, "checkpoints"), { recursive: true })
    expect(yield* Effect.flip(run(folder, Infinity, settings))).toMatchObject({ reason: "Damaged" })
    expect(results(folder, files)).toEqual(before)
  })
)

it.effect("changes to the run's meaning are refused by name, and others are taken", () =>
  Effect.gen(function* () {
    const folder = yield* temporaryFolder
    yield* run(folder, 3)
    const before = results(folder, ["run.json", "metrics.jsonl"])
    const refusal = (settings: Grpo.Settings, world?: World) =>
      Effect.map(Effect.flip(run(folder, 1, settings, world)), (error) => `${error.reason}: ${error.message}`)
    expect(yield* refusal({ maxSteps: 9, seed: 1, saveSteps: 5 })).toMatch(
      /^Changed: .*changes: max_steps was 7 and is now 9; seed was 42 and is now 1\.$/
    )
    expect(yield* refusal({}, { environment: { tasks: 5 } })).toContain("the tasks or rows are not the same")
    expect(yield* refusal({}, { reward: Reward.layer(() => 1) })).toContain("rewards.outcome was 1 and is now not set")
    expect(results(folder, ["run.json", "metrics.jsonl"])).toEqual(before)
    yield* run(folder, Infinity, { saveSteps: 5, prefetchSessions: false })
    expect(results(folder)).toEqual(results(yield* unbroken()))
  })
)

it.effect("a run with a constant rate can be made longer", () =>
  Effect.gen(function* () {
    const settings = { lrSchedulerType: "constant", warmupSteps: 2, evalHoldout: 1 } as const
    const folder = yield* unbroken({ ...settings, maxSteps: 4 })
    yield* run(folder, Infinity, settings)
    const files = ["adapter/adapter.json", "metrics.jsonl", "eval.json", "run.json"]
    expect(results(folder, files)).toEqual(results(yield* unbroken(settings), files))
  })
)

it.effect("SFT resumes on the same rows only", () =>
  Effect.gen(function* () {
    const folder = yield* temporaryFolder
    const rows = [1, 2, 3].map((token) => ({ tokens: [0, token], mask: [0, 1] }))
    const sft = (some: typeof rows) =>
      Effect.provide(Sft.run(some, { maxSteps: 5, batchSize: 2, saveSteps: 3 }), inFolder(folder))
    yield* sft(rows)
    const before = results(folder, ["adapter/adapter.json", "metrics.jsonl"])
    rmSync(join(folder, "checkpoints/step-5"), { recursive: true })
    expect(yield* Effect.flip(sft(rows.toReversed()))).toMatchObject({ reason: "Changed" })
    expect((yield* sft(rows)).map(({ step }) => step)).toEqual([4, 5])
    expect(results(folder, ["adapter/adapter.json", "metrics.jsonl"])).toEqual(before)
  })
)

it.effect("a log that is cut anywhere is trimmed to its whole rows up to a step", () =>
  Effect.gen(function* () {
    const random = seeded(3)
    const path = join(yield* temporaryFolder, "log")
    for (let round = 0; round < 60; round++) {
      const rows = Array.from(
        { length: random.int(0, 9) },
        (_, at) => `{"step":${1 + (at >> 1)},"a":"${"x".repeat(random.pick([0, 65_519, 140_000]))}"}\n`
      )
      const whole = random.int(0, rows.length)
      const step = random.int(0, 5)
      writeFileSync(path, rows.slice(0, whole).join("") + (rows[whole] ?? "").slice(0, random.pick([0, 3, -1])))
      yield* Effect.provide(trimAfter(path, step), NodeFileSystem.layer)
      expect(text(path) === rows.slice(0, Math.min(whole, 2 * step)).join("")).toBe(true)
    }
  })
)

it.effect("a run.json that lacks a setting means its default, and nothing else", () =>
  Effect.gen(function* () {
    const folder = yield* temporaryFolder
    yield* run(folder, 3)
    const saved = JSON.parse(text(folder, "run.json"))
    const settings = Struct.pick(saved.settings, ["max_steps", "num_generations", "learning_rate"])
    writeFileSync(join(folder, "run.json"), JSON.stringify({ ...saved, settings }))
    expect((yield* Effect.flip(run(folder, 1, { temperature: 0.5 }))).message).toMatch(
      /changes: temperature was 1 and is now 0.5\.$/
    )
    yield* run(folder)
    expect(results(folder)).toEqual(results(yield* unbroken()))
    expect(JSON.parse(text(folder, "run.json")).settings).toEqual(saved.settings)
  })
)

it.effect("changed weights are refused, in GRPO and in SFT, and a run without a digest gains one", () =>
  Effect.gen(function* () {
    const other = { learner: { weights: "other" } }
    const refused = { reason: "Changed", message: expect.stringContaining("the model's weights are not the same") }
    const [folder, sft] = [yield* temporaryFolder, yield* temporaryFolder]
    yield* run(folder, 2)
    expect(yield* Effect.flip(run(folder, 1, {}, other))).toMatchObject(refused)

    const supervised = Sft.run([{ tokens: [1, 2], mask: [0, 1] }], { maxSteps: 1 })
    yield* Effect.provide(supervised, inFolder(sft))
    expect(yield* Effect.flip(Effect.provide(supervised, inFolder(sft, other)))).toMatchObject(refused)

    writeFileSync(
      join(folder, "run.json"),
      JSON.stringify(Struct.omit(JSON.parse(text(folder, "run.json")), ["digests"]))
    )
    yield* run(folder, 1, {}, other)
    expect(yield* Effect.flip(run(folder, 1))).toMatchObject(refused)
  })
)
