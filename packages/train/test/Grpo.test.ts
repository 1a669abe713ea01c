import { assert, describe, expect, it } from "@effect/vitest"
import { Context, Deferred, Effect, Fiber, Layer, Stream } from "effect"
import { Progress, Reward, RunStoreError, Trainer } from "effect-grpo"
import {
  MockAgent,
  MockChat,
  MockGroups,
  MockLearner,
  MockPolicy,
  MockReward,
  MockRunStore,
  MockTrainer
} from "effect-grpo/testing"
import { Grpo, LocalGroups } from "effect-grpo/train"
import { defaultLoss } from "../../core/src/internal.ts"
import { collect, mocks, outage, train } from "./support.ts"

/** The loop alone, on scripted rewards. */
const loop = (settings: Grpo.Settings, groups: MockGroups.Options = {}) =>
  Effect.gen(function* () {
    return { steps: yield* collect, learner: yield* MockLearner.History, store: yield* MockRunStore.Contents }
  }).pipe(
    Effect.provide(
      Grpo.layerLoop(settings).pipe(
        Layer.provide(MockGroups.layer(groups)),
        Layer.provideMerge([MockLearner.layer(), MockRunStore.layer()])
      )
    )
  )

describe("settings", () => {
  it.effect("the defaults are recorded, with three epochs of steps", () =>
    Effect.gen(function* () {
      const { steps, store } = yield* loop({ learningRate: undefined })
      assert.lengthOf(steps, 12)
      assert.deepStrictEqual(store.run?.settings, {
        maxSteps: 12,
        maxStaleness: 0,
        importanceBounds: [0.5, 5],
        earlyGradients: true,
        learningRate: 1e-5,
        lrSchedulerType: "linear",
        maxGradNorm: 1,
        weightDecay: 0,
        adamBeta1: 0.9,
        adamBeta2: 0.999,
        adamEpsilon: 1e-8,
        seed: 42,
        temperature: 1,
        maxCompletionLength: 4096,
        maxToolResultLength: 16_000,
        maxFailedSteps: 3,
        prefetchSessions: true,
        maxToolCallingIterations: null,
        onReply: { action: "end" },
        numGenerations: 8,
        tasksPerStep: 1,
        scaleRewards: "group",
        lossType: "dapo",
        warmupSteps: 0,
        saveSteps: 500,
        saveTotalLimit: 3,
        numIterations: 1,
        epsilon: 0.2,
        epsilonHigh: null,
        importanceSamplingLevel: "token",
        beta: 0,
        useBiasCorrectionKl: true,
        maskTruncatedCompletions: false,
        dynamicSampling: false,
        maxSamplingRounds: 4,
        passThreshold: 1,
        evalHoldout: null,
        evalSteps: null,
        numGenerationsEval: null
      })
    })
  )

  it.effect.each([
    ["numGenerations", 1],
    ["temperature", 0],
    ["learningRate", Number.NaN],
    ["maxSteps", 1.5],
    ["maxToolCallingIterations", -1],
    ["seed", 2 ** 32],
    ["scaleRewards", "all"],
    ["adamBeta2", 1],
    ["topK", -1],
    ["topP", 0],
    ["maxStaleness", -1],
    ["repetitionPenalty", 2]
  ] as const)("%s = %s is refused by name", ([name, value]) =>
    Effect.gen(function* () {
      const error = yield* Effect.flip(loop({ [name]: value }))
      assert.strictEqual(error._tag, "InputError")
      assert.match(error.message, new RegExp(`^Invalid setting ${name}: .+$`))
      assert.strictEqual((yield* Effect.flip(Grpo.validate({ [name]: value }))).message, error.message)
    })
  )

  it.effect("an environment without tasks is refused", () =>
    Effect.gen(function* () {
      assert.include((yield* Effect.flip(loop({}, { tasks: 0 }))).message, "no tasks")
    })
  )
})

describe("the loop", () => {
  it.effect("resets the optimiser, follows the linear schedule, and saves before and after every step", () =>
    Effect.gen(function* () {
      const adam = { maxGradNorm: 0.5, weightDecay: 0.1, adamBeta1: 0.8, adamBeta2: 0.9, adamEpsilon: 1e-6 }
      const { learner, steps, store } = yield* loop({ maxSteps: 4, learningRate: 1, ...adam })
      assert.deepStrictEqual(learner.resets, [0])
      const shared = { normaliser: 8, maxGradNorm: 0.5, weightDecay: 0.1, beta1: 0.8, beta2: 0.9, epsilon: 1e-6 }
      assert.deepStrictEqual(
        learner.updates,
        [1, 0.75, 0.5, 0.25].map((learningRate) => ({ ...shared, learningRate }))
      )
      const saved = store.adapters.map((files) => JSON.parse(new TextDecoder().decode(files.get("adapter.json"))))
      assert.deepStrictEqual(
        saved.map((adapter) => adapter.updates),
        [0, 1, 2, 3, 4]
      )
      assert.deepStrictEqual(store.steps, steps)
    })
  )

  it.effect("zero steps save the starting adapter", () =>
    Effect.gen(function* () {
      const { steps, store } = yield* loop({ maxSteps: 0 })
      assert.deepStrictEqual([steps.length, store.adapters.length], [0, 1])
    })
  )

  it.effect("each epoch is a new shuffle that the seed alone fixes", () =>
    Effect.gen(function* () {
      const order = (seed: number, tasksPerStep: number) =>
        Effect.map(loop({ seed, tasksPerStep, numGenerations: 2 }, { tasks: 10 }), ({ steps }) =>
          steps.flatMap((step) => step.trajectories.filter((_, at) => at % 2 === 0).map(({ task }) => task.index))
        )
      const visited = yield* order(1, 1)
      const epochs = [0, 10, 20].map((start) => visited.slice(start, start + 10))
      for (const epoch of epochs) assert.sameMembers(epoch, [0, 1, 2, 3, 4, 5, 6, 7, 8, 9])
      assert.strictEqual(new Set(epochs.map(String)).size, 3)
      assert.deepStrictEqual(yield* order(1, 3), visited)
      assert.notDeepEqual(yield* order(2, 1), visited)
    })
  )

  it.effect("takes no step that was not pulled, and never trains into a store twice", () =>
    Effect.gen(function* () {
      yield* Stream.runDrain(Stream.take((yield* Trainer).steps, 2))
      assert.lengthOf((yield* MockLearner.History).updates, 2)
      assert.deepInclude(yield* Effect.flip(collect), { _tag: "RunStoreError", reason: "Exists" })
    }).pipe(Effect.provide(Layer.provideMerge(Grpo.layer(), mocks())))
  )

  it.effect("an interruption after the update still stores the step", () => {
    const storing = Deferred.makeUnsafe<void>()
    const beforeStep = () => Effect.andThen(Deferred.succeed(storing, undefined), Effect.yieldNow)
    return Effect.gen(function* () {
      const fiber = yield* Effect.forkChild(train({ maxSteps: 5 }))
      yield* Deferred.await(storing)
      yield* Fiber.interrupt(fiber)
      assert.lengthOf((yield* MockLearner.History).updates, 1)
      assert.lengthOf((yield* MockRunStore.Contents).steps, 1)
    }).pipe(Effect.provide(mocks({ store: { before: { recordStep: beforeStep } } })))
  })

  it.effect("reports each step's outcome", () =>
    Effect.gen(function* () {
      const seen: Array<unknown> = []
      const track = (work: unknown) => {
        seen.push(work)
        return Effect.succeed((...report: Array<unknown>) => Effect.sync(() => void seen.push(report)))
      }
      yield* Effect.provideService(loop({ maxSteps: 1, numGenerations: 2 }), Progress, { track })
      assert.deepStrictEqual(seen, [{ label: "GRPO", total: 1, unit: "steps" }, [1, "outcome 0.50"]])
    })
  )

  it.effect("two trainers in one program each play their own environment", () =>
    Effect.gen(function* () {
      const prompts = []
      const memoMap = yield* Layer.makeMemoMap
      for (const prompt of ["first", "second"]) {
        const layer = Layer.provide(Grpo.layer({ maxSteps: 1 }), mocks({ environment: { prompt: () => prompt } }))
        const trainer = Context.get(yield* Layer.buildWithMemoMap(layer, memoMap, yield* Effect.scope), Trainer)
        prompts.push((yield* Stream.runCollect(trainer.steps))[0].trajectories[0].messages[0].content)
      }
      assert.deepStrictEqual(prompts, ["first", "second"])
    })
  )

  it.effect("an agent without tokens cannot be trained", () =>
    Effect.gen(function* () {
      assert.include((yield* Effect.flip(collect)).message, "no sampled tokens")
    }).pipe(
      Effect.provide(
        Grpo.layerLoop().pipe(Layer.provide(LocalGroups.layer), Layer.provide([MockAgent.layer(), mocks()]))
      )
    )
  )
})

describe("arithmetic", () => {
  it.effect("a failed episode is left out of the baseline, the loss and its normaliser", () =>
    Effect.gen(function* () {
      const [{ metrics, trajectories }] = yield* train({ numGenerations: 3, scaleRewards: "none" })
      assert.deepStrictEqual(
        trajectories.map((trajectory) => trajectory.advantage),
        [0.5, -0.5, 0]
      )
      const { objectives, updates } = yield* MockLearner.History
      assert.lengthOf(objectives[0].rows, 2)
      assert.strictEqual(updates[0].normaliser, 2 * (MockChat.call("go", { n: 0 }).length + 1))
      assert.deepInclude(metrics, { outcome: 0.5, reward: 0.5, "endings/finished": 2, "endings/failed": 1 })
    }).pipe(
      Effect.provide(
        mocks({
          policy: { turns: ({ key }) => MockChat.call("go", { n: key.episode }) },
          environment: {
            tools: {
              go: (input) =>
                input.get("n") === 2 ? Effect.fail(outage) : { reward: 1 - Number(input.get("n")), finished: true }
            }
          }
        })
      )
    )
  )

  it.effect("a lone scored episode has no advantage, and the optimiser still steps", () =>
    Effect.gen(function* () {
      const { learner, steps } = yield* loop({ maxSteps: 1 }, { reward: (_, episode) => (episode === 3 ? 9 : null) })
      assert.isTrue(steps[0].trajectories.every((trajectory) => trajectory.advantage === 0))
      assert.isTrue(Object.values(steps[0].metrics).every(Number.isFinite))
      assert.deepInclude(steps[0].metrics, { grad_norm: 0, reward_std: 0, frac_reward_zero_std: 1 })
      assert.lengthOf(learner.updates, 1)
    })
  )

  it.effect("a try in which every episode failed adds nothing to its step's loss or means", () =>
    Effect.gen(function* () {
      const { learner, steps } = yield* loop(
        { maxSteps: 4, learningRate: 1 },
        { reward: ({ group, step }, episode) => (step === 2 && group === 0 ? null : episode) }
      )
      assert.deepStrictEqual(
        learner.updates.map((update) => update.learningRate),
        [1, 0.75, 0.5, 0.25]
      )
      const { loss, outcome, reward } = steps[0].metrics
      assert.isTrue(Object.values(steps[1].metrics).every(Number.isFinite))
      expect(steps[1].metrics).toMatchObject({ loss, outcome, reward })
    })
  )

  it.effect("one gradient takes every row in order, and the loss is a mean over the step's tokens", () =>
    Effect.gen(function* () {
      const [{ metrics, trajectories }] = yield* train({ tasksPerStep: 2, scaleRewards: "none", temperature: 0.7 })
      const { objectives } = yield* MockLearner.History
      const rows = trajectories.map(({ advantage, mask, tokens }) => ({ tokens, mask, advantage }))
      assert.deepStrictEqual(objectives, [{ _tag: "Grpo", rows, temperature: 0.7, loss: defaultLoss }])
      assert.deepStrictEqual(
        trajectories.map((trajectory) => trajectory.group),
        [0, 0, 1, 1]
      )
      // In each group, 2 tokens have advantage −2 and 6 have advantage 2.
      expect(metrics).toMatchObject({
        loss: (2 * 2 - 6 * 2) / 8,
        reward: 3,
        reward_std: expect.closeTo(Math.sqrt(16 / 3)),
        frac_reward_zero_std: 0,
        logprob_gap: 0,
        epoch: 0.5,
        num_tokens: metrics["tokens/prompt"] + 16,
        "completions/min_length": 2,
        "completions/mean_length": 4,
        "completions/max_terminated_length": 6
      })
    }).pipe(
      Effect.provide(
        mocks({
          policy: { turns: ({ key }) => (key.episode === 0 ? "a" : "abcde") },
          reward: Reward.layer(({ messages }) => messages[1].content.length)
        })
      )
    )
  )

  it.effect("logprob_gap is the largest difference between sampler and learner", () =>
    Effect.gen(function* () {
      assert.strictEqual((yield* train())[0].metrics.logprob_gap, 0.25)
    }).pipe(
      Effect.provide(
        mocks({
          learner: { logprob: (token) => MockPolicy.logprob(token) - (token === MockChat.endToken ? 0.25 : 0.125) }
        })
      )
    )
  )

  it.effect("a bonus moves the reward and the advantages, and never the outcome", () =>
    Effect.gen(function* () {
      const [{ metrics, trajectories }] = yield* train()
      expect(metrics).toMatchObject({ outcome: 0, reward: expect.closeTo(0.105, 9) })
      expect(trajectories.map(({ advantage }) => advantage)).toEqual([
        expect.closeTo(-0.704, 3),
        expect.closeTo(0.704, 3)
      ])
    }).pipe(
      Effect.provide(
        mocks({
          policy: { turns: ({ key, turn }) => (turn < 3 + key.episode ? MockChat.call("look") : "I give up.") },
          environment: { tools: { look: () => ({}) } },
          reward: MockReward.layer({ perCall: 0.03 })
        })
      )
    )
  )
})

describe("rewards", () => {
  it.effect.each([Number.NaN, Infinity, undefined])("%s is a typed error", (value) =>
    Effect.gen(function* () {
      assert.deepInclude(yield* Effect.flip(train()), { _tag: "RewardError", reason: "NotFinite" })
      assert.isEmpty((yield* MockLearner.History).updates)
    }).pipe(Effect.provide(mocks({ reward: Reward.layer(() => value as number) })))
  )

  it.effect("an Effect can use services and read the task", () => {
    class Weight extends Context.Service<Weight, number>()("Weight") {}
    const reward = Reward.layer(({ task }) => Weight.useSync((weight) => weight * Number(task.spec.get("points"))))
    return Effect.gen(function* () {
      assert.strictEqual((yield* train())[0].metrics.reward, 6)
    }).pipe(
      Effect.provide(
        mocks({ environment: { tasks: [{ points: 2 }] }, reward: Layer.provide(reward, Layer.succeed(Weight, 3)) })
      )
    )
  })
})

it.effect("the mock trainer replays its metrics, then its error", () => {
  const error = new RunStoreError({ reason: "Io", message: "The disk is full.", remedy: "Free some space." })
  return Effect.gen(function* () {
    const outcomes: Array<number> = []
    const consume = Stream.runForEach((yield* Trainer).steps, (step) =>
      Effect.sync(() => outcomes.push(step.metrics.outcome))
    )
    assert.strictEqual(yield* Effect.flip(consume), error)
    assert.deepStrictEqual(outcomes, [0, 0.5, 1])
  }).pipe(Effect.provide(MockTrainer.layer({ error })))
})
