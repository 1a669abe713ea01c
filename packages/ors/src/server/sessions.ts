/** The server's open sessions. Each owns a scope that holds its set-up, its resources and its running calls. */
import type { Definition, EnvironmentError, Episode, ToolCall, ToolResult } from "@effect-grpo/core"
import { Cause, Data, Effect, Exit, Fiber, Scope } from "effect"
import { randomUUID } from "node:crypto"

/** A request that is answered with an error status. */
export class Rejection extends Data.TaggedError("Rejection")<{ readonly status: number; readonly detail: string }> {}

export interface ReadySession {
  readonly episode: Episode
  /** Starts a call that outlives its request, so that a client can come back for the result. Gives the call's id. */
  readonly start: (call: ToolCall) => Effect.Effect<string>
  /** Calls by id, while they run and for a minute after. */
  readonly calls: ReadonlyMap<string, Fiber.Fiber<ToolResult, EnvironmentError>>
}

export interface Sessions {
  /** Returns at once, while the set-up goes on. */
  readonly create: (id: string, task: object) => Effect.Effect<void, Rejection>
  readonly check: (id: string) => Effect.Effect<void, Rejection>
  /** Waits for the set-up. */
  readonly ready: (id: string) => Effect.Effect<ReadySession, Rejection>
  /** Stops the session's work and tears it down. An unknown id is not an error. */
  readonly remove: (id: string) => Effect.Effect<void>
}

interface Entry {
  readonly scope: Scope.Closeable
  readonly setup: Fiber.Fiber<ReadySession, EnvironmentError>
}

const resultRetention = "60 seconds"

const makeReady = (episode: Episode, scope: Scope.Scope): ReadySession => {
  const calls = new Map<string, Fiber.Fiber<ToolResult, EnvironmentError>>()
  const start = Effect.fnUntraced(function* (call: ToolCall): Effect.fn.Return<string> {
    const id = randomUUID()
    const running = yield* Effect.forkIn(episode.call(call), scope)
    calls.set(id, running)
    const forget = Effect.sync(() => calls.delete(id)).pipe(Effect.delay(resultRetention))
    yield* Effect.forkIn(Effect.andThen(Fiber.await(running), forget), scope)
    return id
  })
  return { episode, start, calls }
}

export const makeSessions = Effect.fnUntraced(function* (
  definition: Definition.Definition
): Effect.fn.Return<Sessions, never, Scope.Scope> {
  const all = yield* Scope.fork(yield* Effect.scope, "parallel")
  const entries = new Map<string, Entry>()

  const find = (id: string): Effect.Effect<Entry, Rejection> =>
    Effect.suspend(() => {
      const entry = entries.get(id)
      return entry ? Effect.succeed(entry) : Effect.fail(new Rejection({ status: 404, detail: "Session not found" }))
    })

  const create = Effect.fnUntraced(function* (id: string, task: object): Effect.fn.Return<void, Rejection> {
    if (entries.has(id)) return yield* new Rejection({ status: 400, detail: "Session already exists" })
    const scope = yield* Scope.fork(all)
    // Added first and so released last, after the set-up and the calls that use them have stopped.
    const resources = yield* Scope.make()
    yield* Scope.addFinalizerExit(scope, (exit) =>
      Effect.catchCause(Scope.close(resources, exit), (cause) => Effect.logWarning("A teardown failed.", cause))
    )
    const setup = yield* definition.start(task).pipe(
      Scope.provide(resources),
      Effect.map((episode) => makeReady(episode, scope)),
      Effect.forkIn(scope)
    )
    entries.set(id, { scope, setup })
  }, Effect.uninterruptible)

  const ready = Effect.fnUntraced(function* (id: string): Effect.fn.Return<ReadySession, Rejection> {
    const exit = yield* Fiber.await((yield* find(id)).setup)
    if (Exit.isSuccess(exit)) return exit.value
    if (Cause.hasInterrupts(exit.cause)) return yield* new Rejection({ status: 410, detail: "Session deleted" })
    return yield* Effect.mapError(exit, (error) => new Rejection({ status: 500, detail: error.message }))
  })

  const remove = Effect.fnUntraced(function* (id: string): Effect.fn.Return<void> {
    const entry = entries.get(id)
    entries.delete(id)
    if (entry !== undefined) yield* Scope.close(entry.scope, Exit.void)
  }, Effect.uninterruptible)

  return { create, check: (id) => Effect.asVoid(find(id)), ready, remove }
})
