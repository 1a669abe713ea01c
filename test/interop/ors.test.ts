import { expect, it } from "@effect/vitest"
import { Effect, Layer, Option, Redacted, Schema } from "effect"
import { Definition, Environment, Json, Reward } from "effect-grpo"
import { Discovery, OpenReward, OrsServer } from "effect-grpo/ors"
import { MockAgent, MockRunStore } from "effect-grpo/testing"
import { Evaluation } from "effect-grpo/train"
import { spawn } from "node:child_process"
import { fileURLToPath } from "node:url"
import { knownDomains } from "../../packages/ors/src/endpoint/secretDomains.ts"
import { call, names, openReward } from "../../packages/ors/test/support.ts"
import { badNetwork } from "../support/badNetwork.ts"
import { oracle } from "../support/oracle.ts"

/** Long enough for many chunks, most of which begin with whitespace. */
const long = "   \u2028\u00a0\u0085 😀".repeat(4000)

const officialServer = Effect.fnUntraced(function* (sdk: string) {
  const script = fileURLToPath(new URL("../oracle/ors_server.py", import.meta.url))
  const child = yield* Effect.acquireRelease(
    Effect.sync(() => spawn(process.env.ORACLE_PYTHON!, [script, sdk], { stdio: ["ignore", "pipe", "inherit"] })),
    (child) => Effect.sync(() => child.kill())
  )
  return yield* Effect.callback<string>((resume) => {
    child.stdout.once("data", (line: Buffer) => resume(Effect.succeed(line.toString().trim())))
    child.once("exit", (code) => resume(Effect.die(`ors_server.py exited with ${code}`)))
  })
})

const open = Environment.use((environment) => environment.open({ index: 0, spec: new Map() }))
const sdks = ["openreward", "ors-sdk"]

it.live.each(sdks)("our client plays an episode on the server of %s", (sdk) =>
  Effect.gen(function* () {
    const url = yield* officialServer(sdk)
    yield* Effect.gen(function* () {
      expect(names(yield* (yield* Discovery).tools)).toEqual(["echo", "hint"])
      const environment = yield* Environment
      const [, task] = yield* environment.tasks
      expect(Json.stringify(task!.spec)).toBe('{"word":"green","weight":2.0}')

      const episode = yield* environment.open(task!)
      // The probe's session has been deleted.
      expect(episode.prompt).toBe("open=1 all=2 secret_length=11")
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

it.live.each(sdks)("on the server of %s, discovery can be off, and an index costs one probe", (sdk) =>
  Effect.gen(function* () {
    const url = yield* officialServer(sdk)
    yield* Effect.gen(function* () {
      const episode = yield* open
      expect([episode.prompt, names(episode.tools)]).toEqual(["open=1 all=1 secret_length=0", ["echo"]])
      expect(yield* episode.call(call("hint"))).toMatchObject({ isError: true })
    }).pipe(Effect.scoped, Effect.provide(openReward(url, { discoverTaskTools: false })))

    yield* Effect.gen(function* () {
      expect(names(yield* (yield* Discovery).tools)).toEqual(["echo", "hint"])
      yield* Effect.replicateEffect(Effect.scoped(open), 3, { concurrency: 3 })
      const last = yield* open
      // The episode above, one probe and four episodes.
      expect(last.prompt).toBe("open=1 all=6 secret_length=0")
      expect((yield* last.call(call("hint"))).text).toBe("red")
    }).pipe(Effect.scoped, Effect.provide(openReward(url, { indices: [0, 1], taskToolsDiscoveryIndex: 1 })))
  })
)

it.live.each(sdks)("on the server of %s, results come whole through a bad network, and no session is left", (sdk) =>
  Effect.gen(function* () {
    const url = yield* officialServer(sdk)
    const network = badNetwork(url, 3, 0.3)
    const play = Effect.scoped(Effect.flatMap(open, (episode) => episode.call(call("echo", { text: long }))))
    const outcomes = yield* Effect.replicateEffect(Effect.option(play), 60, { concurrency: 6 }).pipe(
      Effect.provide(openReward(yield* network.url, { retries: { attempts: 20, pause: 1 } }))
    )
    const results = outcomes.filter(Option.isSome)
    expect(results.length).toBeGreaterThan(40)
    expect(results.every(({ value }) => value.text === long)).toBe(true)
    expect((yield* Effect.provide(Effect.scoped(open), openReward(url))).prompt).toMatch(/^open=1 /)
  })
)

it.live("a reply goes to the terminal tool of the server's second environment", () =>
  Effect.gen(function* () {
    const url = yield* officialServer("openreward")
    yield* Effect.gen(function* () {
      const episode = yield* open
      expect(names(episode.tools)).toEqual(["echo", "hint"])
      expect(yield* episode.submit!("red")).toMatchObject({ reward: 1, finished: true })
    }).pipe(Effect.scoped, Effect.provide(openReward(url, { envName: "Graded" })))
  })
)

it.live("both official clients and TRL's OpenRewardSpec play episodes on our server", () =>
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
    const { url } = yield* OrsServer.serve(definition, { apiKey: Redacted.make("fake-key") })
    const calls = [
      ["echo", { text: long }],
      ["echo", { text: 1 }],
      ["hint", {}],
      ["echo", { text: "green" }]
    ]
    const seen = {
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
    }
    expect(yield* Effect.promise(() => oracle("ors_client.py", { url, name: "echo", calls }))).toEqual({
      openreward: seen,
      "ors-sdk": seen,
      trl: { word: "green", prompt: "Echo the hint.", echoed: "green", rewards: [1] }
    })
    // Three episodes and TRL's probe.
    expect(teardowns).toBe(4)
  })
)

it("each secret that the official client knows has the same domains here", async () => {
  const known = Object.entries(await oracle("ors_secrets.py", null))
  expect(known.length).toBeGreaterThan(20)
  expect(known.map(([name]) => [name, knownDomains(name)?.toSorted()])).toEqual(
    known.map(([name, domains]) => [name, domains.toSorted()])
  )
})

it.live("the official server gives a prompt as messages, and judges a group", () =>
  Effect.gen(function* () {
    const url = yield* officialServer("openreward")
    const unannounced = yield* Effect.flip(Effect.provide(OpenReward.judge, openReward(url)))
    expect(unannounced.message).toContain("does not announce supports_score_group")

    const Judged = Layer.unwrap(
      Effect.map(OpenReward.judge, (scoreGroup) => Reward.layerWeighted({ judge: { scoreGroup } }))
    )
    const turns = ({ key, turn }) => (turn < key.episode ? { name: "hint" } : "<think>Hm.</think>Done.")
    const { trajectories } = yield* Effect.provide(Evaluation.run({ name: "a", numGenerations: 3 }), [
      Layer.provideMerge(Judged, openReward(url, { envName: "judged" })),
      MockAgent.layer({ turns }),
      MockRunStore.layer()
    ])
    expect(Json.stringify(trajectories[0].messages.slice(0, 4).map(Object.values))).toBe(
      '[["system","Be kind."],["user","Go."],["assistant","",[{"name":"hint","arguments":{"n":1.0}}]],["tool","hint","A colour."]]'
    )
    expect(trajectories.map(({ rewards }) => rewards.judge)).toEqual([1, 3, 5, undefined, undefined, undefined])
  })
)

it.live("the official client and ours hold a conversation on our server", () =>
  Effect.gen(function* () {
    const messages = [
      { role: "system", content: "Be kind." },
      { role: "user", content: "Book." }
    ]
    const onReply = (reply: string) => (reply === "When?" ? "Friday." : { reward: 1, finished: true })
    const { url } = yield* OrsServer.serve(
      Definition.make({ name: "desk", splits: { train: [{}] }, prompt: () => messages, onReply })
    )
    const replies = ["When?", "Booked."]
    expect(yield* Effect.promise(() => oracle("ors_conversation.py", { url, name: "desk", replies }))).toEqual({
      messages,
      answers: [
        ["Friday.", null, false],
        ["", 1, true]
      ]
    })
    const layers = Layer.mergeAll(openReward(url), MockAgent.layer({ turns: replies }), MockRunStore.layer())
    const [ours] = (yield* Effect.provide(Evaluation.run({ name: "a", numGenerations: 1 }), layers)).trajectories
    expect([ours.outcome, ours.messages.map(({ content }) => content)]).toEqual([
      1,
      ["Be kind.", "Book.", "When?", "Friday.", "Booked."]
    ])
  })
)
