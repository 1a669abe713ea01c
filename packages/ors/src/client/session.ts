/** One episode on a server, as the wire has it: nothing here orders calls or stops them after `finished`. */
import { EnvironmentError, type ToolCall, type ToolResult } from "@effect-grpo/core"
import type { TaskAddress } from "@effect-grpo/core/internal"
import { Duration, Effect, type Schema, type Scope } from "effect"
import { callTool } from "./call.ts"
import { type Connection, envPath } from "./connection.ts"
import { type Fault, orError } from "./Fault.ts"
import { acquireEpisode, acquireId, type ServerTraits } from "./lifecycle.ts"
import * as Replies from "./replies.ts"
import { retry } from "./retry.ts"

/** One episode on a server. */
export interface Session {
  readonly id: string
  /** Waits for the set-up, and fails if that did. */
  readonly prompt: Effect.Effect<string, EnvironmentError>
  /** The shared tools and the task's own. Undefined when the server has no route that lists them. */
  readonly tools: Effect.Effect<Replies.Toolset | undefined, EnvironmentError>
  /** Runs the tool at most once. After a failure, it may or may not have run. */
  readonly call: (call: ToolCall) => Effect.Effect<ToolResult, EnvironmentError>
}

/** What a web framework says of an unknown path. A lost session is a 404 too, with words of its own. */
const soundsLikeNoRoute = ({ detail = "", status }: Fault): boolean =>
  status === 405 || status === 501 || (status === 404 && /^(?:not found\.?)?$/i.test(detail))

/** It warns too, since another session may be tried, and take as long. */
const setupTimedOut = ({ index }: TaskAddress, deadline: number, { error }: Fault): Effect.Effect<never, Fault> => {
  const what = `The set-up of task ${index} timed out after ${Duration.format(Duration.millis(deadline))}.`
  const remedy = "Read the environment server's log, or raise --setup-timeout (deadlines.setup)."
  const named = new EnvironmentError({ reason: error.reason, message: `${what} ${error.message}`, remedy })
  return Effect.andThen(Effect.logWarning(`${what} ${remedy}`), Effect.fail({ error: named }))
}

export const openSession = Effect.fnUntraced(function* (
  connection: Connection,
  traits: ServerTraits,
  task: TaskAddress
): Effect.fn.Return<Session, Fault, Scope.Scope> {
  const { deadlines, retries } = connection.settings
  const nameDeadline = <A, R>(request: Effect.Effect<A, Fault, R>): Effect.Effect<A, Fault, R> =>
    Effect.catchIf(
      request,
      ({ late, starting }) => late === true || starting === true,
      (fault) => setupTimedOut(task, deadlines.setup, fault)
    )
  const headers = yield* nameDeadline(acquireId(connection, true))
  yield* nameDeadline(acquireEpisode(connection, traits, headers, task))

  const get = <A>(route: string, schema: Schema.ConstraintDecoder<A>): Effect.Effect<A, Fault> =>
    retry(retries, deadlines.setup, (timeLeft) =>
      connection.json({ method: "GET", path: envPath(task.envName, route), headers }, schema, timeLeft)
    ).pipe(nameDeadline)
  const prompt = Effect.map(get("prompt", Replies.Blocks), Replies.toText)
  const tools = get("task_tools", Replies.Tools).pipe(
    Effect.tap(() => Effect.sync(() => (traits.listsTaskTools = true))),
    Effect.map(Replies.toToolset),
    // The route is missing only if it has never worked here, and the session still answers.
    Effect.catchIf(
      (fault) => soundsLikeNoRoute(fault) && !traits.listsTaskTools,
      () => Effect.as(prompt, undefined)
    )
  )
  return {
    id: connection.scrub(headers["x-session-id"]),
    prompt: orError(prompt),
    tools: orError(tools),
    call: (call) => callTool(connection, { method: "POST", path: envPath(task.envName, "call"), headers }, call)
  }
}, orError)
