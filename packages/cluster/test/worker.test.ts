import { expect, it } from "@effect/vitest"
import { Clock, Effect, Fiber, Latch, Layer, Logger } from "effect"
import { Groups } from "effect-grpo"
import { MockGroups, MockLearner } from "effect-grpo/testing"
import { TestClock } from "effect/testing"
import { makeDriverLease } from "../src/worker/DriverLease.ts"
import { makeWork } from "../src/worker/work.ts"

const mocks = Layer.provideMerge(MockGroups.layer(), MockLearner.layer())
const quiet = Effect.provide(Logger.layer([]))

it.effect("refuses work for another adapter, also one that changes meanwhile", () =>
  Effect.gen(function* () {
    const gate = Latch.makeUnsafe()
    const gated = Groups.useSync((mock) => ({ ...mock, play: (plans) => Effect.andThen(gate.await, mock.play(plans)) }))
    const work = yield* makeWork({
      groupsAtOnce: 1,
      layer: () => Layer.provideMerge(Layer.effect(Groups, gated), mocks)
    })
    yield* work.SetUp({ model: "mock" })
    const plan = { step: 1, group: 0, size: 2, task: { index: 0, spec: new Map() }, settings: { temperature: 1 } }
    yield* work.Load({ version: 1, files: { "adapter.json": new TextEncoder().encode("{}") } })
    expect((yield* Effect.flip(work.Play({ version: 0, plan }))).message).toBe(
      "It holds version 1 of the adapter, and not 0."
    )
    const playing = yield* Effect.forkChild(work.Play({ version: 1, plan }), { startImmediately: true })
    yield* work.Load({ version: 2, files: { "adapter.json": null } })
    yield* gate.open
    expect((yield* Effect.flip(Fiber.join(playing)))._tag).toBe("Unfit")
    expect((yield* work.Play({ version: 2, plan })).trajectories).toHaveLength(2)
  }).pipe(quiet)
)

it.effect("serves one driver for a lease, and forgets an earlier epoch", () =>
  Effect.gen(function* () {
    const { jobsOf, claim, renew } = yield* makeDriverLease({ groupsAtOnce: 1, layer: () => mocks })
    const knows = (driver: string, epoch: number) => Effect.isSuccess(jobsOf({ driver, epoch }))
    expect([yield* claim({ driver: "a", epoch: 1 }, 30_000), yield* claim({ driver: "b", epoch: 1 }, 30_000)]).toEqual([
      true,
      false
    ])
    yield* claim({ driver: "a", epoch: 2 }, 30_000)
    yield* claim({ driver: "a", epoch: 1 }, 30_000)
    expect([yield* knows("a", 1), yield* knows("a", 2), yield* knows("b", 1)]).toEqual([false, true, false])
    yield* TestClock.adjust("20 seconds")
    expect(yield* claim({ driver: "b", epoch: 1 }, 1000)).toBe(false)
    expect(yield* Effect.isSuccess(renew({ driver: "a", epoch: 3 }))).toBe(false)
    yield* renew({ driver: "a", epoch: 2 })
    yield* TestClock.adjust("20 seconds")
    expect(yield* knows("a", 2)).toBe(true)
    yield* TestClock.adjust("12 seconds")
    expect([yield* knows("a", 2), yield* claim({ driver: "b", epoch: 1 }, 30_000)]).toEqual([false, true])
  }).pipe(quiet)
)

it.effect.each([3500, 17_000])("does not take its own stall of %i ms for the driver's silence", (stall) =>
  Effect.gen(function* () {
    const clock = yield* Clock.Clock
    let timersRun = Effect.void
    const stalling = Object.create(clock)
    stalling.sleep = (time) => Effect.andThen(clock.sleep(time), () => timersRun)
    const { claim, jobsOf } = yield* makeDriverLease({ groupsAtOnce: 1, layer: () => mocks }).pipe(
      Effect.provideService(Clock.Clock, stalling)
    )
    const ticket = { driver: "a", epoch: 1 }
    yield* claim(ticket, 4000)
    yield* TestClock.adjust(900)
    const gate = Latch.makeUnsafe()
    timersRun = gate.await
    yield* TestClock.adjust(stall)
    yield* gate.open
    yield* TestClock.adjust(2000)
    expect(yield* Effect.isSuccess(jobsOf(ticket))).toBe(true)
    yield* TestClock.adjust(2000)
    expect(yield* Effect.isSuccess(jobsOf(ticket))).toBe(false)
  }).pipe(quiet)
)
