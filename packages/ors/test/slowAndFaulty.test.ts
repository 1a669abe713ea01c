/** Set-ups and calls that take long, rewards that are no numbers, and names that hold a secret. */
import { expect, it } from "@effect/vitest"
import { Effect, Redacted } from "effect"
import { Environment, Json } from "effect-grpo"
import { logsOf } from "../../train/test/support.ts"
import { call, inTurn, names, openReward, refuse, scripted, sse } from "./support.ts"

const open = Environment.use((environment) => environment.open({ index: 7, spec: new Map() }))
const times = (count: number, answer) => Array.from({ length: count }, () => answer)
const starting = refuse(503, "Environment still starting.", { "x-backend-state": "starting", "retry-after": "0" })
const id = "event: task_id\ndata: c\n\n"
const ending = (output: string) =>
  sse(`${id}event: end\ndata: {"ok":true,"output":{"blocks":[{"text":"done"}],${output}}}\n\n`)

const callOn = Effect.fnUntraced(function* (script, options = {}, credentials = {}, one = call("t")) {
  const server = yield* scripted(script)
  const [result, logs] = yield* open.pipe(
    Effect.flatMap((episode) => Effect.map(episode.call(one), (given) => ({ ...given, tools: episode.tools }))),
    Effect.scoped,
    Effect.catch(Effect.succeed),
    Effect.provide(openReward(server.url, { retries: { pause: 1, patience: 5 }, ...options }, credentials)),
    logsOf
  )
  return { result, logs, server }
})

it.live("a server that is still starting uses up neither attempts nor patience, on any route", () =>
  Effect.gen(function* () {
    const { logs, result, server } = yield* callOn({
      "/list_environments": inTurn(...times(12, starting), '["env"]'),
      "/create": inTurn(...times(12, starting), "{}"),
      "/env/prompt": inTurn(...times(40, starting), '[{"text":"Go."}]'),
      "/env/call": inTurn(...times(12, refuse(503, "", { "x-backend-state": "starting" })), ending('"reward":1'))
    })
    expect([result.reward, logs, server.paths().filter((path) => path === "/create_session").length]).toEqual([
      1,
      [],
      1
    ])
  })
)

it.live.each([
  ["starts for ever", starting],
  ["never answers", () => {}]
])("a set-up that %s ends at its deadline, by name", ([, answer]) =>
  Effect.gen(function* () {
    const { logs, result, server } = yield* callOn(
      { "/env/prompt": answer },
      { deadlines: { setup: 300 }, setupAttempts: 1 }
    )
    const named = expect.stringMatching(/^The set-up of task 7 timed out after 300ms/)
    expect([result.message, logs, server.paths().at(-2)]).toEqual([named, [named], "/delete"])
    expect(result.remedy).toContain("--setup-timeout")
  })
)

it.live("a call that sends heartbeats for ever ends at its deadline, with a warning that names the tool", () =>
  Effect.gen(function* () {
    const beating = (response) => {
      response.writeHead(200, { "content-type": "text/event-stream" }).write(id)
      const timer = setInterval(() => response.write(": ping\n\n"), 10)
      response.on("close", () => clearInterval(timer))
    }
    const { logs, result } = yield* callOn({ "/env/call": beating }, { deadlines: { call: 200 } })
    expect([result.isError, logs]).toEqual([true, [expect.stringMatching(/^The tool t timed out after 200ms/)]])
  })
)

it.live.each([
  ["NaN", "NaN"],
  ["-Infinity", "-Infinity"],
  ["1e999", "Infinity"],
  ['"1"', '"1"'],
  ["true", "true"],
  ['"fake-key"', '"<redacted>"']
])("a server's reward of %s fails the call, naming the tool and the value", ([reward, shown]) =>
  Effect.map(
    callOn({ "/env/call": ending(`"reward":${reward}`) }, {}, { apiKey: Redacted.make("fake-key") }),
    ({ result }) =>
      expect(result).toMatchObject({
        reason: "NotScorable",
        message: `The tool t gave the reward ${shown}, which is not a finite number.`
      })
  )
)

it.live("a NaN elsewhere in a result does no harm", () =>
  Effect.map(callOn({ "/env/call": ending('"metadata":{"score":NaN},"reward":0.5') }), ({ result }) =>
    expect(result).toMatchObject({ text: "done", reward: 0.5 })
  )
)

it.live("names and choices that hold a secret are listed under aliases, which reach the tool and nothing else", () =>
  Effect.gen(function* () {
    const properties = {
      postgres_table: { type: "string" },
      engine: { enum: ["postgres", "mysql", "sqlite"] },
      note: {}
    }
    const tools = ["postgres_query", "mysql_query"].map((name) => ({
      name,
      description: "Asks postgres.",
      input_schema: { properties, required: ["postgres_table"] }
    }))
    const { result, server } = yield* callOn(
      { "/env/task_tools": JSON.stringify({ tools }), "/env/call": ending('"reward":1') },
      {},
      { secrets: { A: Redacted.make("postgres"), B: Redacted.make("mysql") } },
      call("redacted_query_2", { redacted_table: "t", engine: "redacted", note: "redacted" })
    )
    expect(names(result.tools)).toEqual(["redacted_query", "redacted_query_2"])
    expect(Json.stringify(result.tools)).not.toMatch(/postgres|mysql/)
    expect(Json.toPlain(result.tools[0].inputSchema)).toMatchObject({
      properties: { redacted_table: {}, engine: { enum: ["redacted", "redacted_2", "sqlite"] } },
      required: ["redacted_table"]
    })
    expect(JSON.parse(server.seen.find(({ path }) => path === "/env/call")!.body)).toEqual({
      name: "mysql_query",
      input: { postgres_table: "t", engine: "postgres", note: "redacted" }
    })
  })
)

it.live("a secret that comes back escaped as HTML is not shown", () =>
  Effect.gen(function* () {
    const echoes = ["pa&amp;ss/w&quot;or&lt;d", "pa&#38;ss&#47;w&#34;or&#60;d", "pa&#x26;ss&#x2F;w&#x22;or&#x3c;d"]
    const secrets = { A: Redacted.make('pa&ss/w"or<d') }
    const { result } = yield* callOn({ "/create": refuse(500, echoes.join(" ")) }, {}, { secrets })
    expect(result.message).toMatch(/answered 500: <redacted> <redacted> <redacted>$/)
  })
)
