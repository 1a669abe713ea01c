import { EnvironmentError } from "@effect-grpo/core"
import type { Lease } from "@effect-grpo/core/internal"
import { Clock, Effect, Exit, Option, Schema, type Scope } from "effect"

const restMilliseconds = 60_000

const isOutage = (exit: Exit.Exit<unknown, unknown>): boolean =>
  Option.exists(
    Exit.findErrorOption(exit),
    (error) => Schema.is(EnvironmentError)(error) && error.reason === "Unreachable"
  )

/**
 * Leases the servers in turn. One whose lease ended in an outage is passed over for a while, unless all are. Going by
 * load instead would send everything to a dead server, whose leases end soonest.
 */
export const rotation = (leases: ReadonlyArray<Lease>): Effect.Effect<Lease, never, Scope.Scope> => {
  const queue = leases.map((lease) => ({ lease, restsUntil: 0 }))
  return Effect.gen(function* () {
    const now = yield* Clock.currentTimeMillis
    const ready = queue.findIndex(({ restsUntil }) => restsUntil <= now)
    const server = queue.splice(Math.max(0, ready), 1)[0]!
    queue.push(server)
    const rest = Effect.map(Clock.currentTimeMillis, (then) => (server.restsUntil = then + restMilliseconds))
    yield* Effect.addFinalizer((exit) => (isOutage(exit) ? rest : Effect.void))
    return server.lease
  })
}
