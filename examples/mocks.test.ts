/** Tests of a whole pipeline with mock Layers. They need no network, engine or GPU, and no real time passes. */
import { assert, it } from "@effect/vitest"
import { Effect, Fiber, Layer, Stream } from "effect"
import { ComputeError, Definition, Trainer } from "effect-grpo"
import { Calls, MockChat, MockLearner, MockPipeline } from "effect-grpo/testing"
import { Grpo } from "effect-grpo/train"
import { TestClock } from "effect/testing"
import restock from "./environment.ts"

const train = Effect.provide(
  Trainer.use(({ steps }) => Stream.runCollect(steps)),
  Grpo.layer({ maxSteps: 2, numGenerations: 2 })
)

it.effect("an episode that counts before it orders is preferred to one that guesses", () => {
  const careful = [MockChat.call("count_bolts"), MockChat.call("order", { quantity: 7 })]
  const mocks = MockPipeline.layer({ policy: { turns: ({ key, turn }) => careful[key.episode + turn]! } })
  return Effect.gen(function* () {
    const [first] = yield* train
    assert.deepStrictEqual(
      first!.trajectories.map(({ outcome }) => outcome),
      [1, 0]
    )
    assert.isAbove(first!.trajectories[0]!.advantage, 0)
    assert.lengthOf((yield* MockLearner.History).updates, 2)
    // The real environment takes the place of the mock one.
  }).pipe(Effect.provide(Layer.provideMerge(Definition.layer(restock, { indices: [0] }), mocks)))
})

it.effect("tools that take an hour run side by side", () =>
  Effect.gen(function* () {
    const running = yield* Effect.forkChild(train)
    yield* TestClock.adjust("2 hours")
    assert.deepStrictEqual(
      (yield* Fiber.join(running)).map(({ metrics }) => metrics["time/play"]),
      [3600, 3600]
    )
  }).pipe(Effect.provide(MockPipeline.layer({ environment: { before: { call: () => Effect.sleep("1 hour") } } })))
)

it.effect("a lost device ends the run with its error, and no step is stored", () => {
  const lost = new ComputeError({ reason: "DeviceLost", message: "The device is lost.", remedy: "Resume the run." })
  return Effect.gen(function* () {
    assert.strictEqual(yield* Effect.flip(train), lost)
    assert.lengthOf(yield* Calls.to("Environment.call"), 2)
    assert.isEmpty(yield* Calls.to("RunStore.recordStep"))
  }).pipe(Effect.provide(MockPipeline.layer({ learner: { before: { apply: () => lost } } })))
})
