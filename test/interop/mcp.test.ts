import { expect, it } from "@effect/vitest"
import { createMcpHandler } from "@modelcontextprotocol/server"
import { Effect, Layer } from "effect"
import { Json, Reward } from "effect-grpo"
import { McpServers } from "effect-grpo/mcp"
import { MockAgent, MockMcpServers, MockRunStore } from "effect-grpo/testing"
import { Evaluation, Tasks } from "effect-grpo/train"
import { spawn } from "node:child_process"
import { once } from "node:events"
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs"
import { createServer } from "node:http"
import { join } from "node:path"
import { buffer } from "node:stream/consumers"
import { vi } from "vitest"
import { seeded } from "../support/random.ts"
import { freePort } from "../../packages/bench/src/freePort.ts"
import { logsOf, quiet } from "../../packages/train/test/support.ts"
import { distinctNames } from "../../packages/mcp/src/toolNames.ts"
import { makeServer } from "../../packages/mcp/test/modernServer.ts"
import { isRunning, official, own } from "../../packages/mcp/test/support.ts"

const open = Effect.fnUntraced(function* (mcpServers: object, options = {}) {
  const services = yield* Layer.build(McpServers.layer({ mcpServers }, options))
  const session = yield* Effect.provide(
    McpServers.use((servers) => servers.open),
    services
  )
  const call = (name: string, values = {}) => session.call({ name, arguments: Json.object(values) })
  return { ...session, call, text: (name: string, values = {}) => Effect.map(call(name, values), ({ text }) => text) }
}, Effect.provide(quiet))

const evaluate = (servers, turns, score, numGenerations: number) =>
  Effect.provide(Evaluation.run({ name: "a", numGenerations, concurrency: numGenerations }), [
    Layer.provide(McpServers.layerEnvironment, [Tasks.layerRows([{ prompt: "Go." }]), servers]),
    Reward.layer(score),
    MockAgent.layer({ turns }),
    MockRunStore.layer()
  ])

it.live("sixteen episodes at once on the three official servers share no state, and leave no folder", () =>
  Effect.gen(function* () {
    const memory = { ...official("memory"), env: { MEMORY_FILE_PATH: "{dir}/graph.jsonl" } }
    const everything = { ...official("everything"), env: { OWN: "{dir}" } }
    const servers = McpServers.layer({ mcpServers: { files: official("filesystem", "{dir}"), memory, everything } })
    const turns = ({ key: { episode }, turn }) =>
      [
        { name: "write_file", arguments: { path: `note-${episode}`, content: `${episode}` } },
        {
          name: "create_entities",
          arguments: { entities: [{ name: `entity-${episode}`, entityType: "a", observations: [] }] }
        },
        { name: "list_directory", arguments: { path: "." } },
        { name: "read_graph" },
        { name: "get-env" }
      ][turn] ?? `${episode}`
    const folders: Array<string> = []
    vi.stubEnv("PIP_INDEX_URL", "http://127.0.0.1/simple").stubEnv("UV_INDEX_URL", "http://me:secret@127.0.0.1/simple")
    const score = ({ calls, dir, reply }) => {
      folders.push(dir)
      expect(calls[2].text.match(/note-\d+/g)).toEqual([`note-${reply}`])
      expect(calls[3].text.match(/entity-\d+/g)).toEqual([`entity-${reply}`])
      const variables = JSON.parse(calls[4].text)
      expect([variables.OWN, variables.PATH, variables.VITEST]).toEqual([dir, process.env.PATH, undefined])
      expect([variables.PIP_INDEX_URL, variables.UV_INDEX_URL]).toEqual(["http://127.0.0.1/simple", undefined])
      expect(readdirSync(dir).toSorted()).toEqual(["graph.jsonl", `note-${reply}`])
      return Number(readFileSync(join(dir, `note-${reply}`), "utf8") === reply)
    }
    const { summary, trajectories } = yield* evaluate(servers, turns, score, 16)
    expect([summary.outcome, summary.episodes, new Set(folders).size]).toEqual([1, 16, 16])
    expect([folders.filter(existsSync), trajectories[0].dir]).toEqual([[], undefined])
  })
)

it.live("its mock gives a reward the folder too", () => {
  const tools = { write: (_, dir) => (writeFileSync(join(dir, "a"), ""), "Done.") }
  const run = evaluate(MockMcpServers.layer({ tools }), [{ name: "write" }], ({ dir }) => readdirSync(dir).length, 2)
  return Effect.map(run, ({ summary }) => expect(summary.outcome).toBe(1))
})

it.live("pages, names that collide, errors and other content reach the model as text", () =>
  Effect.gen(function* () {
    const { call, text, tools } = yield* open({
      a: own("awkward", "from a"),
      "b.c": { ...own("awkward", "from b"), includeTools: ["echo"] },
      everything: { ...official("everything"), includeTools: ["get-tiny-image"] },
      off: { command: "none", disabled: true }
    })
    expect(tools.map(({ name }) => name).join(" ")).toBe(
      "a_echo refuse structured slow freeze die pids b_c_echo get-tiny-image"
    )
    expect([yield* text("a_echo"), yield* text("b_c_echo"), yield* text("structured")]).toEqual([
      "from a",
      "from b",
      '{"n":1}'
    ])
    expect(yield* text("get-tiny-image")).toContain("\n[image]\n")
    for (const result of [yield* call("refuse"), yield* call("a_echo", { wrong: true }), yield* call("echo")])
      expect(result.isError).toBe(true)
  })
)

it("names are distinct however they collide, and one that does not stays", () => {
  const random = seeded(1)
  for (let round = 0; round < 500; round++) {
    const tools = Array.from({ length: 6 }, () => ({
      server: random.pick(["a", "a_b", "a.b"]),
      name: random.pick(["c", "b_c", "a_c", "a_c_2", "d"])
    }))
    const names = distinctNames(tools)
    expect(new Set(names).size).toBe(6)
    const lone = tools.filter(({ name }) => tools.filter((other) => other.name === name).length === 1)
    expect(lone.map((tool) => names[tools.indexOf(tool)])).toEqual(lone.map(({ name }) => name))
  }
})

it.live("a slow tool is told to the model, while a server that hangs or dies fails the episode", () =>
  Effect.gen(function* () {
    const server = { a: { ...own("awkward", "here"), env: { API_KEY: "hunter2-hunter2" } } }
    const { call, text } = yield* open(server, { deadlines: { call: 1000 } })
    expect([yield* text("slow"), yield* text("echo")]).toEqual([expect.stringContaining("timed out"), "here"])
    expect((yield* Effect.flip(call("freeze"))).message).toBe(
      'The MCP server "a" hangs: freeze timed out, and it no longer answers'
    )
    const { message } = yield* Effect.flip((yield* open(server)).call("die"))
    expect(message).toContain("it ended with status 3: Out of ink, with <redacted>.")
  })
)

it.live("a server and its children end with their episode, though they ignore SIGTERM", () =>
  Effect.gen(function* () {
    const pids = yield* Effect.scoped(Effect.flatMap(open({ a: own("awkward") }), ({ text }) => text("pids")))
    yield* Effect.promise(() =>
      vi.waitFor(() => expect(pids.split(" ").map(Number).map(isRunning)).toEqual([false, false]), 10_000)
    )
  })
)

it.live("both eras work, over stdio and HTTP", () =>
  Effect.gen(function* () {
    const handler = createMcpHandler(makeServer, { legacy: "reject" })
    const keys = new Set()
    const modern = createServer(async (request, response) => {
      const { headers, method } = request
      keys.add(headers["x-key"])
      const body = method === "POST" ? await buffer(request) : undefined
      const answer = await handler.fetch(new Request("http://127.0.0.1/mcp", { method, headers, body }))
      response.writeHead(answer.status, Object.fromEntries(answer.headers)).end(await answer.text())
    })
    yield* Effect.addFinalizer(() => Effect.sync(() => modern.close().closeAllConnections()))
    yield* Effect.promise(() => once(modern.listen(0, "127.0.0.1"), "listening"))
    const port = yield* Effect.promise(freePort)
    const { args, command } = official("everything", "streamableHttp")
    const old = spawn(command, args, { env: { PORT: `${port}` } })
    yield* Effect.addFinalizer(() => Effect.sync(() => old.kill()))
    while (!String((yield* Effect.promise(() => once(old.stderr, "data")))[0]).includes("listening"));

    const { text } = yield* open({
      stdio: own("modern"),
      http: { url: `http://127.0.0.1:${modern.address().port}/mcp`, headers: { "x-key": "${UNSET_HERE:-a-default}" } },
      old: { type: "http", url: `http://127.0.0.1:${port}/mcp` }
    })
    expect([yield* text("stdio_era"), yield* text("http_era"), yield* text("echo", { message: "hi" })]).toEqual([
      "modern",
      "modern",
      "Echo: hi"
    ])
    expect([...keys]).toEqual(["a-default"])
  })
)

it.live.each([
  [{}, "has no server under mcpServers"],
  [{ a: { args: [] } }, "needs either a command or a url"],
  [{ a: { command: "x", args: "y" } }, 'wrong type at ["args"]'],
  [{ a: { type: "sse", url: "http://127.0.0.1" } }, 'is of the type "sse"'],
  [{ a: { command: "x", env: { A: "${UNSET_HERE}" } } }, "uses ${UNSET_HERE}, which is not a variable that is set"],
  [{ a: { command: "no-such-command" } }, "no-such-command cannot be started"],
  [{ a: { command: process.execPath, args: ["-e", "throw new Error('No config.')"] } }, "No config."],
  [
    { a: { command: process.execPath, args: ["-e", "setInterval(() => {}, 1000)"] } },
    'set-up of the MCP server "a" timed out'
  ],
  [{ a: { ...own("awkward"), includeTools: ["ehco"] } }, "has no tool ehco"]
])("a config that cannot work is refused by its cause (%#)", ([servers, problem]) =>
  Effect.map(
    Effect.flip(open(servers, { deadlines: { setup: problem.includes("timed out") ? 500 : 60_000 } })),
    ({ message }) => expect(message).toContain(problem)
  )
)

it.live("a key that is not used is named", () =>
  Effect.map(
    logsOf(
      Layer.build(McpServers.layer({ mcpServers: { a: { ...own("modern"), envFile: ".env", autoApprove: [] } } }))
    ),
    ([, logs]) => expect(logs).toEqual(['The MCP server "a" has keys that are not used: envFile.'])
  )
)
