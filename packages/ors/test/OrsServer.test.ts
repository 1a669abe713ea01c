import { expect, it } from "@effect/vitest"
import { Effect, Exit, Scope } from "effect"
import { Definition } from "effect-grpo"
import { OrsServer } from "effect-grpo/ors"
import { TestClock } from "effect/testing"
import restock from "../../../examples/environment.ts"

/** Sends "POST /path" as a client of any language would. */
const send = (url: string, route: string, body?: unknown, session = "s1") => {
  const [method, path] = route.split(" ") as [string, string]
  const text = typeof body === "string" ? body : JSON.stringify(body)
  return Effect.promise(() => fetch(url + path, { method, headers: { "x-session-id": session }, body: text }))
}
const answer = (...args: Parameters<typeof send>) =>
  Effect.flatMap(send(...args), (response) => Effect.promise(() => response.text()))
const first = { split: "train", index: 0 }
const screws = { item: "screws", stock: 4, target: 6 }

const counting = () => {
  const counts = { calls: 0, teardowns: 0 }
  const definition = Definition.make({
    name: "count",
    splits: { train: [{}] },
    setup: () => Effect.addFinalizer(() => Effect.sync(() => counts.teardowns++)),
    prompt: () => "Go.",
    tools: (tool) => [
      tool({ name: "count", description: "", handler: () => String(++counts.calls) }),
      tool({ name: "hang", description: "", handler: () => Effect.never })
    ]
  })
  return { counts, definition }
}

it.live.each([
  ["GET /health", undefined, { status: "ok" }],
  ["GET /list_environments", undefined, ["restock"]],
  ["GET /splits", undefined, ["train", "test"].map((name) => ({ name, type: name }))],
  ["GET /RESTOCK/tools", undefined, { tools: [expect.objectContaining({ name: "order" })] }],
  ["POST /restock/tasks", { split: "test" }, { tasks: [screws], env_name: "restock" }],
  ["POST /num_tasks", { split: "train" }, { num_tasks: 3 }],
  ["POST /task", { split: "test", index: -1 }, { task: screws, env_name: "restock" }],
  ["POST /task_range", { split: "test", start: null, stop: 99 }, { tasks: [screws], env_name: "restock" }],
  ["POST /create", { task_spec: screws, secrets: { token: "fake" } }, { sid: "s1" }],
  ["POST /delete_session", undefined, { sid: "s1" }]
] as const)("answers %s", ([route, body, expected]) =>
  Effect.gen(function* () {
    const { url } = yield* OrsServer.serve(restock)
    expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/)
    expect(JSON.parse(yield* answer(url, route, body))).toEqual(expected)
  })
)

it.live.each([
  ["GET /nope/tools", undefined, "s1", 404],
  ["GET /nope", undefined, "s1", 404],
  ["POST /tasks", { split: "nope" }, "s1", 400],
  ["POST /tasks", "{", "s1", 422],
  ["POST /task", { split: "test", index: 1 }, "s1", 400],
  ["POST /create", first, "s1", 400],
  ["POST /create", first, "", 400],
  ["POST /create", { split: "train" }, "s2", 422],
  ["POST /create", { ...first, env_name: "nope" }, "s2", 404],
  ["POST /call", { name: "order", input: null }, "s1", 422],
  ["POST /ping", undefined, "s2", 404],
  ["GET /prompt", undefined, "s2", 404]
] as const)("rejects %s %j for session %j with %i", ([route, body, session, status]) =>
  Effect.gen(function* () {
    const { url } = yield* OrsServer.serve(restock)
    yield* answer(url, "POST /create", first)
    expect((yield* send(url, route, body, session)).status).toBe(status)
  })
)

it.live("frames a call with explicit nulls, and replays it by id to its own session only", () =>
  Effect.gen(function* () {
    const { counts, definition } = counting()
    const { url } = yield* OrsServer.serve(definition)
    yield* Effect.forEach(["s1", "s2"], (session) => answer(url, "POST /create", first, session))
    const wire = yield* answer(url, "POST /call", { name: "count", input: {} })
    const task_id = /^event: task_id\r\ndata: (\S+)/.exec(wire)![1]
    const output =
      '{"blocks":[{"text":"1","detail":null,"type":"text"}],"metadata":null,"reward":null,"finished":false}'
    expect(wire).toBe(
      `event: task_id\r\ndata: ${task_id}\r\n\r\nevent: end\r\ndata: {"ok":true,"output":${output}}\r\n\r\n`
    )
    const again = { name: "count", input: {}, task_id }
    expect(yield* answer(url, "POST /call", again)).toBe(wire)
    expect(yield* answer(url, "POST /call", again, "s2")).toBe("event: error\r\ndata: unknown task_id\r\n\r\n")
    expect(counts.calls).toBe(1)
  })
)

it.effect("sends heartbeats during a long call, which ends when its session is deleted", () =>
  Effect.gen(function* () {
    const { url } = yield* OrsServer.serve(counting().definition)
    yield* answer(url, "POST /create", first)
    const response = yield* send(url, "POST /call", { name: "hang", input: {} })
    yield* answer(url, "POST /ping")
    yield* TestClock.adjust("10 seconds")
    yield* answer(url, "POST /delete")
    expect(yield* Effect.promise(() => response.text())).toMatch(/: ping\r\n\r\nevent: error\r\ndata: Session deleted/)
  })
)

it.live("tears each session down once, and closes without waiting for a running tool", () =>
  Effect.gen(function* () {
    const { counts, definition } = counting()
    const scope = yield* Scope.make()
    const { url } = yield* Scope.provide(OrsServer.serve(definition), scope)
    yield* Effect.forEach(["s1", "s2"], (session) => answer(url, "POST /create", first, session))
    yield* Effect.replicateEffect(answer(url, "POST /delete", undefined, "s2"), 2)
    expect(counts.teardowns).toBe(1)
    yield* send(url, "POST /call", { name: "hang", input: {} })
    yield* Effect.timeout(Scope.close(scope, Exit.void), "2 seconds")
    expect(counts.teardowns).toBe(2)
  })
)

it.live("refuses a busy port, a port that is none, and a name that no URL can hold", () =>
  Effect.gen(function* () {
    const port = Number(new URL((yield* OrsServer.serve(restock)).url).port)
    const busy = yield* Effect.flip(OrsServer.serve(restock, { port }))
    expect(busy).toMatchObject({ _tag: "InputError", message: `Port ${port} on 127.0.0.1 is in use.` })
    expect((yield* Effect.flip(OrsServer.serve(restock, { port: 70_000 }))).remedy).toContain("65535")
    expect((yield* Effect.flip(OrsServer.serve({ ...restock, name: "a/b" }))).message).toContain("a/b")
  })
)
