/** How a batch of work ends: by a fault, by interruption, or with the device. */
import { expect, it } from "@effect/vitest"
import { Cause, Effect, Exit, Fiber } from "effect"
import { setImmediate } from "node:timers/promises"
import { add, currentDevice } from "../src/internal.ts"
import { deviceLayer, download, onDevice, range, run, upload } from "./support.ts"

const doubled = (arena, value) => add(arena, upload(arena, [[value]]), upload(arena, [[value]]))
const step = (value) => run((arena) => download(arena, doubled(arena, value)))

const waits = {
  "a read": (arena) => download(arena, doubled(arena, 1)),
  "the queue": (arena) => arena.device.finish(),
  nothing: () => undefined
}

for (const [name, wait] of Object.entries(waits)) {
  it.live(`losing the device while waiting for ${name} fails that work, and all later work`, () =>
    Effect.gen(function* () {
      expect(yield* step(2)).toEqual([[4]])
      const doomed = run((arena) => {
        doubled(arena, 3)
        const pending = wait(arena)
        arena.device.gpu.destroy()
        return pending
      })
      const failures = yield* Effect.all([doomed, step(4)].map(Effect.flip), { concurrency: 2 })
      for (const failure of [...failures, yield* Effect.flip(step(5))]) {
        expect(failure).toMatchObject({ _tag: "ComputeError", reason: "DeviceLost" })
        expect(failure.remedy).toContain("last saved adapter")
      }
    }).pipe(Effect.provide(deviceLayer()))
  )
}

onDevice({ limits: { submissionWork: 1 } })((it) => {
  it.effect("a command that the device refuses is an error, never zeros", () =>
    Effect.gen(function* () {
      const refused = run((arena) => {
        const destroyed = arena.device.gpu.createBuffer({ size: 4, usage: arena.empty(1, 1).buffer.usage })
        destroyed.destroy()
        const tensor = { buffer: destroyed, offset: 0, rows: 1, cols: 1 }
        return download(arena, add(arena, tensor, tensor))
      })
      expect(yield* Effect.flip(refused)).toMatchObject({ _tag: "ComputeError", reason: "Internal" })
      expect(yield* step(1)).toEqual([[2]])
    })
  )

  it.effect("a bug in a batch is a defect, and frees the device", () =>
    Effect.gen(function* () {
      const bug = new TypeError("bug")
      const exit = yield* Effect.exit(run(() => Promise.reject(bug)))
      expect(Exit.hasDies(exit) && Cause.squash(exit.cause)).toBe(bug)
      expect(yield* step(1)).toEqual([[2]])
    })
  )

  it.effect("concurrent batches get their own results", () =>
    Effect.gen(function* () {
      const results = yield* Effect.forEach(range(8), step, { concurrency: "unbounded" })
      expect(results).toEqual(range(8).map((value) => [[2 * value]]))
    })
  )

  it.effect("a buffer is reused without disturbing the work that is recorded on it", () =>
    run(async (arena) => {
      // More dispatches than one submission holds.
      let total = upload(arena, [[0]])
      for (const value of range(300, 1)) {
        using scratch = arena.device.arena()
        total = add(arena, total, upload(scratch, [[value]]))
      }
      const one = upload(arena, [[1]])
      for (let count = 0; count < 300; count++) total = add(arena, total, one)
      // Sizes that the pool lacks, which make it free what it holds.
      for (const rows of [2 ** 22, 2 ** 23, 2 ** 24]) {
        using scratch = arena.device.arena()
        scratch.empty(rows, 1)
      }
      expect(await download(arena, total)).toEqual([[45_450]])
    })
  )

  it.effect("interruption stops a batch at its next pace, and waits for it", () =>
    Effect.gen(function* () {
      const device = yield* currentDevice
      const started = Promise.withResolvers()
      let stopped = false
      const endless = run(async () => {
        try {
          for (started.resolve(); ; await setImmediate()) {
            device.encoder.totalWork += 1
            await device.pace()
          }
        } finally {
          stopped = true
        }
      })
      const fiber = yield* Effect.forkChild(endless)
      yield* Effect.promise(() => started.promise)
      yield* Fiber.interrupt(fiber)
      expect(stopped).toBe(true)
      expect(yield* step(1)).toEqual([[2]])
    })
  )
})
