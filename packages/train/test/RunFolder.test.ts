import { assert, expect, it } from "@effect/vitest"
import { Effect, Layer, Result, Schema, Stream } from "effect"
import { Json, RunStore } from "effect-grpo"
import { MockChat, MockLearner, type MockPolicy } from "effect-grpo/testing"
import { ChatAgent, DataFile, Evaluation, RunFolder, Sft } from "effect-grpo/train"
import { spawnSync } from "node:child_process"
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs"
import { hostname } from "node:os"
import { join } from "node:path"
import manifest from "../../../package.json" with { type: "json" }
import { RunFile } from "../../core/src/internal.ts"
import { mocks, outage, temporaryFolder, train, type World } from "./support.ts"
import { TrajectoryRow } from "./trajectoryRow.ts"

const inFolder = (folder: string, world?: World) =>
  ChatAgent.layer.pipe(Layer.merge(RunFolder.layer(folder)), Layer.provideMerge(mocks(world)))

const text = (...path: Array<string>) => readFileSync(join(...path), "utf8")
const lines = (...path: Array<string>) =>
  text(...path)
    .trimEnd()
    .split("\n")
const parse = (json: string) => Result.getOrThrow(Json.parse(json))
const claim = (folder: string) => Layer.build(RunFolder.layer(folder))

it.effect("holds a whole run, with a warm start inside it", () =>
  Effect.gen(function* () {
    const folder = join(yield* temporaryFolder, "runs", "one")
    yield* Effect.gen(function* () {
      const warmStart = Sft.run([{ tokens: [1, 2], mask: [0, 1] }], { maxSteps: 1 })
      yield* Effect.provide(warmStart, RunFolder.layer(join(folder, "warm-start")))
      yield* Evaluation.run({ name: "before", numGenerations: 1 })
      yield* train({ maxSteps: 2, temperature: 0.7 })
      yield* Evaluation.run({ name: "after", numGenerations: 2 })
    }).pipe(Effect.provide(inFolder(folder)))

    const files = ["adapter", "checkpoints", "metrics.jsonl", "run.json"]
    assert.sameMembers(readdirSync(folder), [
      ...files,
      "diagnostics.jsonl",
      "eval.json",
      "trajectories.jsonl",
      "warm-start"
    ])
    assert.sameMembers(readdirSync(join(folder, "warm-start")), files)
    assert.strictEqual(JSON.parse(text(folder, "adapter", "adapter.json")).updates, 3)

    yield* Schema.decodeEffect(RunFile)(parse(text(folder, "run.json")))
    expect(JSON.parse(text(folder, "run.json"))).toMatchObject({
      format: 1,
      model: "mock",
      revision: null,
      settings: { max_steps: 2, temperature: 0.7, adam_beta1: 0.9, max_tool_calling_iterations: null },
      chat: { name: "mock" },
      versions: { "effect-grpo": manifest.version },
      device: { name: "mock" }
    })
    expect(JSON.parse(text(folder, "eval.json"))).toMatchObject({
      before: { outcome: 1, episodes: 4 },
      after: { outcome: 0.5, episodes: 8 }
    })
    expect(lines(folder, "metrics.jsonl").map((line) => JSON.parse(line))).toMatchObject([
      { step: 1, outcome: 0.5, logprob_gap: 0, step_time: expect.any(Number) },
      { step: 2, loss: expect.any(Number), grad_norm: expect.any(Number) }
    ])
  })
)

it.effect("trajectories are lossless, and valid input for sft and score, failed ones included", () =>
  Effect.gen(function* () {
    const folder = yield* temporaryFolder
    const world: World = {
      environment: {
        setup: (_, session) => (session === 2 ? Effect.fail(outage) : Effect.void),
        tools: { answer: () => ({ finished: true }), crash: () => Effect.fail(outage) }
      },
      policy: {
        turns: ({ key }: MockPolicy.Cue) =>
          key.episode === 1 ? MockChat.call("crash") : 'CALL answer {"z":1.0,"2":"é"}'
      }
    }
    const [{ trajectories }] = yield* Effect.provide(train({ numGenerations: 3 }), inFolder(folder, world))
    const path = join(folder, "trajectories.jsonl")

    assert.include(text(path), '"arguments":{"z":1.0,"2":"é"}')
    expect(yield* Effect.forEach(lines(path), (line) => Schema.decodeEffect(TrajectoryRow)(parse(line)))).toMatchObject(
      [
        { step: 1, group: 0, ending: "finished", outcome: 0, logprobs: trajectories[0].logprobs },
        { ending: "failed", outcome: null, reward: null, error: outage.message },
        { ending: "failed", messages: [], tokens: [] }
      ]
    )

    const tokens = trajectories.map((trajectory) => trajectory.tokens)
    assert.deepStrictEqual(yield* Stream.runCollect(Stream.map(DataFile.tokenRows(path), (row) => row.tokens)), tokens)
    const { objectives } = yield* Sft.run(DataFile.sftRows(path)).pipe(
      Effect.andThen(MockLearner.History),
      Effect.provide(mocks())
    )
    assert.sameDeepMembers(
      objectives[0].rows.map((row) => row.tokens),
      tokens.slice(0, 2)
    )
  })
)

it.effect("refuses a folder that holds anything, and leaves it alone", () =>
  Effect.gen(function* () {
    const folder = yield* temporaryFolder
    writeFileSync(join(folder, "run.json"), "mine")
    assert.deepInclude(yield* Effect.flip(Effect.scoped(claim(folder))), { _tag: "RunStoreError", reason: "Exists" })
    assert.deepStrictEqual(readdirSync(folder), ["run.json"])
    assert.strictEqual(text(folder, "run.json"), "mine")
  })
)

it.effect("of several runs that start at once, exactly one gets the folder", () =>
  Effect.gen(function* () {
    const folder = join(yield* temporaryFolder, "run")
    const results = yield* Effect.all(
      Array.from({ length: 8 }, () => Effect.result(claim(folder))),
      { concurrency: "unbounded" }
    )
    assert.deepStrictEqual(
      results.filter(Result.isFailure).map((result) => result.failure.reason),
      Array.from({ length: 7 }, () => "Exists")
    )
  })
)

it.effect("a run that fails before its first result leaves the folder for the corrected command", () =>
  Effect.gen(function* () {
    const parent = yield* temporaryFolder
    const folder = join(parent, "run")
    const error = yield* Effect.flip(Effect.provide(train(), inFolder(folder, { policy: { contextLength: 5 } })))
    assert.strictEqual(error._tag, "ContextOverflow")
    assert.isEmpty(readdirSync(parent))
    assert.lengthOf(yield* Effect.provide(train(), inFolder(folder)), 1)
  })
)

it.effect("a run that fails later keeps its results", () =>
  Effect.gen(function* () {
    const folder = yield* temporaryFolder
    yield* Effect.flip(Effect.provide(Effect.andThen(train(), Effect.fail(outage)), inFolder(folder)))
    assert.sameMembers(readdirSync(folder), [
      "adapter",
      "checkpoints",
      "diagnostics.jsonl",
      "metrics.jsonl",
      "run.json",
      "trajectories.jsonl"
    ])
  })
)

it.effect("the claim of a process that was killed does not block the folder", () =>
  Effect.gen(function* () {
    const folder = yield* temporaryFolder
    writeFileSync(join(folder, ".claim-0"), `${spawnSync(process.execPath, ["--version"]).pid} 1 ${hostname()}\n`)
    // One had the id that this process has now, and one died in writing its claim.
    writeFileSync(join(folder, ".claim-1"), `${process.pid} 1 ${hostname()}\n`)
    writeFileSync(join(folder, ".claim-2"), "12")
    yield* Effect.scoped(claim(folder))
    assert.isEmpty(readdirSync(folder))
  })
)

it.effect("a second run cannot begin in the same store", () =>
  Effect.gen(function* () {
    const twice = Effect.andThen(train(), Effect.flip(train()))
    assert.deepInclude(yield* Effect.provide(twice, inFolder(yield* temporaryFolder)), { reason: "Exists" })
  })
)

it.effect("a path that cannot be a folder, and a write that fails, are typed errors", () =>
  Effect.gen(function* () {
    const folder = yield* temporaryFolder
    writeFileSync(join(folder, "file"), "")
    const refused = yield* Effect.flip(claim(join(folder, "file")))
    assert.include(refused.message, "file: not a directory.")

    yield* Effect.gen(function* () {
      const store = yield* RunStore
      yield* store.saveAdapter(new Map([["weights", Uint8Array.of(65)]]))
      mkdirSync(join(folder, "run", ".staging", "config"), { recursive: true })
      const next = new Map([
        ["weights", Uint8Array.of(66)],
        ["config", Uint8Array.of(66)]
      ])
      assert.deepInclude(yield* Effect.flip(store.saveAdapter(next)), { _tag: "RunStoreError", reason: "Io" })
      assert.strictEqual(text(folder, "run", "adapter", "weights"), "A")
    }).pipe(Effect.provide(RunFolder.layer(join(folder, "run"))))
  })
)
