import { expect, it } from "@effect/vitest"
import { Effect, Fiber, Layer, Schema } from "effect"
import { Definition, Environment, type ToolCall } from "effect-grpo"
import { Binding, Discovery, OpenReward, OrsServer } from "effect-grpo/ors"
import { MockBinding, MockDiscovery, MockEndpoint, MockOrsClient } from "effect-grpo/testing"
import restock from "../../../examples/environment.ts"
import { call, names, openReward, until } from "./support.ts"

const openFirst = Effect.gen(function* () {
  const task = yield* (yield* Discovery).task(0)
  return yield* (yield* Environment).open(task)
})
const spec = (name: string) => ({ name, description: "", inputSchema: null })

it.live("offers each episode of a batch exactly its own tools, and each can call them", () =>
  Effect.gen(function* () {
    const definition = Definition.make({
      name: "Scopes",
      splits: { train: [{ own: "read_a" }, { own: "sheet.read-b" }] },
      prompt: ({ own }) => `Use ${own}.`,
      tools: (tool) => [tool({ name: "finish", description: "End.", handler: () => ({ text: "", finished: true }) })],
      taskTools: ({ own }, tool) => [
        tool({
          name: own,
          description: "Read.",
          input: Schema.Struct({ from: Schema.Literal(own) }),
          handler: () => own
        })
      ]
    })
    const { url } = yield* OrsServer.serve(definition)
    yield* Effect.gen(function* () {
      const environment = yield* Environment
      const episodes = yield* Effect.forEach(yield* environment.tasks, environment.open, { concurrency: 2 })
      for (const [at, own] of ["read_a", "sheet.read-b"].entries()) {
        expect(names(episodes[at]!.tools)).toEqual(["finish", own])
        expect(episodes[at]!.tools).toEqual((yield* definition.start({ own })).tools)
        expect(yield* episodes[at]!.call(call(own, { from: own }))).toMatchObject({ text: own, isError: false })
        expect(yield* episodes[1 - at]!.call(call(own, { from: own }))).toMatchObject({ isError: true })
      }
      for (const episode of episodes) expect((yield* episode.call(call("finish"))).finished).toBe(true)
    }).pipe(Effect.scoped, Effect.provide(openReward(url, { envName: "Scopes" })))
  })
)

it.live("plays over HTTP exactly as in process", () =>
  Effect.gen(function* () {
    const calls = [
      call("nope"),
      call("order", { quantity: "lots" }),
      call("count_screws"),
      call("order", { quantity: 2 })
    ]
    const play = Effect.gen(function* () {
      const environment = yield* Environment
      const tasks = yield* environment.tasks
      const { call, prompt, tools } = yield* environment.open(tasks[0]!)
      return { tasks, prompt, tools, results: yield* Effect.forEach([...calls, ...calls], (one) => call(one)) }
    }).pipe(Effect.scoped)
    const { url } = yield* OrsServer.serve(restock)
    const remote = yield* Effect.provide(play, openReward(url, { split: "test" }))
    expect(remote).toEqual(yield* Effect.provide(play, Definition.layer(restock, { split: "test" })))
    expect(remote.results[3]).toEqual({ text: "Ordered 2.", reward: 1, finished: true, isError: false })
  })
)

it.live("keeps two layers in one program apart", () =>
  Effect.gen(function* () {
    const { url } = yield* OrsServer.serve(restock)
    const count = Environment.use(({ tasks }) => Effect.map(tasks, ({ length }) => length))
    const both = Effect.all([count, Effect.provide(count, openReward(url, { split: "test" }))])
    expect(yield* Effect.provide(both, openReward(url))).toEqual([3, 1])
  })
)

it.live.each(["setup", "call", "idle"])("releases every session when interrupted during %s", (stage) =>
  Effect.gen(function* () {
    let open = 0
    let waiting = 0
    const reach = (here: string) =>
      here === stage
        ? Effect.andThen(
            Effect.sync(() => waiting++),
            Effect.never
          )
        : Effect.void
    const definition = Definition.make({
      name: "slow",
      splits: { train: [{}] },
      setup: () =>
        Effect.acquireRelease(
          Effect.sync(() => open++),
          () => Effect.sync(() => open--)
        ).pipe(Effect.andThen(reach("setup"))),
      prompt: () => "Go.",
      tools: (tool) => [tool({ name: "wait", description: "", handler: () => Effect.as(reach("call"), "") })]
    })
    const { url } = yield* OrsServer.serve(definition)
    const play = openFirst.pipe(
      Effect.flatMap((episode) => episode.call(call("wait"))),
      Effect.andThen(reach("idle")),
      Effect.scoped
    )
    const fiber = yield* Effect.replicateEffect(play, 10, { concurrency: 10 }).pipe(
      Effect.provide(openReward(url)),
      Effect.forkChild
    )
    yield* until(() => waiting === 10)
    expect(open).toBe(10)
    yield* Fiber.interrupt(fiber)
    expect(open).toBe(0)
  })
)

it.live("reports a failed set-up", () =>
  Effect.gen(function* () {
    const definition = Definition.make({
      name: "broken",
      splits: { train: [{}] },
      setup: () => Effect.fail("no database"),
      prompt: () => ""
    })
    const { url } = yield* OrsServer.serve(definition)
    const error = yield* openFirst.pipe(Effect.scoped, Effect.provide(openReward(url)), Effect.flip)
    expect(error).toMatchObject({ reason: "Setup", message: expect.stringContaining("no database") })
  })
)

it.live("binds calls so that they run in order, and none is sent after finished", () =>
  Effect.gen(function* () {
    const log: Array<string> = []
    const send = Effect.fnUntraced(function* ({ name }: ToolCall) {
      log.push(`start ${name}`)
      yield* Effect.sleep(name === "slow" ? 20 : 0)
      log.push(`end ${name}`)
      return { text: "", reward: null, finished: name === "last", isError: false }
    })
    const session = { id: "s", prompt: Effect.succeed(""), tools: Effect.succeed([]), call: send }
    const bound = (yield* Binding).bind(session, { tools: [spec("slow"), spec("last")] }).call
    const results = yield* Effect.forEach(["slow", "nope", "last", "slow"], (name) => bound(call(name)), {
      concurrency: 4
    })
    expect(log).toEqual(["start slow", "end slow", "start last", "end last"])
    expect(results.map(({ isError }) => isError)).toEqual([false, true, false, true])
  }).pipe(Effect.provide(Binding.layer()))
)

it.effect("runs on mocks alone", () =>
  Effect.gen(function* () {
    const episode = yield* openFirst
    expect(names(episode.tools)).toEqual(["echo", "hint"])
    expect((yield* episode.call(call("hint"))).text).toBe("scripted")
    expect(yield* episode.call(call("echo", { text: "red" }))).toMatchObject({ reward: 1, finished: true })
  }).pipe(
    Effect.provide(
      OpenReward.layerEnvironment().pipe(
        Layer.provideMerge(MockDiscovery.layer({ sharedTools: [spec("echo")], taskTools: [spec("hint")] })),
        Layer.provide([
          MockEndpoint.layer(),
          MockOrsClient.layer(),
          MockBinding.layer({ respond: ({ name }) => (name === "hint" ? { text: "scripted" } : undefined) })
        ])
      )
    )
  )
)
