import { expect, it } from "@effect/vitest"
import { Effect, Layer, Schema, Stream } from "effect"
import { ChatLanguageModel } from "effect-grpo/ai"
import { MockChat, MockPolicy } from "effect-grpo/testing"
import { Chat, LanguageModel, Tool, Toolkit } from "effect/ai"

const saying = (turns: MockPolicy.Options["turns"], options = {}) =>
  Effect.provide([
    Layer.provideMerge(ChatLanguageModel.layer(options), Layer.merge(MockChat.layer(), MockPolicy.layer({ turns }))),
    Maths.toLayer({ add: ({ a, b }) => Effect.succeed({ sum: a + b }), stop: () => Effect.void })
  ])
const contexts = MockPolicy.History.useSync(({ samples }) => samples.map(({ context }) => context))

const Maths = Toolkit.make(
  Tool.make("add", {
    parameters: Schema.Struct({ a: Schema.Int, b: Schema.Int }),
    success: Schema.Struct({ sum: Schema.Int })
  }),
  Tool.make("stop")
)

it.effect("calls a tool, and reads its result in the next turn", () =>
  Effect.gen(function* () {
    const chat = yield* Chat.fromPrompt([{ role: "system", content: "Be brief." }])
    const first = yield* chat.generateText({ prompt: "1 + 2?", toolkit: Maths })
    expect([first.finishReason, first.toolResults[0].result]).toEqual(["tool-calls", { sum: 3 }])
    const second = yield* chat.generateText({ prompt: [], toolkit: Maths })
    expect([second.reasoningText, second.text, second.finishReason]).toEqual(["Easy.", "It is 3.", "stop"])
    const context = (yield* contexts)[1]
    expect(context).toBe(
      'offer: add {"type":"object","properties":{"a":{"type":"integer"},"b":{"type":"integer"}},"required":["a","b"]}\noffer: stop null\n' +
        'system: Be brief.¶\nuser: 1 + 2?¶\nassistant: CALL add {"a":1,"b":2}¶\ntool: {"sum":3}¶\nassistant: '
    )
    expect(second.usage.inputTokens.total).toBe(context.length)
    expect((yield* MockPolicy.History).open.size).toBe(0)
  }).pipe(saying(({ key }) => [MockChat.call("add", { a: 1, b: 2 }), "<think>Easy.</think>\nIt is 3."][key.group]))
)

it.effect("streams a turn token by token, and says when it was cut short", () =>
  Effect.gen(function* () {
    const parts = yield* Stream.runCollect(LanguageModel.streamText({ prompt: "Go." }))
    expect(parts.map((part) => part.delta ?? part.reason ?? part.type).join("|")).toBe(
      "reasoning-start|H|m|reasoning-end|text-start|A|n|text-end|length"
    )
  }).pipe(saying(["<think>Hm</think>Answer"], { maxTokens: 19 }))
)

it.effect("asks for an object by its schema", () =>
  Effect.gen(function* () {
    const { value } = yield* LanguageModel.generateObject({
      prompt: "Count.",
      schema: Schema.Struct({ n: Schema.Int })
    })
    expect(value).toEqual({ n: 2 })
    expect((yield* contexts)[0]).toContain(
      'Count.\n\nAnswer with nothing but JSON that fits this schema: {"type":"object"'
    )
  }).pipe(saying(['```json\n{"n": 2}\n```']))
)

it.effect("offers only a chosen tool, and fails with Effect AI's errors", () =>
  Effect.gen(function* () {
    const reasonOf = (options) =>
      Effect.map(Effect.flip(LanguageModel.generateText(options)), ({ reason }) => reason._tag)
    expect(yield* reasonOf({ prompt: "Go.", toolkit: Maths, toolChoice: { tool: "stop" } })).toBe("InvalidOutputError")
    expect(yield* contexts).toEqual(["offer: stop null\nuser: Go.¶\nassistant: "])
    expect(yield* reasonOf({ prompt: "x".repeat(9000) })).toBe("InvalidRequestError")
    const picture = { type: "file", mediaType: "image/png", data: new Uint8Array() }
    expect(yield* reasonOf({ prompt: [{ role: "user", content: [picture] }] })).toBe("InvalidUserInputError")
  }).pipe(saying(["No."]))
)

it.effect("names a tool that the model made up", () =>
  Effect.gen(function* () {
    const { reason } = yield* Effect.flip(LanguageModel.generateText({ prompt: "Go.", toolkit: Maths }))
    expect(reason).toMatchObject({ _tag: "ToolNotFoundError", toolName: "divide" })
  }).pipe(saying([MockChat.call("divide")]))
)
