import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { TestClock } from "effect/testing"
import { harmless } from "../../core/src/redaction.ts"
import { clearLine, textProgress } from "../src/progress.ts"

const steps = { label: "GRPO", total: 4, unit: "steps" }

/** What is written for reports of `[milliseconds since the last, done, remark]`. */
const written = (output, work, reports) =>
  Effect.gen(function* () {
    const writes: Array<string> = []
    yield* Effect.scoped(
      Effect.gen(function* () {
        const report = yield* textProgress({ ...output, write: (text) => writes.push(text) }).track(work)
        for (const [wait, done, remark] of reports) yield* Effect.andThen(TestClock.adjust(wait), report(done, remark))
      })
    )
    return writes
  })

it.effect("off a terminal it writes plain lines, with a rate and a time left that leave out the first step", () =>
  Effect.gen(function* () {
    const reports = [
      [4_000_000, 1, "loss 2"],
      [40_000, 2],
      [3_960_000, 3],
      [2_000_000, 4]
    ]
    expect(yield* written({}, steps, reports)).toEqual([
      "GRPO 0/4 steps\n",
      "GRPO 1/4 steps | loss 2\n",
      "GRPO 2/4 steps | 0.025 steps/s | 1m 20s left\n",
      "GRPO 3/4 steps | 0.00050 steps/s | 33m 20s left\n",
      "GRPO 4/4 steps | 0.00050 steps/s | took 2h 46m\n"
    ])
  })
)

it.effect.each([0, 100])("episodes that end in bursts are timed from the start, with %i done before", (doneBefore) =>
  Effect.gen(function* () {
    const total = doneBefore + 128
    const work = { label: "Evaluation", total, unit: "episodes", concurrent: { atOnce: 64, doneBefore } }
    const reports = [
      [26_000, 1],
      [3000, 2],
      [3000, 64],
      [32_000, 128]
    ].map(([wait, done]) => [wait, doneBefore + done])
    expect((yield* written({}, work, reports)).slice(1)).toEqual([
      `Evaluation ${doneBefore + 1}/${total} episodes\n`,
      `Evaluation ${doneBefore + 2}/${total} episodes\n`,
      `Evaluation ${doneBefore + 64}/${total} episodes | 2.0 episodes/s | 32s left\n`,
      `Evaluation ${total}/${total} episodes | 2.0 episodes/s | took 1m 4s\n`
    ])
  })
)

it.effect("quick reports are thinned, and the last is shown even when the work stops early", () =>
  Effect.gen(function* () {
    const reports = Array.from({ length: 300 }, (_, at) => [10, at + 1])
    expect(yield* written({}, { ...steps, total: 1000 }, reports)).toEqual([
      "GRPO 0/1000 steps\n",
      "GRPO 200/1000 steps | 100 steps/s | 8s left\n",
      "GRPO 300/1000 steps | 100 steps/s | 7s left\n"
    ])
  })
)

it.effect("on a terminal it redraws one line that never wraps, and ends it", () =>
  Effect.gen(function* () {
    const writes = yield* written({ isTTY: true, columns: 30 }, steps, [
      [50, 1],
      [1000, 2]
    ])
    expect(writes[0]).toBe(`${clearLine}GRPO 0/4 steps`)
    expect(new Set(writes.slice(1, -1))).toEqual(new Set([`${clearLine}GRPO 2/4 steps | 1.0 steps/s `]))
    expect(writes.at(-1)).toBe("\n")
  })
)

it.effect.each([
  [2e9, 1000, "file 2000/2000 MB | 2000 MB/s | took 1s\n"],
  [2000, 1000, "file 2/2 kB | 2.0 kB/s | took 1s\n"],
  [2000, 0, "file 2/2 kB | took 0s\n"]
] as const)("%d bytes in %d ms are one line", ([total, wait, line]) =>
  Effect.gen(function* () {
    expect(yield* written({}, { label: "file", total, unit: "bytes" }, [[wait, total]])).toEqual([line])
  })
)

it("text from outside loses its control characters, and keeps its lines", () => {
  expect(harmless("\u001b[2Ja\r\u0007\n\té")).toBe("a\n\té")
})
