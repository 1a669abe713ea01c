/** The programs that `Dawn.test.ts` runs, each in a process of its own. Each prints JSON, and none calls `exit`. */
import { Effect, Logger } from "effect"
import { Dawn } from "../src/index.ts"
import { add, currentDevice } from "../src/internal.ts"

const addition = Effect.flatMap(currentDevice, (device) =>
  device.run(async (arena) => {
    const total = add(arena, arena.upload(Float32Array.of(1, 2)), arena.upload(Float32Array.of(3, 4)))
    return [...(await device.read(total))]
  })
)

/** Finalizers run on a later turn of the event loop. */
const collect = Effect.andThen(
  Effect.sync(() => globalThis.gc!()),
  Effect.sleep("20 millis")
)

const programs = {
  collect: Effect.andThen(collect, addition).pipe(Effect.provide(Dawn.layer), Effect.tap(collect)),

  idle: Effect.gen(function* () {
    yield* addition
    let pings = 0
    const keepalive = setInterval(() => pings++, 250)
    const before = process.cpuUsage()
    yield* Effect.sleep("3 seconds")
    const { system, user } = process.cpuUsage(before)
    clearInterval(keepalive)
    return { pings, cpuSeconds: (system + user) / 1e6 }
  }).pipe(Effect.provide(Dawn.layer)),

  absent: Effect.gen(function* () {
    // Metal and Direct3D ignore Vulkan's variables, so there Dawn's answer is replaced.
    if (process.platform !== "linux") {
      const { create } = yield* Effect.promise(() => import("webgpu"))
      Object.getPrototypeOf(create([])).requestAdapter = () => Promise.resolve(null)
    }
    const { _tag, message, reason, remedy } = yield* Effect.flip(Effect.provide(addition, Dawn.layer))
    return { _tag, message, reason, remedy }
  })
}

const program: Effect.Effect<unknown, unknown> = programs[process.argv[2] as keyof typeof programs]
console.log(JSON.stringify(await Effect.runPromise(Effect.provide(program, Logger.layer([])))))
