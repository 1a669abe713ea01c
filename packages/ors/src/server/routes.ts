/** The routes of the Open Reward Standard, for one definition. */
import { type Definition, Json, type ToolResult, type ToolSpec } from "@effect-grpo/core"
import { eventStream } from "@effect-grpo/core/httpServer"
import { JsonCodec, messagesOf, nullish } from "@effect-grpo/core/internal"
import { Effect, Exit, Fiber, Formatter, Predicate, type Redacted, Schema, Stream } from "effect"
import { HttpServerRequest, HttpServerResponse } from "effect/http"
import { randomUUID } from "node:crypto"
import { encodeMessages, encodeText } from "../messages.ts"
import { event, heartbeat, resultEvents } from "../sse.ts"
import { body, checkKey, type Handler, reject, secrets, sessionId } from "./request.ts"
import { replyTool, type Sessions } from "./sessions.ts"

type Response = HttpServerResponse.HttpServerResponse

const SplitBody = JsonCodec.Struct({ split: Schema.String })
const TaskBody = JsonCodec.Struct({ split: Schema.String, index: Schema.Int })
const RangeBody = JsonCodec.Struct({ split: Schema.String, start: nullish(Schema.Int), stop: nullish(Schema.Int) })
const CallBody = JsonCodec.Struct({
  name: Schema.String,
  input: JsonCodec.ObjectValue,
  task_id: nullish(Schema.String)
})
const CreateBody = JsonCodec.Struct({
  env_name: nullish(Schema.String),
  task_spec: nullish(JsonCodec.ObjectValue),
  split: nullish(Schema.String),
  index: nullish(Schema.Int),
  secrets: nullish(JsonCodec.ObjectValue)
})

const json = (value: unknown, status = 200): Response =>
  HttpServerResponse.text(Json.stringify(value), { status, contentType: "application/json" })

/** Clients give up on a stream that is silent for 30 seconds. */
const heartbeats = Stream.fromEffectRepeat(Effect.as(Effect.sleep("10 seconds"), heartbeat))

/** A definition's `onReply` is the terminal tool. */
const encodeTools = (specs: ReadonlyArray<ToolSpec>, answersReplies = false): unknown => ({
  tools: specs.map(({ description, inputSchema, name }) => ({ name, description, input_schema: inputSchema })),
  terminal_tool: answersReplies ? replyTool : undefined
})

/** JSON would write NaN as null, which a client takes for no reward. */
const encodeReward = (reward: unknown): unknown =>
  reward === null || Number.isFinite(reward) || Predicate.isString(reward) ? reward : Formatter.format(reward)

/** A tool that raises is `ok: false` too: on an `error` event, the official client abandons the session. */
const encodeResult = ({ finished, isError, isUserTurn, reward, text }: ToolResult): unknown =>
  isError
    ? { ok: false, error: text }
    : {
        ok: true,
        output: {
          blocks: encodeText(text),
          metadata: isUserTurn ? { user_turn: true } : null,
          reward: encodeReward(reward),
          finished
        }
      }

export const makeRoutes = (
  definition: Definition.Definition,
  sharedTools: ReadonlyArray<ToolSpec>,
  sessions: Sessions,
  apiKey: Redacted.Redacted | undefined
): Effect.Effect<Response, never, HttpServerRequest.HttpServerRequest> => {
  const name = definition.name.toLowerCase()
  const splits = [...definition.splits.keys()].map((split) => ({
    name: split,
    type: split === "train" || split === "test" ? split : "validation"
  }))

  const checkName = (wanted: string): Handler<void> =>
    wanted.toLowerCase() === name ? Effect.void : reject(404, `Unknown environment; this server has "${name}"`)
  const tasksOf = ({ split }: typeof SplitBody.Type): Handler<ReadonlyArray<object>> => {
    const tasks = definition.splits.get(split)
    return tasks ? Effect.succeed(tasks) : reject(400, "Invalid split")
  }
  const taskAt = (address: typeof TaskBody.Type): Handler<object> =>
    Effect.flatMap(tasksOf(address), (tasks) => {
      const task = tasks.at(address.index)
      return task ? Effect.succeed(task) : reject(400, "Invalid index")
    })
  const ready = Effect.flatMap(sessionId, sessions.ready)

  const taskRange = Effect.gen(function* () {
    const range = yield* body(RangeBody)
    const tasks = (yield* tasksOf(range)).slice(range.start ?? undefined, range.stop ?? undefined)
    return json({ tasks, env_name: name })
  })

  const chosenTask = ({ index = null, split = null, task_spec = null }: typeof CreateBody.Type): Handler<object> => {
    if (task_spec === null && split !== null && index !== null) return taskAt({ split, index })
    if (task_spec !== null && split === null && index === null) return Effect.succeed(Json.toPlain(task_spec) as object)
    return reject(422, "Provide either task_spec, or both split and index")
  }

  const create = Effect.gen(function* () {
    const sid = yield* sessionId
    const request = yield* body(CreateBody)
    yield* checkName(request.env_name ?? name)
    yield* sessions.create(sid, yield* chosenTask(request), yield* secrets(request.secrets))
    return json({ sid })
  })

  const call = Effect.gen(function* () {
    const request = yield* body(CallBody)
    const session = yield* ready
    const id = request.task_id ?? (yield* session.start({ name: request.name, arguments: request.input }))
    const running = session.calls.get(id)
    if (running === undefined) return eventStream(Stream.make(event("error", "unknown task_id")))
    // When the session is deleted under a call, the stream just stops: an `error` would be read as the tool's.
    const outcome = Effect.map(Fiber.await(running), (exit) =>
      Exit.isSuccess(exit) ? resultEvents(Json.stringify(encodeResult(exit.value))) : []
    )
    const rest = Stream.merge(Stream.fromIterableEffect(outcome), heartbeats, { haltStrategy: "left" })
    return eventStream(Stream.concat(Stream.make(event("task_id", id)), rest))
  })

  const routes: Readonly<Record<string, Handler<Response>>> = {
    "GET health": Effect.succeed(json({ status: "ok" })),
    "GET list_environments": Effect.succeed(json([name])),
    "GET tools": Effect.succeed(json(encodeTools(sharedTools, definition.answersReplies))),
    "GET splits": Effect.succeed(json(splits)),
    "POST tasks": body(SplitBody).pipe(
      Effect.flatMap(tasksOf),
      Effect.map((tasks) => json({ tasks, env_name: name }))
    ),
    "POST num_tasks": body(SplitBody).pipe(
      Effect.flatMap(tasksOf),
      Effect.map((tasks) => json({ num_tasks: tasks.length }))
    ),
    "POST task": body(TaskBody).pipe(
      Effect.flatMap(taskAt),
      Effect.map((task) => json({ task, env_name: name }))
    ),
    "POST task_range": taskRange,
    "POST create_session": Effect.sync(() =>
      eventStream(Stream.make(event("task_id", randomUUID()), event("end", "")))
    ),
    "POST create": create,
    "GET prompt": Effect.map(ready, ({ episode }) => json(encodeText(episode.prompt))),
    "GET messages": Effect.map(ready, ({ episode }) => json(encodeMessages(messagesOf(episode)))),
    "GET task_tools": Effect.map(ready, ({ episode }) => json(encodeTools(episode.tools, definition.answersReplies))),
    "POST call": call,
    "POST ping": sessionId.pipe(Effect.flatMap(sessions.renew), Effect.as(json({ status: "ok" }))),
    "POST delete": sessionId.pipe(
      Effect.tap(sessions.remove),
      Effect.map((sid) => json({ sid }))
    ),
    "POST delete_session": Effect.map(sessionId, (sid) => json({ sid }))
  }

  // With one environment to serve, a path means the same with or without its name.
  return HttpServerRequest.HttpServerRequest.use(({ method, url }) => {
    const [, envName = name, route] = /^(?:\/([^/?]+))?\/(\w+)\/?(?:\?.*)?$/.exec(url) ?? []
    const admitted = apiKey === undefined || route === "health" ? Effect.void : checkKey(apiKey)
    const handler = routes[`${method} ${route}`] ?? reject(404, "Not Found")
    return admitted.pipe(Effect.andThen(checkName(envName)), Effect.andThen(handler))
  }).pipe(Effect.catch(({ detail, status }) => Effect.succeed(json({ detail }, status))))
}
