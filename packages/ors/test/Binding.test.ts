import { expect, it } from "@effect/vitest"
import { Effect, Fiber } from "effect"
import { Environment, Json } from "effect-grpo"
import type { OpenReward } from "effect-grpo/ors"
import { call, captureLog, inTurn, names, openReward, refuse, scripted, sse, until } from "./support.ts"

const open = Environment.use((environment) => environment.open({ index: 0, spec: new Map() }))
const on = (url: string, options: OpenReward.Options = {}) =>
  Effect.provide(openReward(url, { retries: { pause: 1 }, ...options }))
const output = (fields: object) =>
  sse(`event: end\r\ndata: ${JSON.stringify({ ok: true, output: { blocks: [], ...fields } })}\r\n\r\n`)
const bodies = (server, path = "/env/call") =>
  server.seen.filter((request) => request.path === path).map(({ body }) => body)

it.live("passes odd names and schemas through, and adds no argument", () =>
  Effect.gen(function* () {
    const schema = '{"$defs":{"U":{"enum":["a",1.0]}},"properties":{"from":{"$ref":"#/$defs/U"},"title":{"default":5}}}'
    const offered = ["a.b", "a-b", "import", "__proto__", "constructor", "reset"]
    const listed = offered.map((name, at) => `{"name":"${name}","input_schema":${at === 0 ? schema : null}}`)
    const server = yield* scripted({ "/env/task_tools": `{"tools":[${listed.join()}]}`, "/env/call": output({}) })
    yield* Effect.gen(function* () {
      const episode = yield* open
      expect(names(episode.tools)).toEqual(offered)
      expect(episode.tools.map(({ inputSchema }) => Json.stringify(inputSchema)).slice(0, 2)).toEqual([schema, "null"])
      for (const name of [...offered, "toString"])
        expect((yield* episode.call(call(name))).isError).toBe(name === "toString")
    }).pipe(Effect.scoped, on(server.url))
    expect(bodies(server)).toEqual(offered.map((name) => `{"name":"${name}","input":{}}`))
  })
)

it.live.each([
  ['"answer"', '{"answer":"42"}'],
  ["null", "{}"]
])("withholds a terminal tool with the argument %s, and submits the reply to it once", ([argument, input]) =>
  Effect.gen(function* () {
    const server = yield* scripted({
      "/env/task_tools": `{"tools":[{"name":"t"},{"name":"grade"}],"terminal_tool":{"name":"grade","arg":${argument}}}`,
      "/env/call": output({ reward: 1, finished: true })
    })
    yield* Effect.gen(function* () {
      const episode = yield* open
      expect(names(episode.tools)).toEqual(["t"])
      expect(yield* episode.call(call("grade"))).toMatchObject({ isError: true })
      expect(yield* episode.submit!("42")).toMatchObject({ reward: 1, finished: true })
      expect(yield* episode.submit!("43")).toMatchObject({ isError: true })
    }).pipe(Effect.scoped, on(server.url))
    expect(bodies(server)).toEqual([`{"name":"grade","input":${input}}`])
  })
)

it.live("keeps calls in order when one that is waiting is interrupted", () =>
  Effect.gen(function* () {
    let finishFirst: (() => void) | undefined
    const server = yield* scripted({
      "/env/call": inTurn((response) => (finishFirst = () => output({})(response)), output({}))
    })
    yield* Effect.gen(function* () {
      const episode = yield* open
      const fibers = yield* Effect.forEach([0, 1, 2], (n) =>
        Effect.forkChild(episode.call(call("t", { n })), { startImmediately: true })
      )
      yield* Effect.andThen(
        until(() => finishFirst !== undefined),
        Fiber.interrupt(fibers[1])
      )
      yield* Effect.sleep(50)
      expect(bodies(server)).toHaveLength(1)
      finishFirst!()
      yield* Fiber.join(fibers[2])
    }).pipe(Effect.scoped, on(server.url))
    expect(bodies(server).map((body) => JSON.parse(body).input.n)).toEqual([0, 2])
  })
)

const shared = '{"tools":[{"name":"shared"}]}'

it.live.each([refuse(404, "Not Found"), refuse(405), (response) => response.writeHead(404).end("<h1>Cannot GET</h1>")])(
  "offers the shared tools, with one warning, when there is no /task_tools route (%#)",
  (answer) =>
    Effect.gen(function* () {
      const server = yield* scripted({ "/env/task_tools": answer, "/env/tools": shared })
      const log = captureLog()
      const episodes = yield* Effect.replicateEffect(open, 3, { concurrency: 3 }).pipe(
        Effect.scoped,
        on(server.url),
        Effect.provide(log.layer)
      )
      expect(episodes.map(({ tools }) => names(tools))).toEqual([["shared"], ["shared"], ["shared"]])
      expect(log.lines).toEqual([expect.stringContaining("no /task_tools route")])
    })
)

it.live.each([
  ["a lost session", { "/env/task_tools": refuse(404, "Session not found") }],
  ["a lost session that says nothing", { "/env/task_tools": refuse(404), "/env/prompt": inTurn("[]", refuse(404)) }],
  ["an error", { "/env/task_tools": refuse(500, "boom") }],
  ["an outage", { "/env/task_tools": refuse(503) }],
  ["nonsense", { "/env/task_tools": "[]" }],
  ["a route that has worked before", { "/env/task_tools": inTurn(shared, refuse(404)) }]
] as const)("fails the set-up when listing the tools meets %s", ([, script]) =>
  Effect.gen(function* () {
    const server = yield* scripted({ ...script, "/env/tools": shared })
    const error = yield* Effect.andThen(open, open).pipe(Effect.scoped, on(server.url), Effect.flip)
    expect(error._tag).toBe("EnvironmentError")
    expect(server.paths()).not.toContain("/env/tools")
    expect(bodies(server, "/delete")).toHaveLength(bodies(server, "/create").length)
  })
)

it.live("lets a hook mark an episode as not scorable", () =>
  Effect.gen(function* () {
    const server = yield* scripted({
      "/env/call": inTurn(output({}), output({ blocks: [{ text: "Timed out." }], reward: 0 }))
    })
    const notScorable = ({ text }) => text === "Timed out." && "the grader timed out"
    yield* Effect.gen(function* () {
      const episode = yield* open
      yield* episode.call(call("t"))
      expect(yield* Effect.flip(episode.call(call("t")))).toMatchObject({
        reason: "NotScorable",
        message: expect.stringContaining("the grader timed out")
      })
    }).pipe(Effect.scoped, on(server.url, { notScorable }))
  })
)
