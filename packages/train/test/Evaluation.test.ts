import { assert, it } from "@effect/vitest"
import { Effect, Fiber, Layer } from "effect"
import { TestClock } from "effect/testing"
import { MockAgent, MockEnvironment, MockLearner, MockPolicy, MockRunStore } from "effect-grpo/testing"
import { ChatAgent, Evaluation } from "effect-grpo/train"
import { mocks, outage, train, type World } from "./support.ts"

const withAgent = (world?: World) => Layer.provideMerge(ChatAgent.layer, mocks(world))

it.effect("before and after training it draws the same keys, which no step draws", () =>
  Effect.gen(function* () {
    const { samples } = yield* MockPolicy.History
    const takeKeys = () => samples.splice(0).map((sample) => JSON.stringify(sample.key))
    const { summary } = yield* Evaluation.run({ name: "before", numGenerations: 2, seed: 7 })
    const before = takeKeys()
    assert.isEmpty((yield* MockLearner.History).updates)
    yield* train({ seed: 7, maxSteps: 3, tasksPerStep: 2 })
    const training = takeKeys()
    yield* Evaluation.run({ name: "after", numGenerations: 2, seed: 7 })

    assert.sameMembers(takeKeys(), before)
    assert.strictEqual(new Set([...before, ...training]).size, 8 + 12)
    assert.deepInclude(summary, { outcome: 0.5, episodes: 8, tasks: 4 })
    assert.deepStrictEqual(Object.fromEntries((yield* MockRunStore.Contents).evaluations), {
      before: summary,
      after: summary
    })
  }).pipe(Effect.provide(withAgent()))
)

it.effect("keeps at most 64 episodes open, and returns them in task order", () =>
  Effect.gen(function* () {
    const fiber = yield* Effect.forkChild(Evaluation.run({ name: "test", numGenerations: 1 }))
    yield* TestClock.adjust("1 minute")
    const { trajectories } = yield* Fiber.join(fiber)
    assert.isTrue(trajectories.every(({ task }, at) => task.index === at))
    assert.deepStrictEqual((yield* MockEnvironment.Sessions).counts, { open: 0, peak: 64, total: 100 })
  }).pipe(Effect.provide(withAgent({ environment: { tasks: 100, setup: (task) => Effect.sleep(200 - task.index) } })))
)

it.effect("an agent without tokens is evaluated, and failed episodes stay out of the mean", () =>
  Effect.gen(function* () {
    const { summary, trajectories } = yield* Evaluation.run({ name: "hosted", numGenerations: 1 })
    assert.deepInclude(summary, { outcome: 1, episodes: 3 })
    assert.deepStrictEqual(summary.endings, { finished: 3, replied: 0, turn_limit: 0, token_limit: 0, failed: 1 })
    assert.isEmpty(trajectories[1].tokens)
  }).pipe(
    Effect.provide([
      MockAgent.layer(),
      mocks({ environment: { setup: (task) => (task.index === 0 ? Effect.fail(outage) : Effect.void) } })
    ])
  )
)

it.effect("fails, and records nothing, when every episode failed", () =>
  Effect.gen(function* () {
    assert.strictEqual(yield* Effect.flip(Evaluation.run({ name: "before", numGenerations: 1 })), outage)
    assert.isEmpty((yield* MockRunStore.Contents).evaluations)
  }).pipe(Effect.provide(withAgent({ environment: { setup: () => Effect.fail(outage) } })))
)
