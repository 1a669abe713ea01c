/** One tool call, run at most once. A dropped stream is resumed by its `task_id`, and never sent again without one. */
import { EnvironmentError, Json, type ToolCall, type ToolResult } from "@effect-grpo/core"
import { badReward, errorResult, timedOut } from "@effect-grpo/core/internal"
import { Effect, Predicate, Result } from "effect"
import { Json5 } from "effect/encoding"
import type { Reply } from "../sse.ts"
import type { Connection, Request } from "./connection.ts"
import { scrubDeep } from "./credentials.ts"
import { broken, type Fault } from "./Fault.ts"
import * as Replies from "./replies.ts"
import { retry } from "./retry.ts"

const outcomeUnknown = ({ message, reason, remedy }: EnvironmentError): EnvironmentError =>
  new EnvironmentError({ reason, message: `${message} The tool may or may not have run.`, remedy })

/** Python writes `NaN` and `Infinity`, which are not JSON. They fail an episode only as its reward. */
const readLeniently = (
  connection: Connection,
  route: Request,
  tool: string,
  data: string
): Effect.Effect<typeof Replies.CallResult.Type, Fault> | undefined => {
  const reply = Result.getOrUndefined(Json5.parse(data))
  if (!Predicate.isObject(reply) || !Predicate.isObject(reply.output)) return undefined
  const reward = reply.output.reward ?? 0
  if (Number.isFinite(reward)) return connection.decode(route, Replies.CallResult, JSON.stringify(reply))
  const shown = Predicate.isNumber(reward) ? reward : scrubDeep(connection.scrub, Json.fromPlain(reward))
  return Effect.fail({ error: badReward(tool, shown) })
}

/** Silence is counted in ticks and not by the clock, so that a stall in this process is not blamed on the server. */
const ticksOfSilence = 3

export const callTool = Effect.fnUntraced(function* (
  connection: Connection,
  route: Omit<Request, "body">,
  call: ToolCall
): Effect.fn.Return<ToolResult, EnvironmentError> {
  const { arguments: input, name } = connection.aliases.restore(call)
  const { deadlines, limits, retries } = connection.settings
  if (Buffer.byteLength(Json.stringify({ name, input })) > limits.request) {
    return errorResult(`The call is too large: the limit is ${limits.request} bytes.`)
  }
  let taskId: string | undefined
  let quietTicks = 0
  /** Nothing has been heard since a request failed, so a missed deadline is the network's and not the tool's. */
  let cutOff = false
  const heard = (id: string | undefined): void => {
    taskId ??= id
    quietTicks = 0
    cutOff = false
  }

  const silence = Effect.gen(function* () {
    quietTicks = 0
    while (quietTicks < ticksOfSilence) {
      yield* Effect.sleep(deadlines.silence / ticksOfSilence)
      // Without an id there is no way back in, so waiting is all that can help.
      if (taskId !== undefined) quietTicks++
    }
    return yield* Effect.fail(broken(connection.target(route), "the stream fell silent"))
  })

  const attempt = (timeLeft: number): Effect.Effect<Reply, Fault> => {
    const resumed = taskId !== undefined
    return connection.events({ ...route, body: { name, input, task_id: taskId } }, heard).pipe(
      Effect.raceFirst(silence),
      connection.within(route, timeLeft),
      Effect.tapError((fault) => Effect.sync(() => (cutOff ||= !fault.late))),
      // A tool's own error follows a `task_id` event. One without it says that the server has forgotten the call.
      Effect.filterOrFail(
        (reply) => !(resumed && reply.ending === "error" && reply.taskId === undefined),
        (): Fault => ({ error: broken(connection.target(route), "the call could not be resumed").error })
      )
    )
  }

  const isSafe = (fault: Fault): boolean => taskId !== undefined || fault.untouched === true
  return yield* retry(retries, deadlines.call, attempt, isSafe).pipe(
    Effect.flatMap(({ data, ending }) =>
      ending === "error"
        ? Effect.succeed(errorResult(connection.scrub(data) || "The tool failed."))
        : connection.decode(route, Replies.CallResult, data).pipe(
            Effect.catch(
              (fault) =>
                (fault.error.reason === "Protocol" && readLeniently(connection, route, call.name, data)) ||
                Effect.fail(fault)
            ),
            Effect.map(Replies.toResult)
          )
    ),
    Effect.catch(({ detail, error, late, status, untouched }) => {
      if (late && !cutOff) return timedOut(call.name, deadlines.call)
      // Only the model's arguments vary from one call to the next.
      if (status === 413 || status === 422)
        return Effect.succeed(errorResult(`The call was refused. ${detail ?? ""}`.trim()))
      return Effect.fail(
        error.reason === "Unreachable" && (taskId !== undefined || !untouched) ? outcomeUnknown(error) : error
      )
    })
  )
})
