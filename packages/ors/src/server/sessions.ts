/** The server's open sessions. Each owns a scope that holds its set-up, its resources and its running calls. */
import type { Definition, EnvironmentError, Episode, ToolCall, ToolResult } from "@effect-grpo/core"
import { makeScrub, quote, type Scrub } from "@effect-grpo/core/internal"
import { Cause, Clock, Effect, Exit, Fiber, Predicate, Redacted, Scope, Semaphore } from "effect"
import { randomUUID } from "node:crypto"
import { scrubDeep } from "../client/credentials.ts"
import { Rejection } from "./request.ts"

export interface ReadySession {
  readonly episode: Episode
  /** Starts a call that outlives its request, so that a client can come back for the result. Gives the call's id. */
  readonly start: (call: ToolCall) => Effect.Effect<string>
  /** Calls by id, while they run and for a minute after. */
  readonly calls: ReadonlyMap<string, Fiber.Fiber<ToolResult, EnvironmentError>>
}

export interface Sessions {
  /** Returns at once, while the set-up goes on. */
  readonly create: (id: string, task: object, secrets: Definition.Secrets) => Effect.Effect<void, Rejection>
  /** Puts off the session's expiry, as every request for it does. */
  readonly renew: (id: string) => Effect.Effect<void, Rejection>
  /** Waits for the set-up. */
  readonly ready: (id: string) => Effect.Effect<ReadySession, Rejection>
  /** Stops the session's work and tears it down. An unknown id is not an error. */
  readonly remove: (id: string) => Effect.Effect<void>
}

interface Entry {
  readonly scope: Scope.Closeable
  readonly setup: Fiber.Fiber<ReadySession, EnvironmentError>
  readonly scrub: Scrub
  lastSeen: number
}

const resultRetention = "60 seconds"

export const replyTool = { name: "submit_reply", arg: "reply" }

const run = ({ call, submit, tools }: Episode, one: ToolCall): Effect.Effect<ToolResult, EnvironmentError> => {
  const reply = one.arguments.get(replyTool.arg)
  const isReply = one.name === replyTool.name && !tools.some(({ name }) => name === one.name)
  return submit && isReply && Predicate.isString(reply) ? submit(reply) : call(one)
}

const makeReady = (episode: Episode, scope: Scope.Scope, scrub: Scrub): ReadySession => {
  const calls = new Map<string, Fiber.Fiber<ToolResult, EnvironmentError>>()
  const start = Effect.fnUntraced(function* (call: ToolCall): Effect.fn.Return<string> {
    const id = randomUUID()
    const running = yield* Effect.forkIn(
      Effect.map(run(episode, call), (result) => scrubDeep(scrub, result)),
      scope
    )
    calls.set(id, running)
    const forget = Effect.sync(() => calls.delete(id)).pipe(Effect.delay(resultRetention))
    yield* Effect.forkIn(Effect.andThen(Fiber.await(running), forget), scope)
    return id
  })
  return { episode, start, calls }
}

/** A session that no request names for `idleMilliseconds` is removed, whatever it is doing. */
export const makeSessions = Effect.fnUntraced(function* (
  definition: Definition.Definition,
  idleMilliseconds: number
): Effect.fn.Return<Sessions, never, Scope.Scope> {
  const all = yield* Scope.fork(yield* Effect.scope, "parallel")
  const entries = new Map<string, Entry>()
  const oneAtATime = Semaphore.makeUnsafe(1)

  const find = (id: string): Effect.Effect<Entry, Rejection> =>
    Effect.flatMap(Clock.currentTimeMillis, (now) => {
      const entry = entries.get(id)
      if (entry === undefined) return Effect.fail(new Rejection({ status: 404, detail: "Session not found" }))
      entry.lastSeen = now
      return Effect.succeed(entry)
    })

  const create = Effect.fnUntraced(
    function* (id: string, task: object, secrets: Definition.Secrets): Effect.fn.Return<void, Rejection> {
      const lastSeen = yield* Clock.currentTimeMillis
      if (entries.has(id)) return yield* new Rejection({ status: 400, detail: "Session already exists" })
      const scrub = makeScrub(Object.values(secrets).map(Redacted.value))
      const scope = yield* Scope.fork(all)
      // Added first and so released last, after the set-up and the calls that use them have stopped.
      const resources = yield* Scope.make()
      yield* Scope.addFinalizerExit(scope, (exit) =>
        Effect.catchCause(Scope.close(resources, exit), (cause) =>
          Effect.logWarning(`A teardown failed: ${quote(scrub(String(Cause.squash(cause))))}`)
        )
      )
      const setup = yield* definition.start(task, secrets).pipe(
        Scope.provide(resources),
        Effect.map((episode) => makeReady(episode, scope, scrub)),
        Effect.forkIn(scope)
      )
      entries.set(id, { scope, setup, scrub, lastSeen })
    },
    oneAtATime.withPermits(1),
    Effect.uninterruptible
  )

  const ready = Effect.fnUntraced(function* (id: string): Effect.fn.Return<ReadySession, Rejection> {
    const { scrub, setup } = yield* find(id)
    const exit = yield* Fiber.await(setup)
    if (Exit.isSuccess(exit)) return exit.value
    if (Cause.hasInterrupts(exit.cause)) return yield* new Rejection({ status: 410, detail: "Session deleted" })
    return yield* Effect.mapError(exit, (error) => new Rejection({ status: 500, detail: scrub(error.message) }))
  })

  const remove = Effect.fnUntraced(function* (id: string): Effect.fn.Return<void> {
    const entry = entries.get(id)
    entries.delete(id)
    if (entry !== undefined) yield* Scope.close(entry.scope, Exit.void)
  }, Effect.uninterruptible)

  const expire = Effect.gen(function* () {
    const now = yield* Clock.currentTimeMillis
    // Forked, so that one slow teardown does not hold up the rest.
    for (const [id, { lastSeen }] of entries)
      if (now - lastSeen >= idleMilliseconds) yield* Effect.forkIn(remove(id), all)
  })
  yield* Effect.forkScoped(Effect.forever(Effect.delay(expire, Math.min(5000, idleMilliseconds / 4))))

  return { create, renew: (id) => Effect.asVoid(find(id)), ready, remove }
})
