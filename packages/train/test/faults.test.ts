import { expect, it } from "@effect/vitest"
import { Effect, Layer } from "effect"
import { Definition, Environment, Learner, NotScorable, Reward } from "effect-grpo"
import { OrsServer } from "effect-grpo/ors"
import { MockEnvironment, MockLearner, MockRunStore } from "effect-grpo/testing"
import { openReward } from "../../ors/test/support.ts"
import { logsOf, mocks, outage, train } from "./support.ts"

/** Two sessions make a try of a step, and those of the listed tries fail. */
const downIn = (...tries: Array<number>) =>
  mocks({
    environment: {
      setup: (_, session) => (tries.includes(Math.floor(session / 2) + 1) ? Effect.fail(outage) : Effect.void)
    }
  })

it.effect("a step that an outage takes is tried again, so every update is made", () =>
  Effect.gen(function* () {
    const steps = yield* train({ maxSteps: 5 })
    expect(steps.map(({ metrics }) => metrics["endings/failed"])).toEqual([0, 4, 0, 0, 0])
    expect(steps[1].trajectories.map(({ group }) => group)).toEqual([0, 0, 1, 1, 2, 2])
    expect((yield* MockLearner.History).objectives.map(({ rows }) => rows.length)).toEqual([2, 2, 2, 2, 2])
    expect((yield* MockLearner.History).updates).toHaveLength(5)
  }).pipe(Effect.provide(downIn(2, 3)))
)

it.effect("stops after so many failed tries in a row, with the step before checkpointed", () =>
  Effect.gen(function* () {
    expect(yield* Effect.flip(train({ maxSteps: 9, maxFailedSteps: 2 }))).toMatchObject({
      _tag: "EnvironmentError",
      reason: "Outage",
      message: expect.stringMatching(/step 3 failed, in all 2 tries.*The server went away\.$/),
      remedy: outage.remedy
    })
    const store = yield* MockRunStore.Contents
    expect(store.steps.map(({ metrics }) => metrics["endings/failed"])).toEqual([2, 0])
    expect(store.checkpoints.at(-1)!.step).toBe(2)
    expect(store.adapters.at(-1)).toEqual(yield* (yield* Learner).adapterFiles)
    expect((yield* MockLearner.History).updates).toHaveLength(2)
    expect((yield* MockEnvironment.Sessions).counts.open).toBe(0)
  }).pipe(Effect.provide(downIn(1, 4, 5)))
)

it.effect.each([{}, { dynamicSampling: true }])("a run whose last step is lost is no success, with %j", (settings) =>
  Effect.map(Effect.flip(Effect.provide(train({ maxSteps: 2, ...settings }), downIn(2, 3, 4))), (error) =>
    expect(error).toMatchObject({ reason: "Outage" })
  )
)

it.effect("a grader that raises fails its episode, which stays out of the group's mean", () =>
  Effect.gen(function* () {
    const [[{ trajectories }], logs] = yield* logsOf(train({ numGenerations: 3, scaleRewards: "none" }))
    expect(trajectories.map(({ advantage, ending, outcome }) => [ending, outcome, advantage])).toEqual([
      ["finished", 0, -0.5],
      ["finished", 1, 0.5],
      ["failed", null, 0]
    ])
    expect(logs).toEqual([expect.stringMatching(/failed, and is left out.*the grader gave an error: KeyError/)])
  }).pipe(
    Effect.provide(
      mocks({
        policy: { turns: ({ key }) => String(key.episode) },
        environment: {
          submit: (reply) =>
            reply === "2" ? { isError: true, text: "KeyError" } : { reward: Number(reply), finished: true }
        }
      })
    )
  )
)

const rewarding = (reward: unknown) =>
  Definition.make({
    name: "odd",
    splits: { train: [{}] },
    prompt: () => "Go.",
    tools: (tool) => [
      tool({
        name: "answer",
        description: "",
        handler: ({ value }) => ({ text: "", reward: value === "yes" ? 1 : reward })
      })
    ]
  })

it.live.each([
  [Number.NaN, "NaN"],
  [-Infinity, "-Infinity"],
  ["1", '"1"']
])(
  "a tool's reward of %s fails the episode by name, in this process or served, and the model is not told",
  ([reward, shown]) =>
    Effect.gen(function* () {
      const { url } = yield* OrsServer.serve(rewarding(reward))
      const custom = MockEnvironment.layer({
        tools: { answer: (input) => ({ reward: input.get("value") === "yes" ? 1 : reward }) }
      })
      for (const environment of [Definition.layer(rewarding(reward)), openReward(url), custom]) {
        const [{ trajectories }] = yield* Effect.provide(train({ maxToolCallingIterations: 1 }), [
          environment,
          Layer.fresh(MockRunStore.layer())
        ])
        expect(trajectories.map(({ outcome }) => outcome)).toEqual([1, null])
        expect(trajectories[1].error.message).toMatch(
          new RegExp(`^The tool answer gave the reward "?${shown}"?, which is not`)
        )
        expect(trajectories[1].messages.map(({ role }) => role)).toEqual(["user", "assistant"])
      }
    }).pipe(Effect.provide(mocks()), Effect.scoped)
)

it.effect.each([
  ["0.5", 'gave the string "0.5" on task'],
  [undefined, "gave undefined on task"]
])("a reward function that returns %j is told that it is no number", ([value, says]) =>
  Effect.map(
    Effect.provide(Effect.flip(train()), mocks({ reward: Reward.layer(() => value) })),
    ({ message, remedy }) => {
      expect(message).toContain(says)
      expect(message + remedy).toMatch(/which is not a number\.(?!.*weight)/)
    }
  )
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
