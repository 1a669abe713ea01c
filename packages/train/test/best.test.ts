import { expect, it } from "@effect/vitest"
import { Effect, Layer } from "effect"
import { MockChat } from "effect-grpo/testing"
import { RunFolder } from "effect-grpo/train"
import { existsSync, readFileSync, rmSync } from "node:fs"
import { join } from "node:path"
import { mocks, temporaryFolder, train } from "./support.ts"

/** The held-out task's 4 episodes pass as often as `passes` says, in the order of the evaluations. */
const run = (out: string, maxSteps: number, passes: Array<number>) => {
  let episodes = 0
  const turns = ({ key }) =>
    MockChat.call("answer", {
      value: key.episode < (key.step > 0 ? 1 : passes[Math.floor(episodes++ / 4)]) ? "yes" : "no"
    })
  const settings = {
    maxSteps,
    evalHoldout: 1,
    evalSteps: 1,
    numGenerationsEval: 4,
    lrSchedulerType: "constant"
  } as const
  return Effect.provide(
    train(settings),
    Layer.provideMerge(RunFolder.layer(out, { resume: true }), mocks({ policy: { turns } }))
  )
}

const read = (...path: Array<string>) => readFileSync(join(...path), "utf8")

it.effect("best/ has the adapter of the first evaluation with the highest outcome, through resumes", () =>
  Effect.gen(function* () {
    const [out, short] = [join(yield* temporaryFolder, "run"), join(yield* temporaryFolder, "run")]
    const best = () =>
      Object.entries(JSON.parse(read(out, "best/eval.json"))).map(([name, { outcome, step }]) => [name, step, outcome])
    yield* run(out, 3, [1, 3, 3, 2])
    yield* run(short, 1, [1, 3])
    expect(best()).toEqual([["step-1", 1, 0.75]])
    expect(read(out, "best/adapter.json")).toBe(read(short, "adapter/adapter.json"))
    expect(read(out, "best/adapter.json")).not.toBe(read(out, "adapter/adapter.json"))

    // As after a kill, whose resume trims the evaluations.
    rmSync(join(out, "eval.json"))
    yield* run(out, 4, [2, 2])
    expect(best()).toEqual([["step-1", 1, 0.75]])
    yield* run(out, 5, [4, 4])
    expect(best()).toMatchObject([[expect.any(String), expect.any(Number), 1]])

    // A run of an earlier release has lost its best, and a worse adapter does not take the name.
    rmSync(join(short, "best"), { recursive: true })
    yield* run(short, 2, [2, 2])
    expect(existsSync(join(short, "best"))).toBe(false)
  })
)
