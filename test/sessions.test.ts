/** Sessions on a real server, seen from that server. */
import { expect, it } from "@effect/vitest"
import { Effect, Fiber, Layer, Logger, Semaphore } from "effect"
import { Definition, Environment, Reward } from "effect-grpo"
import { Dawn, Diagnostics } from "effect-grpo/compute"
import { OrsServer } from "effect-grpo/ors"
import { MockChat, MockLearner, MockPolicy, MockRunStore } from "effect-grpo/testing"
import { Grpo } from "effect-grpo/train"
import { openReward, scripted, until } from "../packages/ors/test/support.ts"
import { collect } from "../packages/train/test/support.ts"

/** A server with room for two sessions. Others wait in their set-up. */
const twoSlots = Effect.gen(function* () {
  const slots = Semaphore.makeUnsafe(2)
  const counts = { open: 0, hanging: 0 }
  const definition = Definition.make({
    name: "slots",
    splits: { train: [{}] },
    setup: () =>
      Effect.acquireRelease(
        Effect.sync(() => counts.open++),
        () => Effect.sync(() => counts.open--)
      ).pipe(Effect.andThen(Effect.acquireRelease(slots.take(1), () => slots.release(1), { interruptible: true }))),
    prompt: () => "Go.",
    tools: (tool) => [
      tool({ name: "more", description: "", handler: () => "More." }),
      tool({ name: "finish", description: "", handler: () => ({ text: "", reward: 1, finished: true }) }),
      tool({ name: "ungraded", description: "", handler: () => "No grade." }),
      tool({
        name: "hang",
        description: "",
        handler: () =>
          Effect.andThen(
            Effect.sync(() => counts.hanging++),
            Effect.never
          )
      })
    ]
  })
  return { counts, url: (yield* OrsServer.serve(definition)).url }
})

/** Two steps of ten episodes. The first finishes, and in the second the model says `second`. */
const train = (url: string, second: string, reward = Reward.layerOutcome) =>
  collect.pipe(
    Effect.provide(
      Grpo.layer({ maxSteps: 2, numGenerations: 10, maxToolCallingIterations: 2, maxCompletionLength: 200 })
    ),
    Effect.provide([
      openReward(url, { notScorable: ({ text }) => text === "No grade." && text }),
      MockPolicy.layer({ turns: ({ key }) => (key.step === 1 ? MockChat.call("finish") : second) }),
      MockChat.layer(),
      MockLearner.layer(),
      reward,
      Logger.layer([])
    ])
  )

const storedEndings = MockRunStore.Contents.useSync(({ steps }) =>
  steps.map(({ trajectories }) => trajectories.map(({ ending }) => ending))
)
const tenTimes = (ending: string) => Array.from({ length: 10 }, () => ending)

it.live.each([
  ["finished", MockChat.call("finish")],
  ["replied", "Done."],
  ["turn_limit", MockChat.call("more")],
  ["token_limit", "x".repeat(300)]
])("no session is left by the ending %s", ([ending, says]) =>
  Effect.gen(function* () {
    const { counts, url } = yield* twoSlots
    yield* train(url, says)
    expect([counts.open, yield* storedEndings]).toEqual([0, [tenTimes("finished"), tenTimes(ending)]])
  }).pipe(Effect.provide(MockRunStore.layer()))
)

it.live("no session is left by episodes that fail, in any try of their step", () =>
  Effect.gen(function* () {
    const { counts, url } = yield* twoSlots
    expect(yield* Effect.flip(train(url, MockChat.call("ungraded")))).toMatchObject({ reason: "Outage" })
    expect([counts.open, yield* storedEndings]).toEqual([0, [tenTimes("finished")]])
  }).pipe(Effect.provide(MockRunStore.layer()))
)

it.live("no session is left by a reward function that throws", () =>
  Effect.gen(function* () {
    const { counts, url } = yield* twoSlots
    const reward = Reward.layer(({ calls }) => calls[0].reward!)
    expect(yield* Effect.flip(train(url, "No call.", reward))).toMatchObject({ _tag: "RewardError" })
    expect([counts.open, yield* storedEndings]).toEqual([0, [tenTimes("finished")]])
  }).pipe(Effect.provide(MockRunStore.layer()))
)

it.live("no session is left by an interruption, in a call or in a set-up", () =>
  Effect.gen(function* () {
    const { counts, url } = yield* twoSlots
    const training = yield* Effect.forkChild(train(url, MockChat.call("hang")))
    yield* until(() => counts.hanging === 2 && counts.open === 10)
    yield* Fiber.interrupt(training)
    expect([counts.open, yield* storedEndings]).toEqual([0, [tenTimes("finished")]])
  }).pipe(Effect.provide(MockRunStore.layer()))
)

it.live("a session is pinged while the device is busy", () =>
  Effect.gen(function* () {
    const server = yield* scripted({})
    const pings = () => server.paths().filter((path) => path === "/ping").length
    yield* Effect.gen(function* () {
      yield* (yield* Environment).open({ index: 0, spec: new Map() })
      const before = pings()
      // One batch of work, which lasts at least a fifth of a second on any device.
      yield* Diagnostics.matmulRate
      expect(pings() - before).toBeGreaterThanOrEqual(2)
    }).pipe(
      Effect.scoped,
      Effect.provide([openReward(server.url, { pingInterval: 10 }), Layer.provide(Dawn.layer, Logger.layer([]))])
    )
  })
)
