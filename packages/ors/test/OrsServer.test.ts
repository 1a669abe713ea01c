import { expect, it } from "@effect/vitest"
import { Effect, Exit, Logger, Redacted, Scope } from "effect"
import { Definition } from "effect-grpo"
import { OrsServer } from "effect-grpo/ors"
import { TestClock } from "effect/testing"
import restock from "../../../examples/environment.ts"
import { until } from "./support.ts"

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

it.effect("sends heartbeats during a long call, which stops without a result when its session is deleted", () =>
  Effect.gen(function* () {
    const { url } = yield* OrsServer.serve(counting().definition)
    yield* answer(url, "POST /create", first)
    const response = yield* send(url, "POST /call", { name: "hang", input: {} })
    yield* answer(url, "POST /ping")
    yield* TestClock.adjust("10 seconds")
    yield* answer(url, "POST /delete")
    expect(yield* Effect.promise(() => response.text())).toMatch(/^event: task_id\r\ndata: \S+\r\n\r\n: ping\r\n\r\n$/)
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

it.live("with a key, answers only its health to anyone else", () =>
  Effect.gen(function* () {
    const { url } = yield* OrsServer.serve(restock, { apiKey: Redacted.make("fake-key") })
    expect(new URL(url).hostname).toBe("127.0.0.1")
    const status = (path: string, headers = {}) =>
      Effect.promise(async () => (await fetch(url + path, { headers })).status)
    expect(yield* status("/health")).toBe(200)
    expect(yield* status("/tools")).toBe(401)
    expect(yield* status("/nope/tools", { "x-api-key": "fake-kex" })).toBe(401)
    expect(yield* status("/tools", { "x-api-key": "fake-key" })).toBe(200)
    expect((yield* Effect.flip(OrsServer.serve(restock, { apiKey: Redacted.make("") })))._tag).toBe("InputError")
  })
)

it.effect("expires an idle session once, and keeps one that is pinged", () =>
  Effect.gen(function* () {
    const { counts, definition } = counting()
    const { url } = yield* OrsServer.serve(definition, { idleTimeout: "1 minute" })
    yield* Effect.forEach(["idle", "pinged"], (session) => answer(url, "POST /create", first, session))
    yield* TestClock.adjust("50 seconds")
    yield* answer(url, "POST /ping", undefined, "pinged")
    yield* TestClock.adjust("50 seconds")
    yield* TestClock.withLive(until(() => counts.teardowns > 0))
    expect((yield* send(url, "GET /prompt", undefined, "idle")).status).toBe(404)
    expect((yield* send(url, "GET /prompt", undefined, "pinged")).status).toBe(200)
    yield* answer(url, "POST /delete", undefined, "idle")
    expect(counts.teardowns).toBe(1)
  })
)

it.live.each([
  ["header", { "x-secrets": btoa('{"token":{"value":"fake-secret"}}') }, {}],
  ["body", {}, { secrets: { token: "fake-secret" } }]
] as const)("hands over secrets from the %s, and keeps them out of its replies and log", ([, headers, field]) => {
  const logged: Array<string> = []
  return Effect.gen(function* () {
    const definition = Definition.make({
      name: "keeper",
      splits: { train: [{}] },
      setup: (_, { token }) =>
        Effect.acquireRelease(Effect.succeed(Redacted.value(token)), (held) => Effect.die(`lost ${String(held)}`)),
      prompt: (_, held) => `${held.length} characters`,
      tools: (tool) => [
        tool({ name: "spill", description: "", handler: (_, { state }) => Effect.fail(`bad ${state}`) })
      ]
    })
    const { url } = yield* OrsServer.serve(definition)
    const body = JSON.stringify({ ...first, ...field })
    yield* Effect.promise(() =>
      fetch(`${url}/create`, { method: "POST", headers: { ...headers, "x-session-id": "s1" }, body })
    )
    expect(yield* answer(url, "GET /prompt")).toContain("11 characters")
    expect(yield* answer(url, "POST /call", { name: "spill", input: {} })).toContain("bad <redacted>")
    yield* answer(url, "POST /delete")
    expect(logged).toEqual(["A teardown failed: lost <redacted>"])
  }).pipe(Effect.provide(Logger.layer([Logger.make(({ message }) => logged.push(String(message)))])))
})

it.live("refuses a request that is too large or too deep, and malformed secrets", () =>
  Effect.gen(function* () {
    const { url } = yield* OrsServer.serve(restock)
    expect((yield* send(url, "POST /tasks", " ".repeat(2 ** 24 + 1))).status).toBe(413)
    expect(yield* answer(url, "POST /tasks", "[".repeat(100_000))).toContain("512 levels")
    expect((yield* send(url, "POST /create", { ...first, secrets: { token: 1 } })).status).toBe(400)
    expect(yield* answer(url, "POST /create", { ...first, secrets: "fake-secret" })).not.toContain("fake-secret")
    expect((yield* send(url, "POST /create", first)).status).toBe(200)
  })
)
