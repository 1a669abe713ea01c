import { expect, it } from "@effect/vitest"
import { Effect, Fiber } from "effect"
import { seeded } from "../../../test/support/random.ts"
import { Pool } from "../src/Pool.ts"

const task = (index: number) => ({ envName: "env", split: "train", index })

it.live("fills each container up to its limits and never past them, and serves every session", () =>
  Effect.gen(function* () {
    const pool = new Pool({ replicas: 2, sessionsPerContainer: 3, sessionsPerTask: 1 })
    for (const url of ["a", "b"]) pool.add(url)
    const random = seeded(1)
    const open = new Map<string, number>()
    const peaks = new Map<string, number>()
    const change = (keys: Array<string>, by: number) => {
      for (const key of keys)
        peaks.set(key, Math.max(peaks.get(key) ?? 0, open.set(key, (open.get(key) ?? 0) + by).get(key)!))
    }
    const session = Effect.fnUntraced(function* (index: number) {
      const { url } = yield* pool.lease(task(index))
      change([url, `${url}${index}`], 1)
      yield* Effect.sleep(random.int(1, 4))
      change([url, `${url}${index}`], -1)
    }, Effect.scoped)
    yield* Effect.forEach(
      Array.from({ length: 200 }, () => random.int(0, 4)),
      session,
      { concurrency: "unbounded" }
    )
    for (const [key, peak] of peaks) expect(peak).toBe(key.length === 1 ? 3 : 1)
    expect(peaks.size).toBe(12)
  })
)

it.live("a waiting session can be interrupted, gets a restarted container, and fails when none is left", () =>
  Effect.gen(function* () {
    const pool = new Pool({ replicas: 1, sessionsPerContainer: 1, sessionsPerTask: 1 })
    const withdraw = pool.add("old")
    const held = yield* pool.lease(task(0))
    expect((yield* pool.lease()).url).toBe("old")
    const [dropped, served, refused] = yield* Effect.forEach([1, 2, 3], (index) =>
      Effect.forkChild(pool.lease(task(index)), { startImmediately: true })
    )
    yield* Fiber.interrupt(dropped)
    withdraw()
    const withdrawAgain = pool.add("new")
    expect([held.isGone(), (yield* Fiber.join(served)).url]).toEqual([true, "new"])
    withdrawAgain()
    pool.retire("It exited.")
    expect((yield* Effect.flip(Fiber.join(refused))).message).toBe("No container is left. It exited.")
  })
)
