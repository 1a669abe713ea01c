/** One episode on a server, as the wire has it: nothing here orders calls or stops them after `finished`. */
import { EnvironmentError, type Message, type ToolCall, type ToolResult } from "@effect-grpo/core"
import { notScorable, type TaskAddress } from "@effect-grpo/core/internal"
import { Duration, Effect, type Schema, type Scope } from "effect"
import { encodeMessages, Messages, toMessages } from "../messages.ts"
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
  /** Likewise, as a conversation. On a server without `/messages`, that is one user's message. */
  readonly messages?: Effect.Effect<ReadonlyArray<Message>, EnvironmentError> | undefined
  /** The shared tools and the task's own. Undefined when the server has no route that lists them. */
  readonly tools: Effect.Effect<Replies.Toolset | undefined, EnvironmentError>
  /** Runs the tool at most once. After a failure, it may or may not have run. */
  readonly call: (call: ToolCall) => Effect.Effect<ToolResult, EnvironmentError>
  /** A score for each attempt at this session's task, on a server that announces `supports_score_group`. */
  readonly scoreGroup?:
    | ((attempts: ReadonlyArray<ReadonlyArray<Message>>) => Effect.Effect<ReadonlyArray<number>, EnvironmentError>)
    | undefined
}

/** Servers and gateways refuse an unknown route in many ways. If the session is at fault, `/prompt` will say so. */
const mayLackRoute = ({ error, status, transient }: Fault): boolean =>
  error.reason === "Protocol" || (status !== undefined && !transient)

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
  const asOneMessage = Effect.map(prompt, (content): ReadonlyArray<Message> => [{ role: "user", content }])
  const messages = Effect.suspend(() =>
    traits.hasMessages === false
      ? asOneMessage
      : get("messages", Messages).pipe(
          Effect.tap(() => Effect.sync(() => (traits.hasMessages = true))),
          Effect.map(toMessages),
          Effect.catchIf(
            (fault) => !traits.hasMessages && mayLackRoute(fault),
            () => Effect.tap(asOneMessage, () => Effect.sync(() => (traits.hasMessages ??= false)))
          )
        )
  )
  // It changes nothing on the server, so it is safe to send again.
  const scoreGroup = Effect.fnUntraced(function* (attempts: ReadonlyArray<ReadonlyArray<Message>>) {
    const body = { candidates: attempts.map((own) => ({ messages: encodeMessages(own) })) }
    const request = { method: "POST", path: envPath(task.envName, "score_group"), headers, body } as const
    const { data, ending } = yield* retry(retries, deadlines.call, (timeLeft) =>
      connection.within(request, timeLeft)(connection.events(request))
    )
    if (ending === "error") return yield* Effect.fail({ error: notScorable(connection.scrub(data)) })
    return (yield* connection.decode(request, Replies.GroupScores, data)).scores.map(({ reward }) => reward)
  }, orError)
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
    messages: orError(messages),
    scoreGroup,
    tools: orError(tools),
    call: (call) => callTool(connection, { method: "POST", path: envPath(task.envName, "call"), headers }, call)
  }
}, orError)
