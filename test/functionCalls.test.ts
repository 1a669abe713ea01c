/** Training through a real `Chat` with Qwen3.5's habits. `MockPolicy` spells ASCII in that tokenizer's own ids. */
import { expect, it } from "@effect/vitest"
import { Effect, Layer, Schema } from "effect"
import { Chat, Definition, Reward } from "effect-grpo"
import { MockChat, MockLearner, MockPolicy, MockRunStore } from "effect-grpo/testing"
import { decode, functions, layer } from "../packages/chat/test/fixtures.ts"
import { quiet, train } from "../packages/train/test/support.ts"

const search = (limit: string) =>
  `<tool_call>\n<function=search>\n<parameter=limit>\n${limit}\n</parameter>\n</function>\n</tool_call>`

/** Episode n says the turns of `scripts[n]`. `received` collects what reaches the tool. */
const world = (thinking: boolean, scripts: Array<Array<string>>, received: Array<unknown> = []) =>
  Layer.mergeAll(
    Definition.layer(
      Definition.make({
        name: "library",
        splits: { train: [{}] },
        prompt: () => "Search.",
        tools: [
          Definition.tool({
            name: "search",
            description: "",
            input: Schema.Struct({ limit: Schema.optional(Schema.Int) }),
            handler: (input) => ({ text: String(received.push(input)), reward: 1, finished: true })
          })
        ]
      })
    ),
    layer({ "chat_template.jinja": functions }, { thinking }),
    MockPolicy.layer({ turns: ({ key, turn }) => scripts[key.episode][turn] }),
    MockLearner.layer(),
    MockRunStore.layer(),
    Reward.layerOutcome,
    quiet
  )

it.effect.each([
  { fault: "a value of the wrong type", turn: search("lots"), words: '"limit" must be an integer' },
  { fault: "a call that the end token cuts off", turn: search("1").split("\n</parameter>")[0], words: "cut off" }
])("$fault goes back to the model, counts as a failure, and leaves its sibling alone", ({ turn, words }) => {
  const received: Array<unknown> = []
  return Effect.gen(function* () {
    const [{ metrics, trajectories }] = yield* train()
    const [faulty, sibling] = trajectories
    expect(faulty).toMatchObject({ ending: "finished", calls: [{ name: "search", isError: true }, { isError: false }] })
    expect(decode(yield* Chat, faulty.tokens).split("<|im_start|>tool\n")[1]).toContain(words)
    expect(new Set(received)).toEqual(new Set([{ limit: 5 }, { limit: 7 }]))
    expect(metrics["tools/failure_frequency"]).toBe(1 / 3)

    const [clean] = yield* Effect.provide(train(), world(false, [[search("5")], [search("7")]]))
    expect(sibling.tokens).toEqual(clean.trajectories[1].tokens)
    expect([sibling.reward, clean.metrics["tools/failure_frequency"]]).toEqual([1, 0])
  }).pipe(Effect.provide(world(false, [[turn, search("5")], [search("7")]], received)))
})

it.effect("a call that the token limit cuts off is never sent", () => {
  const received: Array<unknown> = []
  return Effect.gen(function* () {
    const [{ trajectories }] = yield* train({ maxCompletionLength: search("12").indexOf("2") })
    expect(trajectories[0]).toMatchObject({ ending: "token_limit", calls: [] })
    expect(trajectories[0].messages.at(-1)).not.toHaveProperty("toolCalls")
    expect(received).toEqual([])
  }).pipe(Effect.provide(world(false, [[search("12")], [search("12")]], received)))
})

it.effect("across a nudge each trained token has its sampling context, and the episode counts once", () =>
  Effect.gen(function* () {
    const chat = yield* Chat
    const [{ trajectories }] = yield* train({ onReply: { action: "nudge", limit: 1 }, scaleRewards: "none" })
    const [{ rows }] = (yield* MockLearner.History).objectives
    expect(rows.map(({ advantage }) => advantage)).toEqual([-0.5, 0.5])

    const { mask, tokens } = rows[0]
    const contexts = [...mask.join("").matchAll(/1+/g)].map(({ index }) => tokens.slice(0, index))
    const samples = (yield* MockPolicy.History).samples.filter(({ key }) => key.episode === 0)
    expect(contexts).toEqual(samples.map(({ context }) => MockChat.encode(context)))
    expect(decode(chat, contexts[1])).toContain("<think>First.</think>No.<|im_end|>\n<|im_start|>user\n")

    const { messages, tools } = trajectories[0]
    expect(decode(chat, yield* chat.prompt(messages.slice(0, -1), tools))).not.toContain("First.")
    expect((yield* MockRunStore.Contents).run?.chat).toMatchObject({ thinking: true })
  }).pipe(
    Effect.provide(world(true, [["First.</think>No.", "Second.</think>Still no."], [`Hm.</think>${search("7")}`]]))
  )
)
