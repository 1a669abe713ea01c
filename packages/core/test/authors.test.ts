/** What authors' functions give and throw. */
import { expect, it } from "@effect/vitest"
import { Data, Effect } from "effect"
import { Definition, NotScorable, Reward } from "../src/index.ts"

class NoStock extends Data.TaggedError("NoStock") {}

const answerOf = (handler) => Definition.tool({ name: "a", description: "", handler }).run(new Map(), {})

it.effect("the model reads a failure's fields when it has no message", () =>
  Effect.gen(function* () {
    const failures = [{ why: "negative" }, new NoStock({ item: "bolts" }), new Error("Plain."), "text", new Error()]
    const texts = yield* Effect.forEach(failures, (failure) =>
      Effect.map(
        answerOf(() => Effect.fail(failure)),
        ({ text }) => text
      )
    )
    expect([JSON.parse(texts[0]), JSON.parse(texts[1]), ...texts.slice(2)]).toEqual([
      { why: "negative" },
      { _tag: "NoStock", item: "bolts" },
      "Plain.",
      "text",
      "Error"
    ])
  })
)

it.effect("a misspelt field of a result is an error, and not a reward of nothing", () =>
  Effect.map(
    answerOf(() => ({ text: "", rewrd: 1 })),
    ({ isError }) => expect(isError).toBe(true)
  )
)

it.effect("a reward may be async, and may fail with NotScorable", () =>
  Effect.gen(function* () {
    const score = (reward) =>
      Effect.provide(
        Reward.use(({ score }) => score({ task: { index: 0 } })),
        Reward.layer(reward)
      )
    const late = new NotScorable({ reason: "The judge timed out." })
    expect((yield* score(async () => 2)).reward).toBe(2)
    expect(yield* score(() => Effect.fail(late))).toBe(late)
    expect((yield* Effect.flip(score(() => Promise.reject(new Error("No judge."))))).message).toContain("No judge.")
  })
)
