/** Gradients that start early, steps that play ahead, and the time that the device waits. On mocks, and a test's clock. */
import { describe, expect, it } from "@effect/vitest"
import { Clock, Effect, Fiber, Layer, Stream } from "effect"
import { Groups, Learner, Reward, Trainer } from "effect-grpo"
import { MockChat, MockEnvironment, MockGroups, MockLearner, MockRunStore } from "effect-grpo/testing"
import { ChatAgent, Grpo, LocalGroups, RunFolder } from "effect-grpo/train"
import { TestClock } from "effect/testing"
import { seeded } from "../../../test/support/random.ts"
import { collect, logsOf, mocks, outage, quiet, temporaryFolder, train } from "./support.ts"

const untilDone = Effect.fnUntraced(function* (effect) {
  const fiber = yield* Effect.forkChild(effect)
  yield* TestClock.adjust("1 day")
  return yield* Fiber.join(fiber)
})

/** A reward that takes so many seconds. */
const slowReward = (seconds) =>
  Reward.layer((episode) => Effect.as(Effect.sleep(1000 * seconds(episode)), episode.outcome))

const wrapping = (service, change) =>
  Layer.effect(
    service,
    service.useSync((own) => ({ ...own, ...change(own) }))
  )

const untimed = (steps) =>
  steps.map(({ metrics, ...rest }) => ({
    ...rest,
    metrics: Object.entries(metrics).filter(([name]) => !/time/.test(name))
  }))

describe("early gradients", () => {
  /** Task n takes n + 1 seconds. Gives when each gradient began, and on how many rows. */
  const run = Effect.fnUntraced(function* (settings, addsGradients = true, seconds = ({ task }) => task.index + 1) {
    const [began, start] = [[], yield* Clock.currentTimeMillis]
    const gradient = ({ rows }) =>
      Effect.map(Clock.currentTimeMillis, (now) => began.push([(now - start) / 1000, rows.length]))
    const world = mocks({
      environment: { tasks: 3 },
      reward: slowReward(seconds),
      learner: { addsGradients, before: { gradient } }
    })
    return { began, steps: yield* untilDone(Effect.provide(train({ tasksPerStep: 3, ...settings }), world)) }
  })

  it.effect.each([{}, { lossType: "grpo", scaleRewards: "none" }, { maxStaleness: 1 }])(
    "each group's starts as it ends, and gives the whole step's sums: %j",
    (settings) =>
      Effect.gen(function* () {
        const [early, late] = [yield* run(settings), yield* run({ ...settings, earlyGradients: false })]
        expect(early.began).toEqual([
          [1, 2],
          [2, 2],
          [3, 2]
        ])
        expect(late.began).toEqual([[3, 6]])
        for (const name of ["loss", "entropy", "grad_norm", "logprob_gap"])
          expect(early.steps[0].metrics[name]).toBeCloseTo(late.steps[0].metrics[name], 12)
        const reversed = yield* run(settings, true, ({ task }) => 3 - task.index)
        expect(untimed(reversed.steps)).toEqual(untimed(early.steps))
      })
  )

  it.effect("none starts early where advantages depend on the batch, or the learner cannot add them", () =>
    Effect.gen(function* () {
      expect((yield* run({ scaleRewards: "batch" })).began).toEqual([[3, 6]])
      expect((yield* run({}, false)).began).toEqual([[3, 6]])
    })
  )

  it.effect("more groups than there is room for are all summed", () =>
    Effect.gen(function* () {
      const { began } = yield* run({ tasksPerStep: 30 })
      expect(began).toHaveLength(30)
      expect(began.filter(([second]) => second < 3)).toHaveLength(16)
    })
  )

  it.effect("a Layer that replaces the advantages gets its own gradient", () =>
    Effect.gen(function* () {
      const loss = (factor) => {
        const Scaled = wrapping(Groups, (own) => ({
          gradient: (groups, advantages, options) =>
            own.gradient(
              groups,
              advantages.map((group) => group.map((value) => factor * value)),
              options
            )
        }))
        return Effect.provide(
          Effect.map(collect, ([{ metrics }]) => metrics.loss),
          Grpo.layerLoop({ maxSteps: 1, tasksPerStep: 2 }).pipe(
            Layer.provide(Scaled),
            Layer.provide(LocalGroups.layer),
            Layer.provide(ChatAgent.layer),
            Layer.provide(mocks({ learner: { addsGradients: true } }))
          )
        )
      }
      const plain = yield* loss(1)
      expect(plain).not.toBe(0)
      expect(yield* loss(2)).toBe(2 * plain)
    })
  )
})

describe("a lag", () => {
  /** Gives the steps, and by step the updates that its pinned adapter had had. */
  const run = Effect.fnUntraced(function* (settings, { store = Layer.empty, take = Infinity, ...world } = {}) {
    const pins = {}
    const pin = (step, files) =>
      void (pins[step] = JSON.parse(new TextDecoder().decode(files.get("adapter.json"))).updates)
    const steps = yield* Trainer.use((trainer) => Stream.runCollect(Stream.take(trainer.steps, take))).pipe(
      Effect.provide(Grpo.layer({ numGenerations: 2, maxSteps: 8, maxStaleness: 2, ...settings })),
      Effect.provide(Layer.provideMerge(store, mocks({ ...world, learner: { ...world.learner, before: { pin } } })))
    )
    return { pins, steps }
  })

  it.effect("step s is played by the adapter of step s − 1 − N, on the tasks that it has without a lag", () =>
    Effect.gen(function* () {
      const [{ pins, steps }, plain] = [yield* run({}), yield* run({ maxStaleness: 0 })]
      expect(pins).toEqual({ 2: 0, 3: 0, 4: 1, 5: 2, 6: 3, 7: 4, 8: 5 })
      expect(plain.pins).toEqual({})
      const of = (own, part) => own.map(({ trajectories }) => trajectories[0][part])
      expect(of(steps, "policyStep")).toEqual([0, 0, 0, 1, 2, 3, 4, 5])
      expect(of(plain.steps, "policyStep")).toEqual([0, 1, 2, 3, 4, 5, 6, 7])
      expect(of(steps, "task")).toEqual(of(plain.steps, "task"))
    })
  )

  it.effect("N + 1 steps play at once, and no more", () =>
    Effect.gen(function* () {
      const { steps } = yield* untilDone(run({ maxSteps: 9 }, { reward: slowReward(() => 10) }))
      expect(steps.map(({ metrics }) => metrics.step_time)).toEqual([10, 0, 0, 10, 0, 0, 10, 0, 0])
    })
  )

  /** Task 0 is always solved, task 1 cannot be opened, and task 2 does not fit. */
  const uneven = {
    environment: {
      tasks: 9,
      prompt: ({ index }) => (index === 2 ? "long ".repeat(3000) : `Task ${index}.`),
      before: { open: ({ index }) => (index === 1 ? outage : undefined) }
    },
    policy: {
      turns: ({ context, key }) =>
        MockChat.call("answer", { value: key.episode === 0 || context.includes("Task 0") ? "yes" : "no" })
    }
  }
  const everything = {
    maxSteps: 14,
    tasksPerStep: 2,
    dynamicSampling: true,
    evalHoldout: 1,
    evalSteps: 3,
    lrSchedulerType: "constant"
  }

  it.effect.each([1, 2])("timing changes nothing, with tasks that are replaced and %i iterations", (numIterations) =>
    Effect.gen(function* () {
      const timed = (seed) => {
        const random = seeded(seed)
        return untilDone(
          run({ ...everything, numIterations }, { ...uneven, reward: slowReward(() => random.int(0, 50)) })
        )
      }
      const first = yield* timed(1)
      expect(first.steps.some(({ metrics }) => metrics["groups/dropped"] > 0)).toBe(true)
      expect(first.steps.flatMap(({ evaluations = [] }) => evaluations.map(({ step }) => step))).toEqual([
        0, 3, 6, 9, 12, 14
      ])
      for (const seed of [2, 3, 4]) expect(untimed((yield* timed(seed)).steps)).toEqual(untimed(first.steps))
    })
  )

  it.live.each([1, 2])(
    "a run that stops, or ends and is made longer, resumes with the same adapters: %i iterations",
    (numIterations) =>
      Effect.gen(function* () {
        const settings = { ...everything, evalHoldout: null, evalSteps: null, numIterations }
        const whole = yield* run(settings, uneven)
        const store = RunFolder.layer(yield* temporaryFolder, { resume: true })
        const parts = []
        for (const [maxSteps, take] of [
          [14, 1],
          [14, 2],
          [6, Infinity],
          [14, Infinity]
        ])
          parts.push(yield* run({ ...settings, maxSteps }, { ...uneven, store, take }))
        expect(untimed(parts.flatMap(({ steps }) => steps))).toEqual(untimed(whole.steps))
        for (const { pins } of parts) expect(whole.pins).toMatchObject(pins)
      })
  )

  it.effect("steps that play ahead close their sessions when the consumer stops", () =>
    Effect.gen(function* () {
      let calls = 0
      const world = mocks({
        environment: { before: { call: () => (++calls > 2 ? Effect.never : Effect.sleep(1000)) } }
      })
      const sessions = yield* Trainer.use(({ steps }) => Stream.runHead(steps)).pipe(
        Effect.provide(Grpo.layer({ numGenerations: 2, maxStaleness: 3 })),
        Effect.andThen(MockEnvironment.Sessions),
        Effect.provide(world),
        untilDone
      )
      expect(calls).toBe(8)
      expect(sessions.counts).toMatchObject({ open: 0, total: 8 })
    })
  )

  it.effect("when no task fits, the run ends with that error", () =>
    Effect.gen(function* () {
      const error = yield* Effect.flip(run({}, { environment: { prompt: () => "long ".repeat(3000) } }))
      expect(error._tag).toBe("ContextOverflow")
    })
  )

  it.effect(
    "it logs the ratio, the masked share and the KL, and warns of masking; the gap is the pinned adapter's",
    () =>
      Effect.gen(function* () {
        const Moved = (shift) =>
          wrapping(Learner, (own) => ({
            gradient: (objective) =>
              Effect.map(own.gradient(objective), (sum) => ({
                ...sum,
                logprobs: sum.logprobs.map((row) => row.map((value) => value + shift))
              }))
          }))
        const second = (ratio, settings = {}) =>
          logsOf(Effect.provide(train({ maxSteps: 2, maxStaleness: 1, ...settings }), Moved(Math.log(ratio)))).pipe(
            Effect.map(([steps, logs]) => ({
              ...steps[1].metrics,
              warnings: logs.filter((log) => log.includes("masked"))
            })),
            Effect.provide(mocks())
          )
        expect(yield* second(2)).toMatchObject({
          "sampling/importance_sampling_ratio/mean": expect.closeTo(2, 9),
          "sampling/kl": expect.closeTo(1 - Math.LN2, 9),
          "sampling/masked_ratio": 0,
          logprob_gap: 0,
          warnings: []
        })
        expect(yield* second(2, { importanceBounds: [0.8, 1.25] })).toMatchObject({
          "sampling/masked_ratio": 1,
          warnings: [expect.stringMatching(/100% of the tokens were masked.*0.8 to 1.25/)]
        })
        const faulty = yield* run({ maxSteps: 2 }, { learner: { logprob: () => -3 } })
        expect(faulty.steps[1].metrics.logprob_gap).toBeGreaterThan(1)
      })
  )

  it.effect("Groups that cannot pin an adapter are refused, as are bounds that leave out 1", () =>
    Effect.gen(function* () {
      const layer = Grpo.layerLoop({ maxStaleness: 1 }).pipe(
        Layer.provide(wrapping(Groups, () => ({ pin: undefined }))),
        Layer.provide(MockGroups.layer()),
        Layer.provide([MockLearner.layer(), MockRunStore.layer(), quiet])
      )
      expect((yield* Effect.flip(Effect.provide(collect, layer))).message).toContain(
        "cannot play with an earlier adapter"
      )
      expect((yield* Effect.flip(Grpo.validate({ importanceBounds: [2, 5] }))).message).toContain("importanceBounds")
    })
  )
})

describe("idle time", () => {
  /** The device works for one second in each step. */
  const run = (toolSeconds, settings = {}) => {
    let busy = 0
    const Working = wrapping(Learner, (own) => ({
      busySeconds: Effect.sync(() => busy),
      gradient: (objective) => Effect.tap(Effect.delay(own.gradient(objective), 1000), () => Effect.sync(() => busy++))
    }))
    return logsOf(Effect.provide(train({ maxSteps: 6, ...settings }), Working)).pipe(
      Effect.map(([steps, logs]) => [
        steps.map(({ metrics }) => metrics["time/idle"]),
        logs.filter((log) => log.includes("idle"))
      ]),
      Effect.provide(mocks({ reward: slowReward(() => toolSeconds) })),
      untilDone
    )
  }

  it.effect("over a third of a step, it is said once which lag would fill it", () =>
    Effect.gen(function* () {
      expect(yield* run(3)).toEqual([
        [3, 3, 3, 3, 3, 3],
        ["The device was idle for 75% of a step. --max-staleness 3 would play later steps meanwhile."]
      ])
      expect(yield* run(3, { maxStaleness: 3 })).toEqual([[3, 0, 0, 0, 0, 0], []])
      expect((yield* run(0.25))[1]).toEqual([])
    })
  )
})
