import { expect, it } from "@effect/vitest"
import { Effect, Stream } from "effect"
import { ChatSession } from "effect-grpo/serve"
import { MockPolicy } from "effect-grpo/testing"
import { adding, mocks } from "./support.ts"

const episode = (finished = false) => ({
  tools: [{ name: "add", description: "", inputSchema: null }],
  call: () => Effect.succeed({ text: "3", reward: null, finished, isError: false })
})
const told = (session: ChatSession.ChatSession, text: string) =>
  Effect.map(Stream.runCollect(session.send(text)), (events) =>
    events.map((one) => one.text ?? `[${one.ending ?? one._tag}]`).join("")
  )

it.effect("runs the calls, and goes on in the same sequence", () =>
  Effect.gen(function* () {
    const session = yield* ChatSession.make({ system: "Be.", episode: episode() })
    expect(yield* told(session, "Add.")).toBe("Hm.Let me see.[Call][Result]It is 3.[replied]")
    yield* told(session, "Again.")
    const { samples } = yield* MockPolicy.History
    expect(samples[2].context).toMatch(
      /^offer: add null\nsystem: Be.¶\nuser: Add.*"b": 2.0.*It is 3.¶\nuser: Again.¶\nassistant: $/s
    )
    expect(yield* told(yield* ChatSession.make({ episode: episode(true) }), "Add.")).toMatch(/\[Result]\[finished]$/)
    expect(yield* told(yield* ChatSession.make({ episode: episode(), maxToolCallingIterations: 0 }), "Add.")).toMatch(
      /see\.\[turn_limit]$/
    )
  }).pipe(Effect.provide(mocks({ turns: adding })))
)

it.effect("ends a turn that was cut short, and fails once the context is full", () =>
  Effect.gen(function* () {
    const session = yield* ChatSession.make({ maxTokens: 2 })
    expect([yield* told(session, "a"), yield* told(session, "b")]).toEqual(["He[token_limit]", "He[token_limit]"])
    expect((yield* MockPolicy.History).samples[1].context).toBe("user: a¶\nassistant: He¶\nuser: b¶\nassistant: ")
    expect((yield* Effect.flip(told(session, "c")))._tag).toBe("ContextOverflow")
  }).pipe(Effect.provide(mocks({ turns: ["Hello"], contextLength: 60 })))
)
