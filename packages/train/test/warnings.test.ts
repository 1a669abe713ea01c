/** What keeps a run honest about its signal: dynamic sampling, warnings, named rewards and held-out tasks. */
import { describe, expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { HeldOut, Reward } from "effect-grpo"
import { MockChat, MockEnvironment, MockLearner, MockPolicy, MockRunStore } from "effect-grpo/testing"
import { logsOf, mocks, outage, train, type World } from "./support.ts"

const bonus = Reward.layerWeighted({
  outcome: { score: Reward.outcome },
  calls: { score: Reward.calls(30), weight: 0.03 }
})

const neverPasses: World = {
  policy: { turns: ({ key, turn }) => (turn < 3 + key.episode ? MockChat.call("look") : "I give up.") },
  environment: { tools: { look: () => ({}) } },
  reward: bonus
}

describe("dynamic sampling", () => {
  const oddTasksMix: World = {
    environment: {
      tasks: 9,
      tools: {
        answer: (input, { index }) => ({
          reward: Number(index % 2 === 1 && input.get("value") === "yes"),
          finished: true
        })
      }
    }
  }

  it.effect("replaces groups of equal outcomes with the next tasks, and logs them all", () =>
    Effect.gen(function* () {
      const plain = yield* Effect.provide(train({ maxSteps: 40 }), mocks(oddTasksMix))
      const steps = yield* train({ maxSteps: 4, tasksPerStep: 2, dynamicSampling: true, maxSamplingRounds: 20 })
      const taken = (all) => all.flatMap(({ trajectories }) => trajectories.map(({ task }) => task.index))
      expect(taken(steps)).toEqual(taken(plain).slice(0, taken(steps).length))
      for (const { metrics, trajectories } of steps) {
        expect(trajectories.map(({ dropped }) => !dropped)).toEqual(
          trajectories.map(({ task }) => task.index % 2 === 1)
        )
        expect(metrics).toMatchObject({
          "groups/dropped": trajectories.length / 2 - 2,
          outcome: 2 / trajectories.length
        })
      }
      expect(steps.at(-1)!.metrics.epoch).toBe(taken(steps).length / 18)
      expect((yield* MockLearner.History).objectives.map(({ rows }) => rows.length)).toEqual([4, 4, 4, 4])
      const keys = (yield* MockPolicy.History).samples.map(({ key }) => JSON.stringify(key))
      expect(new Set(keys).size).toBe(keys.length)
    }).pipe(Effect.provide(mocks(oddTasksMix)))
  )

  it.effect("goes by outcome and not by reward, and stops at its bound without an update", () =>
    Effect.gen(function* () {
      const [{ metrics, trajectories }] = yield* train({ dynamicSampling: true, maxSamplingRounds: 3 })
      expect(trajectories.map(({ advantage }) => advantage)).toEqual([0, 0, 0, 0, 0, 0])
      expect(metrics).toMatchObject({ outcome: 0, "groups/dropped": 3, frac_mixed_outcomes: 0 })
      expect((yield* MockLearner.History).updates).toEqual([])
    }).pipe(Effect.provide(mocks(neverPasses)))
  )
})

describe("warnings", () => {
  const warned = (world: World, maxSteps: number) =>
    logsOf(train({ maxSteps })).pipe(
      Effect.map(([, logs]) =>
        logs.map((line) => /^(No episode|Reward shaping).*?(\d+ steps)/.exec(line)!.slice(1).join(": "))
      ),
      Effect.provide(mocks(world))
    )

  it.effect(
    "a bonus on an environment that never passes is called the only signal, at longer and longer intervals",
    () =>
      Effect.gen(function* () {
        expect(yield* warned(neverPasses, 20)).toEqual([
          "Reward shaping: 5 steps",
          "No episode: 10 steps",
          "Reward shaping: 10 steps",
          "No episode: 20 steps",
          "Reward shaping: 20 steps"
        ])
        expect(yield* warned(neverPasses, 2)).toEqual(["Reward shaping: 2 steps"])
      })
  )

  it.effect("without a bonus only the failure is named, and a run with mixed outcomes gets neither", () =>
    Effect.gen(function* () {
      expect(yield* warned({ ...neverPasses, reward: Reward.layerOutcome }, 12)).toEqual(["No episode: 10 steps"])
      expect(yield* warned({ reward: bonus }, 30)).toEqual([])
    })
  )
})

it.effect("named rewards are weighted, logged apart, and left out where they do not apply", () => {
  const reward = Reward.layerWeighted({
    lastCall: { score: ({ calls }) => calls.at(-1)!.reward, weight: 2 },
    points: {
      score: ({ outcome, task }) => Effect.succeed(outcome === 1 ? Number(task.spec.get("points")) : null),
      weight: -0.5
    }
  })
  return Effect.gen(function* () {
    const [{ metrics, trajectories }] = yield* train()
    expect(trajectories.map(({ reward, rewards }) => [reward, rewards])).toEqual([
      [0.5, { lastCall: 1, points: 3 }],
      [0, { lastCall: 0 }]
    ])
    expect(metrics).toMatchObject({ reward: 0.25, "rewards/lastCall/mean": 0.5, "rewards/points/mean": 3 })
    expect((yield* MockRunStore.Contents).run!.rewards).toEqual({ lastCall: 2, points: -0.5 })
  }).pipe(Effect.provide(mocks({ reward, environment: { tasks: [{ points: 3 }] } })))
})

describe("held-out tasks", () => {
  const tasksOf = (steps) => new Set(steps.flatMap(({ trajectories }) => trajectories.map(({ task }) => task.index)))

  it.effect("a seeded share is evaluated before, during and after, and never trained on", () =>
    Effect.gen(function* () {
      const steps = yield* train({ maxSteps: 16, evalHoldout: 0.3, evalSteps: 8, numGenerationsEval: 1 })
      const { evaluations } = yield* MockRunStore.Contents
      expect([...evaluations].map(([name, { step }]) => [name, step])).toEqual([
        ["before", 0],
        ["step-8", 8],
        ["after", 16]
      ])
      expect(steps.flatMap((step) => step.evaluations ?? [])).toEqual([...evaluations.values()])
      const held = evaluations.get("after")!.byTask.map(({ index }) => index)
      expect([held.length, tasksOf(steps).size, new Set([...held, ...tasksOf(steps)]).size]).toEqual([3, 7, 10])
      expect(evaluations.get("after")).toMatchObject({
        episodes: 3,
        against: { name: "before", difference: 0, tasks: 3 }
      })
      expect((yield* MockEnvironment.Sessions).counts).toEqual({ open: 0, peak: 2, total: 32 + 9 })
    }).pipe(Effect.provide(mocks({ environment: { tasks: 10 } })))
  )

  it.effect("another environment is evaluated by its outcome, and its outage does not stop training", () =>
    Effect.gen(function* () {
      const setup = (_, session: number) => (session < 4 ? Effect.void : Effect.fail(outage))
      const heldOut = HeldOut.layer(MockEnvironment.layer({ tasks: 2, setup }))
      const [steps, logs] = yield* logsOf(Effect.provide(train({ maxSteps: 4 }), heldOut))
      expect(tasksOf(steps).size).toBe(4)
      expect(Object.fromEntries((yield* MockRunStore.Contents).evaluations)).toEqual({
        before: expect.objectContaining({ outcome: 0.5, tasks: 2 })
      })
      expect(logs.at(-1)).toContain('Every episode of the evaluation "after" failed')
    }).pipe(Effect.provide(mocks({ reward: bonus })))
  )

  it.effect.each([
    [{ evalSteps: 2 }, "no tasks are held out"],
    [{ evalHoldout: 4 }, "leaves none to train on"]
  ] as const)("%j is refused", ([settings, says]) =>
    Effect.map(Effect.provide(Effect.flip(train(settings)), mocks()), ({ message }) => expect(message).toContain(says))
  )
})

it.effect("a gradient that is not finite is skipped and counted, and leaves no NaN in the metrics", () => {
  let gradients = 0
  const learner = {
    before: { gradient: () => Effect.sync(() => gradients++) },
    logprob: () => (gradients === 2 ? -Infinity : -1)
  }
  return Effect.gen(function* () {
    const [steps, logs] = yield* logsOf(train({ maxSteps: 3, lossType: "cispo", epsilonHigh: 5 }))
    expect(steps.map(({ metrics }) => [metrics.skipped_updates, "grad_norm" in metrics])).toEqual([
      [0, true],
      [1, false],
      [1, true]
    ])
    expect(Object.values(steps[1]!.metrics).every(Number.isFinite)).toBe(true)
    expect(logs).toEqual(["The gradient of step 2 is not finite, so its update was skipped."])
  }).pipe(Effect.provide(mocks({ learner })))
})
