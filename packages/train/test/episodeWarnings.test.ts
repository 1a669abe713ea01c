/** What a run says of rewards that it discards, tools that raise, and waits. */
import { describe, expect, it } from "@effect/vitest"
import { Effect, Fiber } from "effect"
import { TestClock } from "effect/testing"
import { Definition, Progress } from "effect-grpo"
import { MockChat } from "effect-grpo/testing"
import { ChatAgent, Evaluation } from "effect-grpo/train"
import { logsOf, mocks, train } from "./support.ts"

const evaluate = (settings = {}) =>
  Effect.provide(Evaluation.run({ name: "a", numGenerations: 2, ...settings }), ChatAgent.layer)

describe("dense rewards", () => {
  const earning = (...byEpisode: Array<Array<number>>) =>
    mocks({
      policy: {
        turns: ({ key, turn }) => MockChat.call("earn", { reward: byEpisode[key.episode][turn], finished: turn === 2 })
      },
      environment: { tools: { earn: (input) => Object.fromEntries(input) } }
    })
  const ranked = (settings, world = earning([1, 1, 0], [0, 0, 0.1])) =>
    Effect.map(Effect.provide(logsOf(train({ maxSteps: 3, ...settings })), world), ([[{ trajectories }], logs]) => ({
      outcomes: trajectories.map(({ outcome }) => outcome),
      signs: trajectories.map(({ advantage }) => Math.sign(advantage)),
      logs
    }))

  it.effect("are summed on request, and otherwise the last counts, with one warning unless that was asked for", () =>
    Effect.gen(function* () {
      expect(yield* ranked({ outcome: "sum" })).toEqual({ outcomes: [2, 0.1], signs: [1, -1], logs: [] })
      expect(yield* ranked({ outcome: "last" })).toEqual({ outcomes: [0, 0.1], signs: [-1, 1], logs: [] })
      expect(yield* ranked({})).toEqual({
        outcomes: [0, 0.1],
        signs: [-1, 1],
        logs: [expect.stringMatching(/earned the rewards 1, 1, 0, .*--outcome sum/)]
      })
      expect((yield* ranked({}, earning([0, 0, 1], [0, 0, 0]))).logs).toEqual([])
    })
  )

  it.effect("likewise in an evaluation", () =>
    Effect.gen(function* () {
      expect((yield* evaluate({ outcome: "sum" })).summary.outcome).toBeCloseTo(1.05, 10)
      expect((yield* logsOf(evaluate()))[1]).toEqual([expect.stringContaining("--outcome sum")])
    }).pipe(Effect.provide(earning([1, 1, 0], [0, 0, 0.1])))
  )
})

describe("a tool that raises", () => {
  const warned = (run, raises: (call: number) => boolean, said = MockChat.call("query")) => {
    let calls = 0
    const handler = () => {
      if (raises(calls++)) throw new Error("no such table")
      return { text: "", reward: 1 }
    }
    const definition = Definition.make({
      name: "db",
      splits: { train: [{}] },
      prompt: () => "Go.",
      tools: (tool) => [tool({ name: "query", description: "", handler })]
    })
    return logsOf(run).pipe(
      Effect.map(([, logs]) => logs.filter((line) => line.startsWith("The tool"))),
      Effect.provide(Definition.layer(definition)),
      Effect.provide(mocks({ policy: { turns: [said, "Done."] } }))
    )
  }
  const once = [expect.stringMatching(/^The tool query gave an error in \d+ of its last \d+ calls: no such table$/)]

  it.effect("is named once with its error: in a long run, a short one, an evaluation, and when it breaks late", () =>
    Effect.gen(function* () {
      expect(yield* warned(train({ maxSteps: 20 }), () => true)).toEqual(once)
      expect(yield* warned(train(), () => true)).toEqual(once)
      expect(yield* warned(evaluate(), () => true)).toEqual(once)
      expect(yield* warned(train({ maxSteps: 40, numGenerations: 8 }), (call) => call > 250)).toEqual(once)
    })
  )

  it.effect("is not, if it raises now and then, or if the model's calls are malformed", () =>
    Effect.gen(function* () {
      expect(yield* warned(train({ maxSteps: 20 }), (call) => call % 3 === 2)).toEqual([])
      expect(yield* warned(train({ maxSteps: 20 }), () => false, "CALL query [")).toEqual([])
    })
  )
})

it.effect.each([
  ["training", train()],
  ["an evaluation", evaluate({ concurrency: 2 })]
])("the progress of %s says what it is waiting for, and a wait of a minute is warned of once", ([, run]) =>
  Effect.gen(function* () {
    const remarks = []
    const track = () => Effect.succeed((_, remark) => Effect.sync(() => remarks.push(remark)))
    const fiber = yield* Effect.forkChild(logsOf(Effect.provideService(run, Progress, { track })))
    yield* TestClock.adjust("3 minutes")
    expect((yield* Fiber.join(fiber))[1]).toEqual(["An episode has waited a minute for the tool answer."])
    expect(remarks.filter((remark) => remark?.startsWith("waiting"))).toEqual([
      "waiting 3s for the set-up of task 0, and 1 more",
      ...[3, 7, 15, 30, 60].map((seconds) => `waiting ${seconds}s for the tool answer, and 1 more`)
    ])
  }).pipe(
    Effect.provide(
      mocks({
        environment: {
          tasks: 1,
          setup: () => Effect.sleep("5 seconds"),
          tools: { answer: () => Effect.as(Effect.sleep("90 seconds"), { reward: 1, finished: true }) }
        }
      })
    )
  )
)
