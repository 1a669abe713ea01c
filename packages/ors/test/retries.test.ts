import { expect, it } from "@effect/vitest"
import { Effect, Layer, Redacted } from "effect"
import { type ClientOptions, type Credentials, Endpoint, OrsClient } from "effect-grpo/ors"
import { parseRetryAfter } from "@effect-grpo/core/internal"
import { call, type Handler, inTurn, refuse, scripted, sse } from "./support.ts"

const task = { envName: "env", split: "train", index: 0 }
const clientOf = (url: string, options: ClientOptions = {}, credentials: Credentials = {}) =>
  OrsClient.layer({ retries: { pause: 1 }, ...options }).pipe(Layer.provide(Endpoint.layerUrl(url, credentials)))
const open = OrsClient.use((client) => client.openSession(task))

const id = "event: task_id\r\ndata: c1\r\n\r\n"
const whole = sse(`${id}event: end\r\ndata: {"ok":true,"output":{"blocks":[{"text":"done"}]}}\r\n\r\n`)
const hangUp: Handler = (response) => response.destroy()
const stall =
  (text: string): Handler =>
  (response) =>
    void response.writeHead(200, { "content-type": "text/event-stream" }).write(text)

/** One call against the given answers. Gives its text or error, and the `task_id` of each request. */
const callAgainst = Effect.fnUntraced(function* (answers: Array<Handler>, options?: ClientOptions, input = {}) {
  const server = yield* scripted({ "/env/call": inTurn(...answers) })
  const outcome = yield* open.pipe(
    Effect.flatMap((session) => session.call(call("t", input))),
    Effect.scoped,
    Effect.match({ onSuccess: ({ text }) => text, onFailure: ({ message, reason }) => `${reason}: ${message}` }),
    Effect.provide(clientOf(server.url, options))
  )
  expect(server.paths().slice(-2)).toEqual(["/delete", "/delete_session"])
  const ids = server.seen.filter(({ path }) => path === "/env/call").map(({ body }) => JSON.parse(body).task_id ?? null)
  return { outcome, ids }
})

const unknown = /^Unreachable: .*may or may not have run/

it.live.each([
  ["cut after its id", [sse(id), whole], /^done$/, [null, "c1"]],
  ["cut in its result", [sse(`${id}event: chunk\r\ndata: {"ok":\r\n\r\nevent: en`), whole], /^done$/, [null, "c1"]],
  ["cut, then refused for a while", [sse(id), refuse(502), hangUp, whole], /^done$/, [null, "c1", "c1", "c1"]],
  ["silent after its id", [stall(id), whole], /^done$/, [null, "c1"]],
  ["cut before its id", [hangUp, whole], unknown, [null]],
  ["cut within its id", [sse("event: task_id\r\ndata: c"), whole], unknown, [null]],
  ["answered 502", [refuse(502), whole], unknown, [null]],
  ["answered a bare 503", [refuse(503), whole], unknown, [null]],
  ["answered 408", [refuse(408), whole], /^done$/, [null, null]],
  ["answered 429", [refuse(429), whole], /^done$/, [null, null]],
  ["answered 503 with Retry-After", [refuse(503, "", { "retry-after": "0" }), whole], /^done$/, [null, null]],
  ["forgotten", [sse(id), sse("event: error\r\ndata: unknown task_id\r\n\r\n")], unknown, [null, "c1"]],
  ["resumed into the tool's error", [sse(id), sse(`${id}event: error\r\ndata: boom\r\n\r\n`)], /^boom$/, [null, "c1"]],
  ["in a lost session", [refuse(404, "Session not found")], /^NotFound/, [null]],
  ["malformed for the server", [refuse(422, "bad input")], /^The call was refused. bad input$/, [null]]
] as const)("a call that is %s", ([, answers, outcome, ids]) =>
  Effect.map(callAgainst([...answers], { deadlines: { silence: 600 } }), (seen) =>
    expect(seen).toEqual({ outcome: expect.stringMatching(outcome), ids })
  )
)

it.live("bounds the attempts, although each makes progress", () =>
  Effect.map(callAgainst([sse(id)], { retries: { attempts: 3, pause: 1 } }), (seen) =>
    expect(seen).toEqual({ outcome: expect.stringMatching(unknown), ids: [null, "c1", "c1"] })
  )
)

it.live("blames a missed deadline on the network when the stream was lost, and on the tool otherwise", () =>
  Effect.gen(function* () {
    const options = { deadlines: { call: 700 } }
    expect((yield* callAgainst([sse(id), () => {}], options)).outcome).toMatch(unknown)
    expect((yield* callAgainst([sse(id), stall(id)], options)).outcome).toMatch(/^The tool timed out/)
  })
)

it.live("waits as long as Retry-After says, and gives up at once on a wait beyond its patience", () =>
  Effect.gen(function* () {
    const times: Array<number> = []
    const timed =
      (answer: Handler): Handler =>
      (...args) => {
        times.push(performance.now())
        answer(...args)
      }
    yield* callAgainst([timed(refuse(429, "", { "retry-after": "1" })), timed(whole)])
    expect(times[1] - times[0]).toBeGreaterThan(990)
    const seen = yield* callAgainst([refuse(429, "", { "retry-after": "300" }), whole])
    expect(seen).toEqual({ outcome: expect.stringMatching(/^Unreachable: .*429\.$/), ids: [null] })
  })
)

it("reads Retry-After as seconds or as a date", () => {
  const now = Date.parse("2030-01-01T00:00:00Z")
  const headers = ["2", "Tue, 01 Jan 2030 00:00:05 GMT", "Mon, 01 Jan 2029 00:00:00 GMT", "soon", undefined]
  expect(headers.map((header) => parseRetryAfter(header, now))).toEqual([2000, 5000, 0, undefined, undefined])
})

it.live("takes 'already exists' as success only after a lost answer, and repeats a lost delete", () =>
  Effect.gen(function* () {
    const exists = refuse(400, "Session already exists")
    const lost = yield* scripted({ "/create": inTurn(hangUp, exists), "/delete": inTurn(hangUp, refuse(503), "{}") })
    yield* Effect.provide(Effect.scoped(open), clientOf(lost.url))
    expect(lost.paths().slice(1)).toEqual(["/create", "/create", "/delete", "/delete", "/delete", "/delete_session"])
    const taken = yield* scripted({ "/create": exists })
    expect(yield* Effect.flip(Effect.provide(Effect.scoped(open), clientOf(taken.url)))).toMatchObject({
      reason: "Refused"
    })
  })
)

it.live("sends secrets in the header and the body, and drops the body for a server that refuses it", () =>
  Effect.gen(function* () {
    const server = yield* scripted({ "/create": inTurn(refuse(422), "{}") })
    const secrets = { token: Redacted.make("fake-secret") }
    yield* Effect.provide(Effect.replicateEffect(Effect.scoped(open), 2), clientOf(server.url, {}, { secrets }))
    const creates = server.seen.filter(({ path }) => path === "/create")
    expect(creates.map(({ body }) => JSON.parse(body).secrets)).toEqual([
      { token: "fake-secret" },
      undefined,
      undefined
    ])
    expect(creates.every(({ headers }) => atob(String(headers["x-secrets"])).includes("fake-secret"))).toBe(true)
  })
)

it.live("follows a redirect within the origin, with its body, and none to another origin or in a loop", () =>
  Effect.gen(function* () {
    const elsewhere = yield* scripted({})
    const create = Effect.fnUntraced(function* (location: string) {
      const server = yield* scripted({ "/create": refuse(308, "", { location }) })
      const client = clientOf(server.url, {}, { apiKey: Redacted.make("fake-key") })
      return { server, result: yield* Effect.result(Effect.provide(Effect.scoped(open), client)) }
    })
    const near = yield* create("/env/create")
    expect(near.result._tag).toBe("Success")
    expect(near.server.seen[2]).toMatchObject({ path: "/env/create", body: near.server.seen[1].body })
    for (const location of [`${elsewhere.url}/create`, elsewhere.url.replace("http:", ""), "/create"]) {
      expect((yield* create(location)).result).toMatchObject({ failure: { reason: "Refused" } })
    }
    expect(elsewhere.seen).toEqual([])
  })
)

it.live("refuses what is past a limit, without waiting for its end", () =>
  Effect.gen(function* () {
    const limits = { result: 1000, request: 100, toolList: 100 }
    const endless = stall(`${id}event: end\r\ndata: ${"x".repeat(2000)}`)
    expect(yield* callAgainst([endless], { limits })).toEqual({
      outcome: expect.stringMatching(/^TooLarge: .*1000 bytes/),
      ids: [null]
    })
    expect(yield* callAgainst([whole], { limits }, { text: "x".repeat(100) })).toEqual({
      outcome: expect.stringContaining("too large"),
      ids: []
    })
    expect((yield* callAgainst([sse(`event: end\r\ndata: ${"[".repeat(100_000)}\r\n\r\n`)])).outcome).toMatch(
      /^TooLarge: .*512 levels/
    )

    const server = yield* scripted({ "/env/tools": (response) => void response.write(" ".repeat(200)) })
    const tools = Effect.provide(
      OrsClient.use((client) => client.tools("env")),
      clientOf(server.url, { limits })
    )
    expect(yield* Effect.flip(tools)).toMatchObject({ reason: "TooLarge" })
  })
)

it.effect.each([{ retries: { attempts: 0 } }, { deadlines: { call: -1 } }, { limits: { result: Number.NaN } }])(
  "refuses the options %j",
  (options) =>
    Effect.map(Effect.flip(Layer.build(clientOf("http://127.0.0.1", options))), ({ _tag }) =>
      expect(_tag).toBe("InputError")
    )
)
