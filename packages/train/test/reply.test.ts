import { describe, expect, it } from "@effect/vitest"
import { Effect, Logger, Result, Schema } from "effect"
import { Json } from "effect-grpo"
import { MockAgent, MockChat, MockEnvironment, MockLearner, MockPolicy, MockReward } from "effect-grpo/testing"
import { Evaluation, Grpo } from "effect-grpo/train"
import { encodeTrajectory } from "../../core/src/internal.ts"
import { mocks, outage, train } from "./support.ts"
import { TrajectoryRow } from "./trajectoryRow.ts"

const { call, decode } = MockChat

const tools: Record<string, MockEnvironment.Tool> = {
  look: () => ({ text: "a table" }),
  claim: () => ({ text: "passed", reward: 1, finished: true }),
  tip: () => ({ reward: 0.5 }),
  broken: () => ({ text: "summary is missing", isError: true }),
  crash: () => Effect.fail(outage)
}

const play = (turns: ReadonlyArray<string>, settings: Grpo.Settings, environment: MockEnvironment.Options = {}) => {
  const logged: Array<string> = []
  return Effect.gen(function* () {
    const [{ metrics, trajectories }] = yield* train(settings)
    const { calls } = yield* MockEnvironment.Sessions
    const [row] = (yield* MockLearner.History).objectives[0].rows
    return {
      trajectory: trajectories[0],
      metrics,
      logged,
      sent: calls.map((sent) => `${sent.name} ${Json.stringify(sent.arguments)}`),
      trained: decode(row.tokens.filter((_, at) => row.mask[at] === 1)),
      roles: trajectories[0].messages.map(({ role }) => role[0]).join("")
    }
  }).pipe(
    Effect.provide(Logger.layer([Logger.make(({ message }) => logged.push(String(message)))])),
    Effect.provide(
      mocks({ environment: { tools, ...environment }, policy: { turns }, reward: MockReward.layer({ perCall: 0.25 }) })
    )
  )
}

describe("a nudge", () => {
  const onReply = { action: "nudge" } as const

  it.effect("is a user's message that carries no loss, and the episode goes on", () =>
    Effect.gen(function* () {
      const { trained, trajectory } = yield* play(["Done.", call("claim")], {
        onReply: { action: "nudge", message: "Claim it." }
      })
      expect(trajectory).toMatchObject({ ending: "finished", outcome: 1, automaticCalls: [] })
      expect(decode(trajectory.tokens)).toContain("Done.¶\nuser: Claim it.¶\nassistant: ")
      expect(trained).toBe(`Done.¶${call("claim")}¶`)
    })
  )

  it.effect("is sent at most `limit` times in an episode, whatever comes between", () =>
    Effect.gen(function* () {
      const stubborn = yield* play(["No."], { onReply })
      expect([stubborn.trajectory.ending, stubborn.roles]).toEqual(["replied", "uauaua"])
      expect(stubborn.trajectory.messages[2].content).toContain("Call a tool")
      const once = yield* play(["No.", call("look"), "No."], { onReply: { ...onReply, limit: 1 } })
      expect([once.trajectory.ending, once.roles]).toEqual(["replied", "uauata"])
    })
  )

  it.effect("uses up no round, and is not sent when no round is left", () =>
    Effect.gen(function* () {
      const { roles, trajectory } = yield* play(["No.", call("look"), "No."], { onReply, maxToolCallingIterations: 1 })
      expect([trajectory.ending, roles]).toEqual(["replied", "uauata"])
    })
  )

  it.effect("that does not fit ends the episode at the token limit, and adds no tokens", () =>
    Effect.gen(function* () {
      const { trajectory } = yield* play(["No."], { onReply, maxCompletionLength: 20 })
      expect([trajectory.ending, decode(trajectory.tokens.slice(-4))]).toEqual(["token_limit", "No.¶"])
    })
  )
})

describe("a call for a reply", () => {
  const calling = (tool: string) => ({ onReply: { action: "call", tool } }) as const

  it.effect("gives the outcome, but is not the model's and is not trained on", () =>
    Effect.gen(function* () {
      const { metrics, roles, sent, trained, trajectory } = yield* play([call("look"), "Done."], calling("claim"))
      expect(sent).toContain("claim {}")
      expect(trajectory).toMatchObject({ ending: "finished", outcome: 1, reward: 1.25, calls: [{ name: "look" }] })
      expect(metrics).toMatchObject({ "tools/call_frequency": 1, "tools/automatic_call_frequency": 1 })
      expect([roles, trained]).toEqual(["uata", `${call("look")}¶Done.¶`])
      expect(decode(trajectory.tokens)).toMatch(/Done\.¶$/)
      const row = yield* Schema.decodeEffect(TrajectoryRow)(Json.fromPlain(encodeTrajectory(1, trajectory)))
      expect(row.automatic_calls).toEqual([{ name: "claim", text: "passed", reward: 1 }])
    })
  )

  it.effect("takes plain or lossless arguments", () =>
    Effect.gen(function* () {
      const lossless = Result.getOrThrow(Json.parse('{"z":1.0,"2":[]}')) as Json.JsonObject
      for (const values of [{ a: { b: null } }, lossless]) {
        const { sent } = yield* play(["Done."], { onReply: { action: "call", tool: "claim", arguments: values } })
        expect(sent[0]).toBe(`claim ${Json.stringify(values)}`)
      }
    })
  )

  it.effect("ends the episode even if the result does not", () =>
    Effect.gen(function* () {
      const tipped = yield* play(["Done."], calling("tip"))
      expect(tipped).toMatchObject({ trajectory: { ending: "replied", outcome: 0.5 }, roles: "ua", logged: [] })
    })
  )

  it.effect("is made after the last round, but not at a limit", () =>
    Effect.gen(function* () {
      const settings = { ...calling("claim"), maxToolCallingIterations: 1 }
      const played = yield* Effect.all([
        play([call("look"), "Done."], settings),
        play([call("look")], settings),
        play(["Done."], { ...settings, maxCompletionLength: 3 })
      ])
      expect(played.map(({ trajectory }) => [trajectory.ending, trajectory.outcome])).toEqual([
        ["finished", 1],
        ["turn_limit", 0],
        ["token_limit", 0]
      ])
    })
  )

  it.effect.each([
    ["meets an outage", "crash", outage.message],
    ["gives an error", "broken", "summary is missing"]
  ])("that %s fails its episode", ([, tool, cause]) =>
    Effect.gen(function* () {
      const [{ trajectories }] = yield* train(calling(tool))
      expect(trajectories).toMatchObject([
        { ending: "failed", error: { message: expect.stringContaining(cause) } },
        { ending: "finished" }
      ])
    }).pipe(
      Effect.provide(
        mocks({ environment: { tools }, policy: { turns: ({ key }) => (key.episode === 0 ? "Done." : call("claim")) } })
      )
    )
  )

  it.effect("of an unknown tool is refused before anything is sampled", () =>
    Effect.gen(function* () {
      expect(yield* Effect.flip(train(calling("clam")))).toMatchObject({
        _tag: "InputError",
        message: expect.stringContaining('"clam"'),
        remedy: "Choose one of: look, claim, tip, broken, crash."
      })
      expect((yield* MockPolicy.History).samples).toEqual([])
      expect((yield* MockEnvironment.Sessions).counts.open).toBe(0)
    }).pipe(Effect.provide(mocks({ environment: { tools } })))
  )

  it.effect("is made in an evaluation too", () =>
    Effect.gen(function* () {
      const { summary } = yield* Evaluation.run({ name: "test", numGenerations: 1, ...calling("claim") })
      expect(summary).toMatchObject({ outcome: 1, endings: { finished: 4 } })
    }).pipe(Effect.provide([MockAgent.layer({ turns: ["Done."] }), mocks({ environment: { tools } })]))
  )
})

it.effect("an environment that grades replies has the first word, and its grading is no call of the model's", () =>
  Effect.gen(function* () {
    const submit = (reply: string) => (reply === "42" ? { reward: 0.75, finished: true } : { reward: 0 })
    const onReply = { action: "call", tool: "claim" } as const
    expect(yield* play(["42"], { onReply }, { submit })).toMatchObject({ trajectory: { reward: 0.75 }, sent: [] })
    expect((yield* play(["41"], { onReply }, { submit })).trajectory).toMatchObject({
      outcome: 1,
      automaticCalls: [{ name: "" }, { name: "claim" }]
    })
    const nudged = yield* play(["41", "42"], { onReply: { action: "nudge" } }, { submit })
    expect(nudged).toMatchObject({ trajectory: { ending: "finished", reward: 0.75 }, roles: "uaua" })
  })
)

it.effect.each<[unknown, string]>([
  ["nudge", 'onReply: expected an object whose action is "end", "nudge" or "call"'],
  [{ action: "retry" }, 'onReply: expected an object whose action is "end", "nudge" or "call"'],
  [{ action: "call" }, "onReply.tool: missing"],
  [{ action: "call", tool: "claim", arguments: [] }, "onReply.arguments: expected"],
  [{ action: "nudge", limit: Infinity }, "onReply.limit: expected"],
  [{ action: "nudge", message: "" }, "onReply.message: expected"],
  [{ action: "end", tool: "claim" }, "onReply.tool: no such name"]
])("onReply %j is refused", ([onReply, words]) =>
  Effect.gen(function* () {
    expect(yield* Effect.flip(Grpo.validate({ onReply } as Grpo.Settings))).toMatchObject({
      message: expect.stringContaining(words),
      remedy: "Correct the setting."
    })
  })
)
