import { expect, it } from "@effect/vitest"
import { Effect, Layer, Stream } from "effect"
import { ChatLanguageModel, LanguageModelAgent } from "effect-grpo/ai"
import { MockChat, MockPipeline } from "effect-grpo/testing"
import { Evaluation } from "effect-grpo/train"
import { AiError, LanguageModel } from "effect/ai"

const evaluate = (model) =>
  Effect.provide(Evaluation.run({ name: "any", numGenerations: 1 }), Layer.provide(LanguageModelAgent.layer(), model))

it.effect("any LanguageModel plays, even our own", () => {
  const turns = ({ context }) =>
    context.includes("There is no tool") ? MockChat.call("answer", { value: "yes" }) : MockChat.call("absent")
  return evaluate(ChatLanguageModel.layer()).pipe(
    Effect.map(({ trajectories }) =>
      expect(trajectories.map(({ calls, outcome }) => [calls.length, outcome])).toEqual([[2, 1]])
    ),
    Effect.provide(MockPipeline.layer({ policy: { turns }, environment: { tasks: 1 } }))
  )
})

it.effect("a provider that refuses every call's arguments still ends its episode", () => {
  const reason = new AiError.ToolParameterValidationError({ toolName: "answer", description: "Not JSON." })
  const broken = LanguageModel.make({
    generateText: () => Effect.fail(AiError.make({ module: "", method: "", reason })),
    streamText: () => Stream.empty
  })
  return evaluate(Layer.effect(LanguageModel.LanguageModel, broken)).pipe(
    Effect.map(({ trajectories: [{ calls, ending }] }) => expect([ending, calls.length]).toEqual(["token_limit", 8])),
    Effect.provide(MockPipeline.layer())
  )
})
