/** Keeps one replica in the pool: notices when its container ends, and starts another, a bounded number of times. */
import type { ContainerError } from "@effect-grpo/core"
import { Effect, Result } from "effect"
import type { Inspected } from "./engine/Engine.ts"
import { exited, healthStatus, isHealthy } from "./health.ts"
import { launch, type Plan, type Running } from "./launch.ts"
import type { Pool } from "./Pool.ts"

/** Now and then the engine is asked anyway, since another server could have taken a dead one's port. */
const checksPerInspection = 30

/** Only the engine's word counts: a server that a blocking tool has stalled is not healthy either, and recovers. */
const awaitEnd = Effect.fnUntraced(function* (
  plan: Plan,
  { id, url }: Running
): Effect.fn.Return<Inspected | undefined> {
  for (let checks = 1; ; checks++) {
    yield* Effect.sleep("1 second")
    if (isHealthy(yield* healthStatus(plan, url)) && checks % checksPerInspection !== 0) continue
    const container = yield* Effect.result(plan.engine.container(id))
    if (Result.isSuccess(container) && !container.success?.State.Running) return container.success
  }
})

const warn = ({ logs = [], message }: ContainerError, next: string): Effect.Effect<void> =>
  Effect.logWarning([`${message} ${next}`, ...logs.slice(-20).map((line) => `  ${line}`)].join("\n"))

export const supervise = Effect.fnUntraced(function* (
  plan: Plan,
  pool: Pool,
  name: string,
  first: Running
): Effect.fn.Return<void> {
  const { maxRestarts } = plan.settings
  const serve = Effect.fnUntraced(function* (running: Running): Effect.fn.Return<ContainerError> {
    const withdraw = pool.add(running.url)
    const container = yield* awaitEnd(plan, running)
    withdraw()
    return yield* exited(plan.engine, running.id, container)
  })

  let failure = yield* serve(first)
  for (let restarts = 1; restarts <= maxRestarts; restarts++) {
    yield* warn(failure, `Restarting it (${restarts} of ${maxRestarts}).`)
    failure = yield* Effect.catch(Effect.flatMap(launch(plan, name), serve), (error) =>
      Effect.delay(Effect.succeed(error), "1 second")
    )
  }
  yield* warn(failure, "It is not restarted again.")
  pool.retire(failure.message)
})
