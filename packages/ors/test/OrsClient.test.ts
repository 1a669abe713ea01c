import { expect, it } from "@effect/vitest"
import { Effect, Fiber, Layer, Redacted } from "effect"
import { Json } from "effect-grpo"
import { type Credentials, type Deadlines, Endpoint, OrsClient } from "effect-grpo/ors"
import { MockEndpoint } from "effect-grpo/testing"
import { TestClock } from "effect/testing"
import { inspect } from "node:util"
import { call, scripted, sse, until } from "./support.ts"

const task = { envName: "env", split: "train", index: 0 }
const clientOf = (url: string, credentials: Credentials = {}, deadlines: Deadlines = {}) =>
  OrsClient.layer({ deadlines, retries: { pause: 1 } }).pipe(Layer.provide(Endpoint.layerUrl(url, credentials)))
const open = OrsClient.use((client) => client.openSession(task))
const environments = OrsClient.use((client) => client.environments)
const callOnce = Effect.scoped(Effect.flatMap(open, (session) => session.call(call("t"))))
const ended = (data: string) => sse(`event: task_id\r\ndata: c1\r\n\r\nevent: end\r\ndata: ${data}\r\n\r\n`)

it.live("keeps schemas, task specs and arguments lossless", () =>
  Effect.gen(function* () {
    const odd = '{"z":1.0,"2":"é/<","a":[9007199254740993]}'
    const server = yield* scripted({
      "/env/tools": `{"tools":[{"name":"a.b","description":"d","input_schema":${odd},"new":1}],"terminal_tool":null}`,
      "/env/task": `{"task":${odd}}`,
      "/env/call": ended('{"ok":true,"output":{"blocks":[{"type":"text","text":"a"},{"type":"image"}],"reward":1.0}}')
    })
    yield* Effect.gen(function* () {
      const client = yield* OrsClient
      expect(Json.stringify((yield* client.tools("env")).tools[0]!.inputSchema)).toBe(odd)
      const spec = yield* client.task(task)
      const result = yield* (yield* open).call({ name: "a.b", arguments: spec })
      expect(result).toEqual({ text: "a\n[image]", reward: 1, finished: false, isError: false })
    }).pipe(Effect.scoped, Effect.provide(clientOf(server.url)))
    expect(server.seen.find(({ path }) => path === "/env/call")!.body).toBe(`{"name":"a.b","input":${odd}}`)
  })
)

it.live("holds its lease from before a session until after it is deleted", () =>
  Effect.gen(function* () {
    const server = yield* scripted({ "/create_session": '{"sid":"plain"}' })
    const requestsBefore: Array<number> = []
    const note = () => Effect.sync(() => void requestsBefore.push(server.seen.length))
    const endpoint = MockEndpoint.layer({ url: server.url, before: { lease: note, release: note } })
    yield* Effect.scoped(open).pipe(Effect.provide(Layer.provide(OrsClient.layer(), endpoint)))
    expect(server.paths()).toEqual(["/create_session", "/create", "/delete", "/delete_session"])
    expect(server.seen.slice(1).map(({ headers }) => headers["x-session-id"])).toEqual(["plain", "plain", "plain"])
    expect(requestsBefore).toEqual([0, 4])
  })
)

it.effect("pings an idle session", () =>
  Effect.gen(function* () {
    const server = yield* scripted({})
    yield* Effect.gen(function* () {
      yield* open
      expect(server.paths()).not.toContain("/ping")
      yield* TestClock.adjust("10 seconds")
      yield* TestClock.withLive(until(() => server.paths().includes("/ping")))
    }).pipe(Effect.scoped, Effect.provide(clientOf(server.url)))
  })
)

it.live("deletes a session interrupted during its creation, once that has been answered", () =>
  Effect.gen(function* () {
    let answer: (() => void) | undefined
    const server = yield* scripted({ "/create": (response) => (answer = () => response.end("{}")) })
    const fiber = yield* Effect.scoped(open).pipe(Effect.provide(clientOf(server.url)), Effect.forkChild)
    yield* until(() => answer !== undefined)
    const stopping = yield* Effect.forkChild(Fiber.interrupt(fiber))
    yield* Effect.sleep(50)
    expect(server.paths()).not.toContain("/delete")
    answer!()
    yield* Fiber.join(stopping)
    expect(server.paths()).toContain("/delete")
  })
)

it.live.each([
  ["refused", ended('{"ok":false,"error":"bad n"}'), "bad n"],
  ["raises", sse("event: error\r\ndata: one\r\ndata: two\r\n\r\n"), "one\ntwo"],
  ["past its deadline", () => {}, "timed out"]
] as const)("gives a result for a tool that is %s", ([, answer, text]) =>
  Effect.gen(function* () {
    const server = yield* scripted({ "/env/call": answer })
    const result = yield* Effect.provide(callOnce, clientOf(server.url, {}, { call: "1 second" }))
    expect(result).toEqual({ text: expect.stringContaining(text), reward: null, finished: false, isError: true })
  })
)

it.live("waits for a set-up that outlasts an idle socket", () =>
  Effect.gen(function* () {
    const server = yield* scripted({
      "/env/prompt": (response) => setTimeout(() => response.end('[{"text":"late"}]'), 2300)
    })
    const prompt = Effect.scoped(Effect.flatMap(open, (session) => session.prompt))
    expect(yield* Effect.provide(prompt, clientOf(server.url))).toBe("late")
  })
)

it.live("explains a server that has stopped, is silent, or does not speak ORS", () =>
  Effect.gen(function* () {
    const failure = (url: string, deadlines?: Deadlines) =>
      Effect.flip(Effect.provide(environments, clientOf(url, {}, deadlines)))
    const stopped = yield* Effect.scoped(scripted({}))
    expect(yield* failure(stopped.url)).toMatchObject({
      reason: "Unreachable",
      message: expect.stringContaining("ECONNREFUSED"),
      remedy: expect.stringContaining(stopped.url)
    })
    const silent = yield* scripted({ "/list_environments": () => {} })
    expect((yield* failure(silent.url, { contact: 50 })).message).toContain("no answer within 50ms")
    const page = yield* scripted({ "/list_environments": "<html>" })
    expect(yield* failure(page.url)).toMatchObject({ reason: "Protocol" })
  })
)

it.live("sends credentials, and keeps them out of an error that echoes them", () =>
  Effect.gen(function* () {
    const server = yield* scripted({
      "/create": (response, { headers }) =>
        response
          .writeHead(500)
          .end(JSON.stringify({ detail: `${String(headers["x-api-key"])} ${String(headers["x-secrets"])} s3cr"t` }))
    })
    const credentials = { apiKey: Redacted.make("fake-key"), secrets: { token: Redacted.make('s3cr"t') } }
    const error = yield* Effect.scoped(open).pipe(Effect.provide(clientOf(server.url, credentials)), Effect.flip)
    const { headers } = server.seen[1]!
    expect(headers["x-api-key"]).toBe("fake-key")
    expect(JSON.parse(atob(headers["x-secrets"] as string))).toEqual({ token: { value: 's3cr"t' } })
    expect(error.message).toMatch(/answered 500: <redacted> <redacted> <redacted>$/)
    expect(inspect(error, { depth: null })).not.toMatch(/fake-key|s3cr/)
    expect(server.paths()).toContain("/delete")
  })
)

it.effect.each([
  ["localhost:8080", {}],
  ["http://me:12/s3cret@127.0.0.1", {}],
  ["http://127.0.0.1?key=s3cret", {}],
  ["http://127.0.0.1", { secrets: { token: "s3cret" } }],
  ["http://127.0.0.1", { apiKey: Redacted.make("s3cret\n") }]
] as const)("refuses the endpoint %s %j without quoting it", ([url, credentials]) =>
  Effect.gen(function* () {
    const error = yield* Effect.flip(Layer.build(Endpoint.layerUrl(url, credentials)))
    expect(error._tag).toBe("InputError")
    expect(JSON.stringify(error)).not.toContain("s3cret")
  })
)
