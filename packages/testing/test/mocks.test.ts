import { expect, it } from "@effect/vitest"
import { Effect, Fiber, Layer, Logger, Option, Stream } from "effect"
import * as Core from "effect-grpo"
import { McpServers } from "effect-grpo/mcp"
import { Binding, Discovery, Endpoint, OpenReward, OrsClient } from "effect-grpo/ors"
import * as Testing from "effect-grpo/testing"
import { Grpo } from "effect-grpo/train"
import { TestClock } from "effect/testing"

const { Calls, MockChat, MockContainer, MockLearner, MockOrsClient, MockPipeline } = Testing
const mocks = { ...Testing }
const words = { message: "Injected.", remedy: "None." }
const error = new Core.InputError(words)
const task = { index: 0, spec: new Map() }
const call = { name: "echo", arguments: new Map() }
const next = (service, use) => service.use((own) => Effect.scoped(use(own)))

/** For each mock: a member, how to reach it, and the name that it is recorded under. */
const members = {
  MockAgent: ["Agent.next", next(Core.Agent, ({ open }) => Effect.flatMap(open({}), (own) => own.next([])))],
  MockBinding: ["Binding.call", next(Binding, ({ bind }) => bind({}, { tools: [] }).call(call))],
  MockChat: ["Chat.prompt", next(Core.Chat, ({ prompt }) => prompt([], []))],
  MockContainer: ["Container.lease", next(Endpoint, ({ lease }) => lease())],
  MockDiscovery: ["Discovery.tasks", next(Discovery, ({ tasks }) => tasks)],
  MockEndpoint: ["Endpoint.lease", next(Endpoint, ({ lease }) => lease())],
  MockEnvironment: [
    "Environment.call",
    next(Core.Environment, ({ open }) => Effect.flatMap(open(task), (own) => own.call(call)))
  ],
  MockGroups: ["Groups.play", next(Core.Groups, ({ play }) => play([]))],
  MockLearner: ["Learner.fingerprint", next(Core.Learner, ({ replication }) => replication.fingerprint)],
  MockMcpServers: ["McpServers.call", next(McpServers, ({ open }) => Effect.flatMap(open, (own) => own.call(call)))],
  MockModelFiles: [
    "ModelFiles.read",
    next(Core.ModelFiles, ({ open }) => Effect.flatMap(open("a"), (file) => Option.getOrThrow(file).read(0, 1)))
  ],
  MockOrsClient: ["OrsClient.request", next(OrsClient, ({ environments }) => environments)],
  MockPolicy: ["Policy.append", next(Core.Policy, ({ open }) => Effect.flatMap(open({}), ({ append }) => append([1])))],
  MockReward: ["Reward.score", next(Core.Reward, ({ score }) => score({ task, calls: [], outcome: 1 }))],
  MockRunStore: ["RunStore.saveAdapter", next(Core.RunStore, ({ saveAdapter }) => saveAdapter(new Map()))],
  MockTrainer: ["Trainer.run", next(Core.Trainer, ({ run }) => run)]
}

const layerOf = (mock: string, script) =>
  Layer.provide(
    mock === "MockModelFiles" ? mocks[mock].layer({ a: "a" }, script) : mocks[mock].layer(script),
    MockLearner.layer()
  )

it("covers every mock that has something to call", () => {
  expect(
    Object.keys(Testing)
      .filter((name) => !(name in members))
      .sort()
  ).toEqual(["Calls", "MockGpu", "MockPipeline"])
})

for (const [mock, [name, use]] of Object.entries(members)) {
  it.effect(`${mock} records ${name}, and can delay it and fail it`, () => {
    const faults = [undefined, Effect.sleep("1 day"), error, Effect.fail(error)]
    return Effect.gen(function* () {
      yield* use
      const delayed = yield* Effect.forkChild(use)
      yield* TestClock.adjust("23 hours")
      expect(delayed.pollUnsafe()).toBeUndefined()
      yield* Effect.andThen(TestClock.adjust("1 hour"), Fiber.join(delayed))
      expect([yield* Effect.flip(use), yield* Effect.flip(use)]).toEqual([error, error])
      expect(yield* Calls.to(name)).toHaveLength(4)
    }).pipe(Effect.provide(layerOf(mock, { before: { [name.split(".")[1]]: () => faults.shift() } })))
  })
}

it.effect("every mock can fail to build, with any error of the library's", () =>
  Effect.gen(function* () {
    const reasons = (Class) => Class.fields.reason?.literals ?? [undefined]
    const errors = Object.values(Core)
      .filter((Class) => Class.prototype instanceof Error && Class.fields)
      .flatMap((Class) => reasons(Class).map((reason) => new Class({ ...words, reason, tokens: 2, limit: 1 })))
    expect(new Set(errors.map(({ _tag }) => _tag)).size).toBe(14)
    for (const mock of [...Object.keys(members), "MockGpu"]) {
      for (const buildError of errors)
        expect(yield* Effect.flip(Layer.build(layerOf(mock, { buildError })))).toBe(buildError)
    }
  })
)

const inContainer = (container) =>
  Effect.provide(
    Core.Trainer.use(({ steps }) => Stream.runCollect(steps)),
    Grpo.layer({ maxSteps: 1, numGenerations: 2 }).pipe(
      Layer.provide(OpenReward.layerEnvironment({ setupAttempts: 1 })),
      Layer.provide([Discovery.layer({ indices: [0] }), Binding.layer()]),
      Layer.provide(MockOrsClient.layer()),
      Layer.provide(MockContainer.layer(container)),
      Layer.provide(MockPipeline.layer({ policy: { turns: [MockChat.call("echo", { text: "red" })] } }))
    )
  )
const recording = Effect.provide([Calls.layer, Logger.layer([])])
const lifecycle = Calls.useSync((calls) => calls.map(({ name }) => name).filter((name) => name.startsWith("Container")))

it.effect("a pipeline in a mock container starts it, leases each session and removes it", () =>
  Effect.gen(function* () {
    const running = yield* Effect.forkChild(inContainer({ startTime: "3 minutes", sessionsPerContainer: 1 }))
    yield* TestClock.adjust("3 minutes")
    expect((yield* Fiber.join(running))[0].metrics.outcome).toBe(1)
    expect(yield* lifecycle).toEqual(["Container.start", "Container.lease", "Container.lease", "Container.remove"])
  }).pipe(recording)
)

it.effect("a container that does not come up is still removed", () =>
  Effect.gen(function* () {
    const unhealthy = new Core.ContainerError({ reason: "Unhealthy", ...words })
    expect(yield* Effect.flip(inContainer({ before: { start: () => unhealthy } }))).toBe(unhealthy)
    expect(yield* lifecycle).toEqual(["Container.start", "Container.remove"])
  }).pipe(recording)
)
