/** The life of one session: created, pinged, and deleted however its scope closes. */
import type { EnvironmentError, ToolCall, ToolResult, ToolSpec } from "@effect-grpo/core"
import { type Duration, Effect, Fiber, type Schema, type Scope } from "effect"
import type { TaskAddress } from "../Endpoint.ts"
import { errorResult } from "@effect-grpo/core/internal"
import { type Connection, envPath, type Request } from "./connection.ts"
import * as Replies from "./replies.ts"
import { redact, secretsHeader } from "./secrets.ts"

export interface Deadlines {
  /** For listing environments, which is the first contact, and for pings and deletes. Default: 10 seconds. */
  readonly contact?: Duration.Input
  /** For listing splits, tasks and shared tools. Default: 2 minutes. */
  readonly request?: Duration.Input
  /** For each request that waits on a session's set-up. Default: 30 minutes. */
  readonly setup?: Duration.Input
  /** For a tool call, after which the model is told that it timed out. Default: 10 minutes. */
  readonly call?: Duration.Input
}

/** One episode on a server, as the wire has it: nothing here orders calls or stops them after `finished`. */
export interface Session {
  readonly id: string
  /** Waits for the set-up, and fails if that did. */
  readonly prompt: Effect.Effect<string, EnvironmentError>
  /** The shared tools and the task's own. */
  readonly tools: Effect.Effect<ReadonlyArray<ToolSpec>, EnvironmentError>
  /** Sends the call once. After a failure, the tool may or may not have run. */
  readonly call: (call: ToolCall) => Effect.Effect<ToolResult, EnvironmentError>
}

const pingInterval = "10 seconds"

/** Servers stream the id as `task_id`; the specification has them answer `{sid}`, which wins when present. */
const issueId = Effect.fnUntraced(function* (
  connection: Connection,
  deadline: Duration.Input
): Effect.fn.Return<string, EnvironmentError> {
  const request: Request = { method: "POST", path: "/create_session", headers: secretsHeader(connection.lease) }
  const { data, ending, taskId } = yield* connection.events(request).pipe(connection.within(request, deadline))
  return yield* connection.decode(request, Replies.SessionId, data).pipe(
    Effect.map(({ sid }) => sid),
    Effect.catch((error) => (ending === "end" && taskId !== undefined ? Effect.succeed(taskId) : Effect.fail(error))),
    // The id goes back in a header, where Node throws on anything but plain text.
    Effect.flatMap((id) => connection.decode(request, Replies.HeaderValue, JSON.stringify(id)))
  )
})

export const openSession = Effect.fnUntraced(function* (
  connection: Connection,
  { envName, index, split }: TaskAddress,
  deadlines: Required<Deadlines>
): Effect.fn.Return<Session, EnvironmentError, Scope.Scope> {
  const id = yield* issueId(connection, deadlines.setup)
  const headers = { "x-session-id": id }
  const notify = (path: string): Effect.Effect<unknown, EnvironmentError> =>
    connection.send({ method: "POST", path, headers }, deadlines.contact)
  const get = <A>(route: string, schema: Schema.ConstraintDecoder<A>): Effect.Effect<A, EnvironmentError> =>
    connection.json({ method: "GET", path: envPath(envName, route), headers }, schema, deadlines.setup)

  const create = connection.send(
    {
      method: "POST",
      path: "/create",
      headers: { ...headers, ...secretsHeader(connection.lease) },
      body: { env_name: envName, split, index }
    },
    deadlines.setup
  )
  const remove = notify("/delete").pipe(
    Effect.andThen(Effect.ignore(notify("/delete_session"))),
    Effect.catch((error) =>
      error.reason === "NotFound" ? Effect.void : Effect.logWarning(`A session may be left open. ${error.message}`)
    )
  )
  // An interrupted create is left to finish: a delete that overtook it would leave the session behind.
  const creating = yield* Effect.acquireRelease(Effect.forkDetach(create), (fiber) =>
    Fiber.await(fiber).pipe(
      Effect.timeoutOption(deadlines.contact),
      Effect.andThen(Fiber.interrupt(fiber)),
      Effect.andThen(remove)
    )
  )
  // A lost ping is harmless, and a lost session shows in the next request.
  yield* Effect.ignore(notify("/ping")).pipe(Effect.delay(pingInterval), Effect.forever, Effect.forkScoped)
  yield* Fiber.join(creating)

  const call = Effect.fnUntraced(
    function* ({ arguments: input, name }: ToolCall): Effect.fn.Return<ToolResult, EnvironmentError> {
      const request: Request = { method: "POST", path: envPath(envName, "call"), headers, body: { name, input } }
      const { data, ending } = yield* connection.events(request)
      if (ending === "error") return errorResult(redact(connection.lease, data) || "The tool failed.")
      return Replies.toResult(yield* connection.decode(request, Replies.CallResult, data))
    },
    Effect.timeoutOrElse({
      duration: deadlines.call,
      orElse: () => Effect.succeed(errorResult("The tool timed out. It may still be running."))
    })
  )

  return {
    id,
    prompt: Effect.map(get("prompt", Replies.Blocks), Replies.toText),
    tools: Effect.map(get("task_tools", Replies.Tools), Replies.toSpecs),
    call
  }
})
