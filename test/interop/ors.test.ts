import { expect, it } from "@effect/vitest"
import { Effect, Redacted, Schema } from "effect"
import { Definition, Environment, Json } from "effect-grpo"
import { Discovery, OrsServer } from "effect-grpo/ors"
import { spawn } from "node:child_process"
import { fileURLToPath } from "node:url"
import { call, names, openReward } from "../../packages/ors/test/support.ts"
import { oracle } from "../support/oracle.ts"

/** Long enough for many chunks, most of which begin with whitespace. */
const long = "   \u2028\u00a0\u0085 😀".repeat(4000)

const officialServer = Effect.gen(function* () {
  const script = fileURLToPath(new URL("../oracle/ors_server.py", import.meta.url))
  const child = yield* Effect.acquireRelease(
    Effect.sync(() => spawn(process.env.ORACLE_PYTHON!, [script], { stdio: ["ignore", "pipe", "inherit"] })),
    (child) => Effect.sync(() => child.kill())
  )
  return yield* Effect.callback<string>((resume) => {
    child.stdout.once("data", (line: Buffer) => resume(Effect.succeed(line.toString().trim())))
    child.once("exit", (code) => resume(Effect.die(`ors_server.py exited with ${code}`)))
  })
})

it.live("our client plays an episode on the official server", () =>
  Effect.gen(function* () {
    const url = yield* officialServer
    yield* Effect.gen(function* () {
      expect(names(yield* (yield* Discovery).tools)).toEqual(["echo", "hint"])
      const environment = yield* Environment
      const [, task] = yield* environment.tasks
      expect(Json.stringify(task!.spec)).toBe('{"word":"green","weight":2.0}')

      const episode = yield* environment.open(task!)
      // One session, so the probe's has been deleted.
      expect(episode.prompt).toBe("sessions=1 secret_length=11")
      expect((yield* episode.call(call("echo", { text: long }))).text).toBe(long)
      expect(yield* episode.call(call("echo", { text: 1 }))).toMatchObject({ isError: true })
      expect(yield* episode.call(call("echo", { text: "raise" }))).toMatchObject({ isError: true })
      const { text } = yield* episode.call(call("hint"))
      expect(yield* episode.call(call("echo", { text }))).toEqual({
        text: "green",
        reward: 1,
        finished: true,
        isError: false
      })
    }).pipe(Effect.scoped, Effect.provide(openReward(url, {}, { secrets: { token: Redacted.make("fake-secret") } })))
  })
)

it.live("the official client plays an episode on our server", () =>
  Effect.gen(function* () {
    let teardowns = 0
    const tasks = [{ word: "red" }, { word: "green" }]
    const definition = Definition.make({
      name: "echo",
      splits: { train: tasks },
      setup: () => Effect.addFinalizer(() => Effect.sync(() => teardowns++)),
      prompt: () => "Echo the hint.",
      tools: (tool) => [
        tool({
          name: "echo",
          description: "Say the word.",
          input: Schema.Struct({ text: Schema.String }),
          handler: ({ text }, { task }) => (text === task.word ? { text, reward: 1, finished: true } : text)
        })
      ],
      taskTools: ({ word }, tool) => [tool({ name: "hint", description: "Show the word.", handler: () => word })]
    })
    const { url } = yield* OrsServer.serve(definition)
    const calls = [
      ["echo", { text: long }],
      ["echo", { text: 1 }],
      ["hint", {}],
      ["echo", { text: "green" }]
    ]
    expect(yield* Effect.promise(() => oracle("ors_client.py", { url, name: "echo", calls }))).toEqual({
      splits: ["train"],
      tasks,
      shared: ["echo"],
      tools: ["echo", "hint"],
      prompt: "Echo the hint.",
      results: [
        { text: long, reward: null, finished: false },
        { error: "Invalid arguments. text: Expected string" },
        { text: "green", reward: null, finished: false },
        { text: "green", reward: 1, finished: true }
      ]
    })
    expect(teardowns).toBe(1)
  })
)
