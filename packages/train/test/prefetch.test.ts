import { describe, expect, it } from "@effect/vitest"
import { Clock, type Duration, Effect, Fiber, Layer, Logger, References, Stream, Tracer } from "effect"
import { ComputeError, Environment, EnvironmentError, type GroupPlan, Groups, Trainer } from "effect-grpo"
import { MockChat, MockEnvironment, MockGroups, MockLearner } from "effect-grpo/testing"
import { ChatAgent, Evaluation, Grpo, LocalGroups } from "effect-grpo/train"
import { TestClock } from "effect/testing"
import { collect, mocks, outage, train, type World } from "./support.ts"

/** A gradient takes a minute, and each episode's tokens show its key. */
const world = (environment: MockEnvironment.Options = {}, more: World = {}) =>
  mocks({
    environment,
    learner: { before: { gradient: () => Effect.sleep("1 minute") } },
    policy: { turns: ({ key }) => MockChat.call("answer", { value: key.episode === 0 ? "yes" : "no", ...key }) },
    ...more
  })

const setupOf = (duration: Duration.Input) => ({ setup: () => Effect.sleep(duration) })

const finish = <A, E, R>(effect: Effect.Effect<A, E, R>) =>
  Effect.flatMap(Effect.forkChild(effect), (fiber) => Effect.andThen(TestClock.adjust("1 hour"), Fiber.join(fiber)))

const counts = MockEnvironment.Sessions.useSync(({ counts }) => ({ ...counts }))
const endings = (steps) => steps.map(({ trajectories }) => trajectories.map(({ ending }) => ending).join())
const withSteps = <A, E, R>(use: (steps: Trainer["Service"]["steps"]) => Effect.Effect<A, E, R>) =>
  Effect.provide(
    Trainer.use(({ steps }) => use(steps)),
    Grpo.layer({ maxSteps: 3, numGenerations: 2 })
  )

describe("a run", () => {
  it.effect.each([
    ["10 seconds", undefined, [10, 0, 0]],
    ["90 seconds", undefined, [90, 30, 30]],
    ["10 seconds", false, [10, 10, 10]]
  ] as const)("with a set-up of %s and prefetchSessions %s", ([setup, prefetchSessions, playTimes]) =>
    Effect.gen(function* () {
      const steps = yield* finish(train({ maxSteps: 3, prefetchSessions }))
      expect(steps.map(({ metrics }) => metrics["time/play"])).toEqual(playTimes)
      expect(yield* counts).toEqual({ open: 0, peak: 2, total: 6 })
    }).pipe(Effect.provide(world(setupOf(setup))))
  )

  it.effect.each([1, 4, 100])("gives the same results on and off, with %i slots", (slots) =>
    Effect.gen(function* () {
      const setup = (_, session) => Effect.sleep(1000 * (1 + ((session * 7) % 5)))
      const results = (prefetchSessions: boolean) =>
        Effect.gen(function* () {
          const steps = yield* finish(train({ maxSteps: 5, tasksPerStep: 3, prefetchSessions }))
          const untimed = steps.map(({ metrics, trajectories }) => ({
            trajectories,
            metrics: Object.entries(metrics).filter(([name]) => !name.includes("time"))
          }))
          return { untimed, learner: yield* MockLearner.History, counts: yield* counts }
        }).pipe(Effect.provide(world({ setup, slots })))
      expect(yield* results(true)).toEqual(yield* results(false))
    })
  )

  it.effect("hints at each step but the first, also after one that was tried again", () =>
    Effect.gen(function* () {
      const hinted: Array<number> = []
      const Scripted = MockGroups.layer({
        reward: ({ group, step }) => (step === 2 && group === 0 ? null : 1),
        prefetch: ([{ step }]) => Effect.sync(() => void hinted.push(step))
      })
      yield* Effect.provide(collect, Layer.provide(Grpo.layerLoop({ maxSteps: 4 }), Scripted))
      expect(hinted).toEqual([2, 3, 4])
    }).pipe(Effect.provide(mocks()))
  )

  it.effect("names the step that an early opening is for, in spans and logs", () =>
    Effect.gen(function* () {
      const spans: Array<Tracer.Span> = []
      const tracer = Tracer.make({ span: (options) => spans[spans.push(new Tracer.NativeSpan(options)) - 1] })
      const logs: Array<unknown> = []
      const logger = Logger.make(({ fiber }) => logs.push(fiber.getRef(References.CurrentLogAnnotations)))
      yield* finish(train({ maxSteps: 2 })).pipe(
        Effect.withSpan("run"),
        Effect.withTracer(tracer),
        Effect.provide(Logger.layer([logger]))
      )
      const places = [0, 1].map((episode) => ({ step: 2, group: 0, episode }))
      const early = spans.filter(({ name }) => name === "prefetchSession")
      expect(early.map(({ attributes }) => Object.fromEntries(attributes))).toEqual(places)
      expect(early[0].parent).toMatchObject({ value: { name: "Groups.prefetch", parent: { value: { name: "run" } } } })
      expect(logs).toEqual([{}, {}, ...places])
    }).pipe(Effect.provide(world({ setup: () => Effect.log("Setting up.") })))
  )
})

describe.each([
  ["open", {}],
  ["in their set-up", { setup: (_, session) => (session < 2 ? Effect.void : Effect.never) }],
  ["waiting for a slot", { slots: 1 }]
])("early sessions that are %s are closed by", (_, environment: MockEnvironment.Options) => {
  const closed = { open: 0, peak: environment.slots ?? 2, total: 2 + (environment.slots ?? 2) }

  it.effect("a failure", () => {
    const error = new ComputeError({ reason: "DeviceLost", message: "Lost.", remedy: "Start again." })
    const learner = { before: { gradient: () => Effect.delay(Effect.fail(error), "1 minute") } }
    return Effect.gen(function* () {
      expect(yield* finish(Effect.flip(train({ maxSteps: 3 })))).toBe(error)
      expect(yield* counts).toEqual(closed)
    }).pipe(Effect.provide(world(environment, { learner })))
  })

  it.effect("an interruption", () =>
    Effect.gen(function* () {
      const fiber = yield* Effect.forkChild(train({ maxSteps: 3 }))
      yield* TestClock.adjust("30 seconds")
      expect((yield* counts).open).toBe(closed.peak)
      yield* Fiber.interrupt(fiber)
      expect(yield* counts).toEqual(closed)
    }).pipe(Effect.provide(world(environment)))
  )

  it.effect("a consumer that ends the stream, while the Layers live on", () =>
    Effect.gen(function* () {
      const after = withSteps((steps) => Effect.andThen(Stream.runDrain(Stream.take(steps, 1)), counts))
      expect(yield* finish(after)).toEqual(closed)
    }).pipe(Effect.provide(world(environment)))
  )
})

it.effect("an interruption closes sessions that were taken over in their set-up", () =>
  Effect.gen(function* () {
    const fiber = yield* Effect.forkChild(train({ maxSteps: 3 }))
    yield* TestClock.adjust("160 seconds")
    yield* Fiber.interrupt(fiber)
    expect(yield* counts).toEqual({ open: 0, peak: 2, total: 4 })
  }).pipe(Effect.provide(world(setupOf("90 seconds"))))
)

it.effect("a consumer that evaluates between steps gets the slots", () =>
  Effect.gen(function* () {
    const evaluate = ({ step }) =>
      Effect.provide(Evaluation.run({ name: `step ${step}`, numGenerations: 1 }), ChatAgent.layer)
    const steps = yield* finish(withSteps((steps) => Stream.runCollect(Stream.tap(steps, evaluate))))
    expect(endings(steps)).toEqual(["finished,finished", "finished,finished", "finished,finished"])
    expect((yield* counts).open).toBe(0)
  }).pipe(Effect.provide(world({ slots: 2 })))
)

describe("LocalGroups", () => {
  const Local = LocalGroups.layer.pipe(Layer.provide(ChatAgent.layer), Layer.provideMerge(world({ slots: 2 })))
  const plansFor = (index: number) =>
    Effect.map(Grpo.validate({}), (settings): Array<GroupPlan> => [
      { step: 1, group: 0, task: { index, spec: new Map() }, size: 2, settings }
    ])

  it.effect.each([
    [0, 2],
    [1, 4]
  ])("after a hint at task 0, plays task %i with %i sessions in all", ([index, total]) =>
    Effect.gen(function* () {
      const groups = yield* Groups
      yield* groups.prefetch!(yield* plansFor(0))
      const [{ trajectories }] = yield* groups.play(yield* plansFor(index))
      expect(trajectories.map(({ messages }) => messages[0].content)).toEqual([`Task ${index}.`, `Task ${index}.`])
      expect(yield* counts).toEqual({ open: 0, peak: 2, total })
    }).pipe(Effect.provide(Local))
  )

  it.effect("a second hint replaces the first", () =>
    Effect.gen(function* () {
      const groups = yield* Groups
      yield* Effect.scoped(Effect.forEach([yield* plansFor(0), yield* plansFor(1)], groups.prefetch!))
      expect(yield* counts).toEqual({ open: 0, peak: 2, total: 4 })
    }).pipe(Effect.provide(Local))
  )
})

describe("a failure in an early session", () => {
  const from = (first: number, last: number) => ({
    setup: (_, session) => (session >= first && session <= last ? Effect.fail(outage) : Effect.void)
  })

  it.effect.each([
    ["is the episode's outcome when nothing waited", world(from(2, 2), { learner: {} }), "failed,finished", 4],
    ["is tried afresh after a wait", world(from(2, 3)), "finished,finished", 6]
  ] as const)("%s", ([, services, second, total]) =>
    Effect.gen(function* () {
      expect(endings(yield* finish(train({ maxSteps: 2 })))).toEqual(["finished,finished", second])
      expect(yield* counts).toMatchObject({ open: 0, total })
    }).pipe(Effect.provide(services))
  )

  it.effect.each([
    [1, 6],
    [2, 8]
  ])("is tried afresh only once, and an outage stop after %i tries leaves no session", ([maxFailedSteps, total]) =>
    Effect.gen(function* () {
      expect(yield* finish(Effect.flip(train({ maxSteps: 9, maxFailedSteps })))).toMatchObject({ reason: "Outage" })
      expect(yield* counts).toMatchObject({ open: 0, total })
    }).pipe(Effect.provide(world(from(2, 99))))
  )

  it.effect("is tried afresh when the wait used up the opening's deadline, even after the takeover", () =>
    Effect.gen(function* () {
      const environment = yield* Environment
      const open = (task) =>
        Effect.timeoutOrElse(environment.open(task), { duration: "65 seconds", orElse: () => Effect.fail(outage) })
      const steps = yield* finish(Effect.provideService(train({ maxSteps: 2 }), Environment, { ...environment, open }))
      expect(endings(steps)).toEqual(["finished,finished", "finished,finished"])
      expect((yield* counts).open).toBe(0)
    }).pipe(
      Effect.provide(
        world({ slots: 1, tools: { answer: () => Effect.delay(Effect.succeed({ finished: true }), "10 seconds") } })
      )
    )
  )

  const unscorable = new EnvironmentError({ reason: "NotScorable", message: "No grade.", remedy: "Check it." })

  it.effect.each([
    ["starts over if no call had succeeded", "unknown", outage, 6],
    ["stands once a call has succeeded", "look", outage, 4],
    ["stands if it is the grader's", "unknown", unscorable, 4]
  ] as const)("%s", ([, firstTool, error, total]) => {
    const answer = () =>
      Effect.flatMap(Clock.currentTimeMillis, (now) =>
        now === 0 ? Effect.succeed({ finished: true }) : Effect.fail(error)
      )
    const policy = { turns: ({ turn }) => MockChat.call(turn === 0 ? firstTool : "answer") }
    return Effect.gen(function* () {
      const { message } = yield* finish(Effect.flip(train({ maxSteps: 2, maxFailedSteps: 1 })))
      expect(message).toMatch(new RegExp(`step 2 failed.*${error.message}`))
      expect(yield* counts).toEqual({ open: 0, peak: 2, total })
    }).pipe(Effect.provide(world({ tools: { look: () => ({}), answer } }, { policy })))
  })
})
