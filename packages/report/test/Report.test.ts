import { expect, it } from "@effect/vitest"
import { Effect, Layer, Schedule, Stream } from "effect"
import { Trainer } from "effect-grpo"
import { Report } from "effect-grpo/report"
import { Grpo, RunFolder } from "effect-grpo/train"
import { appendFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { seeded } from "../../../test/support/random.ts"
import { lineReader } from "../../core/src/internal.ts"
import { logsOf, mocks, temporaryFolder } from "../../train/test/support.ts"
import { GroupSample } from "../src/read/GroupSample.ts"
import { stretchesOf } from "../src/read/tokens.ts"
import { contentsOf } from "./support.ts"

const train = (folder: string, between = (_step: number): Effect.Effect<unknown> => Effect.void) =>
  Trainer.use(({ steps }) => Stream.runForEach(steps, ({ step }) => between(step))).pipe(
    Effect.provide(
      Report.layer(folder).pipe(
        Layer.provide(Grpo.layer({ maxSteps: 3, numGenerations: 2, evalHoldout: 1 })),
        Layer.provide(RunFolder.layer(folder)),
        Layer.provide(mocks())
      )
    )
  )

it.live("the page appears during training, and ends as one written afterwards", () =>
  Effect.gen(function* () {
    const folder = yield* temporaryFolder
    const page = join(folder, "report.html")
    const appeared = Effect.repeat(
      Effect.sync(() => existsSync(page)),
      { until: Boolean, schedule: Schedule.spaced(10) }
    )
    const seen: Array<number> = []
    yield* train(folder, () => Effect.map(appeared, () => seen.push(contentsOf(page)[0].metrics.length)))
    expect(seen[0]).toBe(1)

    const [run] = contentsOf(page)
    const [again] = contentsOf(yield* Report.write(folder, { to: join(folder, "again.html") }))
    expect(again).toEqual(run)
    expect(readFileSync(page, "utf8")).not.toContain('data-live-since="')
    expect(run.listed.map(([when]) => when)).toEqual([1, 1, 2, 2, 3, 3, "before", "before", "after", "after"])
    expect(run.tools).toEqual([{ name: "answer", calls: 10, errors: 0, timedCalls: 10, seconds: expect.any(Number) }])
    expect(run).toMatchObject({
      episodes: 6,
      unreadable: 0,
      evaluations: [{ name: "before" }, { name: "after", step: 3 }]
    })
    expect(run.tasks[0][1].map(({ episodes, passed }) => [passed, episodes])).toEqual([
      [1, 2],
      [1, 2],
      [1, 2]
    ])
    expect(run.groups[2].episodes[0].stretches).toEqual([
      { tokens: expect.any(Number), pieces: [expect.any(String)] },
      { tokens: 28, logprobs: expect.objectContaining({ length: 28 }), pieces: expect.objectContaining({ length: 28 }) }
    ])
  })
)

it.live("a page that cannot be written is one warning, and damaged lines are counted", () =>
  Effect.gen(function* () {
    const folder = yield* temporaryFolder
    const block = Effect.sync(() => mkdirSync(join(folder, "report.html", "in the way"), { recursive: true }))
    const [, logs] = yield* logsOf(train(folder, () => block))
    expect(logs.filter((line) => line.includes("report"))).toEqual([
      expect.stringContaining("The report is out of date")
    ])

    appendFileSync(join(folder, "trajectories.jsonl"), 'oops\n{"step":4}\n{"step":4,"gro')
    expect(contentsOf(yield* Report.write(folder, { to: join(folder, "a.html") }))).toMatchObject([
      { episodes: 6, unreadable: 2 }
    ])
    expect((yield* Effect.flip(Report.write(join(folder, "adapter")))).message).toContain(
      "run.json cannot be read: there is no such file"
    )
  })
)

it.live("a growing log gives each whole line once, wherever its writes end", () =>
  Effect.gen(function* () {
    const random = seeded(1)
    const path = join(yield* temporaryFolder, "log")
    const lines = Array.from({ length: 30 }, (_, at) => `${at}${"é😀".repeat(random.pick([0, 5, 300_000]))}`)
    const bytes = Buffer.from(lines.map((line) => `${line}\n`).join(""))
    const [read, seen] = [lineReader(path), [] as Array<string>]
    writeFileSync(path, "")
    for (let at = 0; at < bytes.length;) {
      appendFileSync(path, bytes.subarray(at, (at += random.int(1, 3e6))))
      yield* Effect.promise((signal) => read((line) => seen.push(line), signal))
    }
    expect(seen.join() === lines.join()).toBe(true)
  })
)

it("a sample keeps within its budget, and has whole groups: the last step's, the examples, and some from all over", () => {
  const sample = new GroupSample(40_000)
  for (let step = 1; step <= 500; step++) {
    for (let at = 0; at < 12; at++) {
      const [episode, isExample] = [at % 4, step === 7 && at === 5]
      sample.add(
        { step, group: at >> 2, episode, tools: [] },
        { view: () => ({ episode }), characters: 100, isExample }
      )
    }
  }
  const { groups } = sample
  expect(groups).toHaveLength(100)
  expect(groups.every(({ episodes }) => episodes.length === 4)).toBe(true)
  expect(groups.filter(({ when }) => when === 500)).toHaveLength(3)
  expect(groups.filter(({ group, when }) => when === 7 && group === 1)).toHaveLength(1)
  for (const fifth of [0, 1, 2, 3, 4])
    expect(groups.filter(({ when }) => Math.floor(when / 100) === fifth).length).toBeGreaterThan(9)
})

it("the pieces of sampled tokens spell their text, though a character spans several or a decoder drops a space", () => {
  const random = seeded(1)
  const decode = (bytes) => Buffer.from(bytes).toString().replace(/^ /, "")
  for (let round = 0; round < 200; round++) {
    const text = Array.from({ length: random.int(1, 12) }, () => random.pick(["a", " ", "é", "語", "😀"])).join("")
    const tokens = [...Buffer.from(text)]
    const [{ pieces }] = stretchesOf({ tokens, mask: tokens.map(() => 1), logprobs: tokens.map(() => -1) }, decode)
    expect([pieces.length, pieces.join("")]).toEqual([tokens.length, text])
  }
})
