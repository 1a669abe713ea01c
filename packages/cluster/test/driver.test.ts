import { expect, it } from "@effect/vitest"
import { Effect, Exit, Fiber, Logger, Scope } from "effect"
import { TestClock } from "effect/testing"
import { seeded } from "../../../test/support/random.ts"
import { dispatch } from "../src/driver/dispatch.ts"
import { reasonToStop } from "../src/driver/waiting.ts"
import { Pool } from "../src/driver/Pool.ts"
import { floatsOf } from "../src/wire/jobs.ts"
import { sumInOrder } from "../../core/src/sumInOrder.ts"

it.effect("adds parts in their order whenever they come, and holds at most eight", () =>
  Effect.gen(function* () {
    const random = seeded(3)
    const values = Array.from({ length: 40 }, () => Math.fround((random.next() - 0.5) * 10 ** (8 * random.next())))
    const parts = values.map((value, at) => ({
      tokens: 1,
      loss: value,
      entropy: 0,
      kl: 0,
      clipped: [],
      logprobs: [[at]],
      values: at % 7 === 0 ? null : new Uint8Array(Float32Array.of(value).buffer)
    }))
    for (let round = 0; round < 10; round++) {
      const fetched = new Set()
      const summing = sumInOrder(parts, (part, room) =>
        Effect.map(Effect.delay(room, 1000 * random.next()), () => {
          const at = parts.indexOf(part)
          expect(parts.slice(0, Math.max(0, at - 7)).every((earlier) => fetched.has(earlier))).toBe(true)
          fetched.add(part)
          // At every alignment.
          return {
            ...part,
            values: part.values
              ? floatsOf(Uint8Array.of(...Array(round).fill(0), ...part.values).subarray(round))
              : undefined
          }
        })
      )
      const fiber = yield* Effect.forkChild(summing)
      yield* TestClock.adjust(1000)
      const sum = yield* Fiber.join(fiber)
      expect(sum.values[0]).toBe(values.filter((_, at) => at % 7 !== 0).reduce((a, b) => Math.fround(a + b)))
      expect(sum.logprobs.flat()).toEqual([...values.keys()])
    }
  })
)

it.effect("waits for a preferred worker only while it is in the pool", () =>
  Effect.gen(function* () {
    const [pool, a, b] = [new Pool(), { groupsAtOnce: 1 }, { groupsAtOnce: 2 }]
    const stay = yield* Scope.make()
    yield* Scope.provide(pool.add(a), stay)
    expect(yield* pool.take()).toBe(a)
    yield* pool.add(b)
    const waiting = yield* Effect.forkChild(pool.take(a), { startImmediately: true })
    expect(yield* pool.take()).toBe(b)
    expect(waiting.pollUnsafe()).toBeUndefined()
    yield* Scope.close(stay, Exit.void)
    expect(yield* Fiber.join(waiting)).toBe(b)
  })
)

it.live("refuses an answer for an old adapter, and asks another worker", () =>
  Effect.gen(function* () {
    const pool = new Pool()
    const reasons = []
    for (const version of [6, 7]) {
      const stay = yield* Scope.make()
      const link = {
        perform: () => Effect.succeed({ answer: Effect.succeed({ version }) }),
        giveUp: ({ detail }) => Effect.suspend(() => (reasons.push(detail), Scope.close(stay, Exit.void))),
        lost: Effect.never
      }
      yield* Scope.provide(pool.add({ address: `holds ${version}`, groupsAtOnce: 1, link }), stay)
    }
    const loss = {
      lossType: "dapo",
      epsilon: 0,
      epsilonHigh: 0,
      importanceSamplingLevel: "token",
      beta: 0,
      useBiasCorrectionKl: true
    }
    const job = { kind: "Gradient", name: "A group", request: { rows: [], temperature: 1, loss } }
    const { member } = yield* dispatch(pool, { version: 7, pushTo: () => Effect.void }, job)
    expect([member.address, reasons]).toEqual(["holds 7", ["It answered for version 6 of the adapter, and not 7."]])
  }).pipe(Effect.provide(Logger.layer([])))
)

it("stops waiting once every worker has been turned away for minutes, and says why", () => {
  const rejected = { address: "a", status: "turned away", rejection: { reason: "It has no such server.", since: 0 } }
  expect(reasonToStop([rejected], 200_000)).toMatchObject({
    reason: "WorkerFailed",
    message: expect.stringContaining("no such server")
  })
  const hopeful = [
    reasonToStop([], 200_000),
    reasonToStop([rejected], 60_000),
    reasonToStop([rejected, { address: "b", status: "setting up" }], 200_000)
  ]
  expect(hopeful).toEqual([undefined, undefined, undefined])
})
