import { expect, it } from "@effect/vitest"
import { Effect, Layer, Logger, Schema } from "effect"
import { Definition, Environment, EnvironmentError, Json } from "effect-grpo"
import { Binding, Discovery, OpenReward } from "effect-grpo/ors"
import { MockEndpoint, MockOrsClient } from "effect-grpo/testing"
import { call, names, openReward, scripted } from "./support.ts"

const definition = Definition.make({
  name: "gym",
  splits: { train: [{ id: 0 }, { id: 1 }, { id: 2 }], empty: [] },
  prompt: () => "Go.",
  tools: (tool) => [tool({ name: "finish", description: "", handler: () => "" })],
  taskTools: ({ id }, tool) => [
    tool({ name: `own${id}`, description: "", handler: () => "" }),
    tool({ name: "varies", description: "", input: Schema.Struct({ [`arg${id}`]: Schema.Int }), handler: () => "" })
  ]
})

/** The real services over a mock client that records each request, and refuses those that `refuse` picks. */
const harness = (
  options: OpenReward.Options,
  refuse = (_request: string) => false,
  wait = (_request: string) => Effect.void
) => {
  const requests: Array<string> = []
  const warnings: Array<string> = []
  const onRequest = ({ index, route }: MockOrsClient.Request) => {
    const request = index === undefined ? route : `${route} ${index}`
    requests.push(request)
    const refusal = new EnvironmentError({ reason: "Refused", message: "No.", remedy: "Wait." })
    return refuse(request) ? Effect.fail(refusal) : wait(request)
  }
  const layer = OpenReward.layerEnvironment(options).pipe(
    Layer.provideMerge(Discovery.layer(options)),
    Layer.provide([
      MockOrsClient.layer({ definition, before: { request: onRequest } }),
      MockEndpoint.layer(),
      Binding.layer()
    ]),
    Layer.merge(Logger.layer([Logger.make(({ message }) => warnings.push(String(message)))]))
  )
  const sent = (route: string) => requests.filter((request) => request.startsWith(`${route} `))
  return { provide: Effect.provide(layer), requests, sent, warnings }
}
const tools = Discovery.use((discovery) => discovery.tools)
const tasks = Discovery.use((discovery) => discovery.tasks)
const open = (index: number) => Environment.use((environment) => environment.open({ index, spec: new Map() }))

it.effect.each([
  [{}, [0]],
  [{ numTasks: 3 }, [0]],
  [{ indices: [2, 1, 2] }, [1, 2]],
  [{ indices: [0, 1], taskToolsDiscoveryIndex: 2 }, [2]]
] as const)("with %j, probes %j and closes each probe", ([options, probed]) =>
  Effect.gen(function* () {
    const { provide, sent } = harness(options)
    const found = names(yield* provide(tools))
    expect(found.toSorted()).toEqual(["finish", ...probed.map((index) => `own${index}`), "varies"])
    expect(sent("create")).toEqual(probed.map((index) => `create ${index}`))
    expect(sent("delete")).toHaveLength(probed.length)
  })
)

it.effect("keeps the first schema of a name, and warns about a conflict and about each probe it skips", () =>
  Effect.gen(function* () {
    const { provide, warnings } = harness({ indices: [7, 2, 1, 0] }, (request) => request === "task_tools 0")
    const found = yield* provide(tools)
    expect(names(found)).toEqual(["finish", "own1", "varies", "own2"])
    expect(Json.stringify(found[2]!.inputSchema)).toContain("arg1")
    expect(warnings).toEqual([/No\./, /no task 7/, /"varies"/].map((pattern) => expect.stringMatching(pattern)))
  })
)

it.live("lists a probe's tools, and deletes its session, only after the set-up", () =>
  Effect.gen(function* () {
    let isSetUp = false
    const server = yield* scripted({
      "/env/tools": '{"tools":[]}',
      "/env/num_tasks": '{"num_tasks":1}',
      "/env/prompt": (response) =>
        setTimeout(() => {
          isSetUp = true
          response.end("[]")
        }, 50),
      "/env/task_tools": (response) => response.end(`{"tools":[${isSetUp ? '{"name":"made_by_set_up"}' : ""}]}`)
    })
    expect(names(yield* Effect.provide(tools, openReward(server.url)))).toEqual(["made_by_set_up"])
    expect(server.paths().slice(-4)).toEqual(["/env/prompt", "/env/task_tools", "/delete", "/delete_session"])
  })
)

it.effect("falls back to the shared tools when nothing can be probed", () =>
  Effect.gen(function* () {
    expect(names(yield* harness({ split: "empty" }).provide(tools))).toEqual(["finish"])
    expect(names(yield* harness({}, (request) => request === "num_tasks").provide(tools))).toEqual(["finish"])
  })
)

it.effect("with discovery off, asks for no splits or tasks, and binds only the shared tools", () =>
  Effect.gen(function* () {
    const { provide, requests } = harness({ discoverTaskTools: false })
    yield* Effect.gen(function* () {
      expect(names(yield* tools)).toEqual(["finish"])
      expect(requests).toEqual(["list_environments", "tools"])
      expect(yield* (yield* open(0)).call(call("own0"))).toMatchObject({ isError: true })
      expect(requests.slice(2)).toEqual(["create 0", "prompt 0"])
    }).pipe(provide)
  })
)

it.effect("opens no probe for episodes", () =>
  Effect.gen(function* () {
    const { provide, sent } = harness({ indices: [0, 1, 2] })
    expect(names((yield* provide(open(1))).tools)).toEqual(["finish", "own1", "varies"])
    expect(sent("create")).toEqual(["create 1"])
  })
)

it.effect("serves every episode from one probe, and tries again after a failed one", () =>
  Effect.gen(function* () {
    let down = true
    const { provide, sent } = harness({ taskToolsDiscoveryIndex: 2 }, (request) => down && request === "create 2")
    yield* Effect.gen(function* () {
      expect(yield* Effect.flip(open(0))).toMatchObject({ reason: "Refused" })
      down = false
      const episodes = yield* Effect.forEach([0, 1, 1], open, { concurrency: "unbounded" })
      for (const episode of episodes) expect(names(episode.tools)).toContain("own2")
    }).pipe(provide)
    expect(sent("task_tools")).toEqual(["task_tools 2"])
  })
)

it.effect.each([
  [{}, "", [0, 1, 2], 0],
  [{}, "tasks", [0, 1, 2], 3],
  [{ numTasks: 2 }, "", [0, 1], 2],
  [{ numTasks: 9 }, "", [0, 1, 2], 3],
  [{ indices: [2, 0] }, "", [2, 0], 2]
] as const)("fetches only the tasks of %j (refusing %j)", ([options, refused, expected, fetched]) =>
  Effect.gen(function* () {
    const { provide, sent } = harness(options, (request) => request === refused)
    expect(yield* provide(tasks)).toEqual(expected.map((id) => ({ index: id, spec: Json.object({ id }) })))
    expect(sent("task")).toHaveLength(fetched)
  })
)

it.effect.each([
  [{ envName: "nope" }, "gym"],
  [{ split: "nope" }, "train, empty"],
  [{ indices: [3] }, "0 to 2"],
  [{ indices: [0], numTasks: 1 }, "one of them"],
  [{ taskToolsDiscoveryIndex: -1 }, "from 0"],
  [{ probeDeadline: "soon" }, "30 seconds"],
  [{ setupAttempts: 0 }, "at least 1"]
] as const)("says what to do about %j", ([options, remedy]) =>
  Effect.map(Effect.flip(harness(options).provide(tasks)), (error) => expect(error.remedy).toContain(remedy))
)

const report = Discovery.use((discovery) => discovery.report)

it.effect("reports failed probes as values, and strictly as an error", () =>
  Effect.gen(function* () {
    const refuse = (request: string) => request === "create 1"
    const { conflicts, failures } = yield* harness({ indices: [0, 1, 2, 9] }, refuse).provide(report)
    expect(failures.map(({ error, index }) => [index, error.reason])).toEqual([
      [1, "Refused"],
      [9, "NotFound"]
    ])
    expect(conflicts).toEqual(["varies"])
    const error = yield* Effect.flip(harness({ indices: [0, 1], strictDiscovery: true }, refuse).provide(tools))
    expect(error).toMatchObject({ reason: "Refused", message: "The probe of task 1 failed. No." })
    expect((yield* harness({ split: "empty", strictDiscovery: true }).provide(report)).failures).toEqual([])
  })
)

it.effect("asks once for a count that cannot be read, and warns once", () =>
  Effect.gen(function* () {
    const { provide, requests, warnings } = harness({ indices: [0, 1, 2] }, (request) => request === "num_tasks")
    expect((yield* provide(report)).failures).toHaveLength(3)
    expect(requests.filter((request) => request === "num_tasks")).toHaveLength(1)
    expect(warnings).toEqual(["The tools of task 0, 1, 2 are left out. No."])
  })
)

it.live("ends a probe at its deadline, and closes its session", () =>
  Effect.gen(function* () {
    const hang = (request: string) => (request === "task_tools 1" ? Effect.never : Effect.void)
    const { provide, sent } = harness({ indices: [0, 1], probeDeadline: 500 }, undefined, hang)
    const found = yield* provide(report)
    expect(names(found.tools)).toContain("own0")
    expect(found.failures).toMatchObject([{ index: 1, error: { message: expect.stringContaining("more than 500ms") } }])
    expect(sent("delete")).toEqual(["delete 0", "delete 1"])
  })
)

it.effect("without metadata, fetches no task", () =>
  Effect.gen(function* () {
    const { provide, requests } = harness({ includeMetadata: false })
    expect(yield* provide(tasks)).toEqual([0, 1, 2].map((index) => ({ index, spec: new Map() })))
    expect(requests).toEqual(["list_environments", "num_tasks"])
  })
)

it.effect("retries a failed set-up in a new session, after closing the old one", () =>
  Effect.gen(function* () {
    let failures = 2
    const { provide, requests } = harness({}, (request) => request === "task_tools 0" && failures-- > 0)
    expect(names((yield* provide(Effect.scoped(open(0)))).tools)).toContain("own0")
    const attempt = ["create 0", "prompt 0", "task_tools 0", "delete 0"]
    expect(requests.slice(1)).toEqual([...attempt, ...attempt, ...attempt])

    const broken = harness({ setupAttempts: 2 }, (request) => request === "task_tools 0")
    expect(yield* Effect.flip(broken.provide(open(0)))).toMatchObject({ reason: "Refused" })
    expect(broken.sent("delete")).toHaveLength(2)
  })
)
