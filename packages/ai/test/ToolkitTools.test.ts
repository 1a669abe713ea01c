import { expect, it } from "@effect/vitest"
import { Cause, Effect, Schema } from "effect"
import { Definition, Json } from "effect-grpo"
import { ToolkitTools } from "effect-grpo/ai"
import { Tool, Toolkit } from "effect/ai"

const amount = Schema.Struct({ amount: Schema.Int })
const Till = Toolkit.make(
  Tool.make("pay", { description: "Pay in.", parameters: amount, success: Schema.Struct({ total: Schema.Int }) }),
  Tool.make("refund", { parameters: amount, failure: Schema.Struct({ why: Schema.String }), failureMode: "return" }),
  Tool.make("kick", { success: Schema.String })
)
const Handlers = Till.toLayer({
  pay: ({ amount }) => Effect.map(ToolkitTools.currentEpisode(), ({ state }) => ({ total: (state.total += amount) })),
  refund: () => Effect.fail({ why: "No refunds." }),
  kick: () => Effect.die(new Error("It fell over."))
})

it.effect("a toolkit is an environment's tools, with a grade and a state for each episode", () =>
  Effect.gen(function* () {
    const tools = yield* ToolkitTools.make(Till, {
      grade: ({ result }, { task }) =>
        result.total >= task.price ? { reward: Number(result.total === task.price), finished: true } : undefined
    })
    const till = Definition.make({ name: "till", splits: {}, setup: () => ({ total: 0 }), prompt: () => "Pay.", tools })
    const [one, other] = [yield* till.start({ price: 5 }), yield* till.start({ price: 5 })]
    const call = (episode, name: string, input = {}) => episode.call({ name, arguments: Json.object(input) })

    const plain = Definition.tool({ name: "pay", description: "Pay in.", input: amount, handler: () => "" })
    expect([one.tools[0], one.tools[2].inputSchema]).toEqual([plain.spec, null])
    expect(yield* call(one, "pay", { amount: 2 })).toEqual({
      text: '{"total":2}',
      reward: null,
      finished: false,
      isError: false
    })
    expect(yield* call(other, "pay", { amount: 6 })).toMatchObject({ reward: 0, finished: true })
    expect(yield* call(one, "pay", { amount: "lots" })).toMatchObject({
      isError: true,
      text: expect.stringContaining("amount")
    })
    expect(yield* call(one, "refund", { amount: 1 })).toMatchObject({ isError: true, text: '{"why":"No refunds."}' })
    expect(yield* call(one, "kick")).toMatchObject({ isError: true, text: "It fell over." })
    expect(yield* call(one, "pay", { amount: 3 })).toMatchObject({ reward: 1, finished: true })
  }).pipe(Effect.provide(Handlers))
)

it.effect("a grade sees the arguments and may be an Effect, and its fault never reaches the model", () =>
  Effect.gen(function* () {
    const [pay] = yield* ToolkitTools.make(Till, {
      grade: ({ input }) => (input.amount > 0 ? Effect.succeed({ reward: input.amount }) : JSON.parse("{"))
    })
    const run = (amount: number) => pay.run(Json.object({ amount }), { task: {}, state: { total: 0 } })
    expect((yield* run(2)).reward).toBe(2)
    expect(Cause.hasDies((yield* Effect.exit(run(0))).cause)).toBe(true)
  }).pipe(Effect.provide(Handlers))
)
