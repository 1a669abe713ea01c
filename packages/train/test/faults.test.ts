import { expect, it } from "@effect/vitest"
import { Effect, Layer } from "effect"
import { Environment, Learner, NotScorable, Reward } from "effect-grpo"
import { MockEnvironment, MockLearner, MockRunStore } from "effect-grpo/testing"
import { mocks, outage, train } from "./support.ts"

/** Two sessions make a step, and those of the listed steps fail. */
const downIn = (...steps: Array<number>) =>
  mocks({
    environment: {
      setup: (_, session) => (steps.includes(Math.floor(session / 2) + 1) ? Effect.fail(outage) : Effect.void)
    }
  })

it.effect("stops after so many failed steps in a row, with each stored and the adapter saved", () =>
  Effect.gen(function* () {
    expect(yield* Effect.flip(train({ maxSteps: 9, maxFailedSteps: 2 }))).toMatchObject({
      _tag: "EnvironmentError",
      reason: "Outage",
      message: expect.stringMatching(/steps 4 to 5 failed.*The server went away\.$/),
      remedy: outage.remedy
    })
    const store = yield* MockRunStore.Contents
    expect(store.steps.map(({ metrics }) => metrics["endings/failed"])).toEqual([2, 0, 0, 2, 2])
    expect(store.adapters.at(-1)).toEqual(yield* (yield* Learner).adapterFiles)
    expect((yield* MockLearner.History).updates).toHaveLength(2)
    expect((yield* MockEnvironment.Sessions).counts.open).toBe(0)
  }).pipe(Effect.provide(downIn(1, 4, 5)))
)

it.effect("a short run in which nothing worked is no success, and one that ends badly is", () =>
  Effect.gen(function* () {
    expect(yield* Effect.flip(Effect.provide(train({ maxSteps: 2 }), downIn(1, 2)))).toMatchObject({ reason: "Outage" })
    expect(yield* Effect.provide(train({ maxSteps: 2 }), downIn(2))).toHaveLength(2)
  })
)

it.effect("an episode that its reward cannot score is failed, and joins no baseline or loss", () => {
  const scores = [1, 0, new NotScorable({ reason: "the judge timed out" })]
  const reward = Reward.layer(({ messages }) => scores[Number(/\d/.exec(messages[1].content)![0])])
  return Effect.gen(function* () {
    const [{ metrics, trajectories }] = yield* train({ numGenerations: 3, scaleRewards: "none" })
    expect(trajectories.map(({ advantage, ending, reward }) => [ending, reward, advantage])).toEqual([
      ["replied", 1, 0.5],
      ["replied", 0, -0.5],
      ["failed", null, 0]
    ])
    expect(trajectories[2]).toMatchObject({ outcome: null, error: { reason: "NotScorable" } })
    expect(metrics.reward).toBe(0.5)
    expect((yield* MockLearner.History).objectives[0].rows).toHaveLength(2)
  }).pipe(Effect.provide(mocks({ reward, policy: { turns: ({ key }) => String(key.episode) } })))
})

it.effect("a reply is submitted, without its reasoning, where the environment grades replies", () => {
  const submit = (reply: string) =>
    Effect.succeed({ text: "", reward: reply === "42" ? 1 : 0, finished: true, isError: false })
  const graded = Layer.succeed(Environment, {
    description: {},
    tasks: Effect.succeed([{ index: 0, spec: new Map() }]),
    open: () => Effect.succeed({ prompt: "Guess.", tools: [], call: () => Effect.die("unused"), submit })
  })
  const turns = ({ key }) => `<think>42?</think>\n${42 + key.episode}`
  return Effect.gen(function* () {
    const [{ trajectories }] = yield* Effect.provide(train(), graded)
    expect(trajectories.map(({ ending, outcome }) => [ending, outcome])).toEqual([
      ["finished", 1],
      ["finished", 0]
    ])
  }).pipe(Effect.provide(mocks({ policy: { turns } })))
})
