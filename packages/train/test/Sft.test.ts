import { assert, it } from "@effect/vitest"
import { Effect, Stream } from "effect"
import { MockChat, MockLearner, MockRunStore } from "effect-grpo/testing"
import { Sft } from "effect-grpo/train"
import { logsOf, mocks } from "./support.ts"

const rows = (count: number) => Array.from({ length: count }, (_, at) => ({ tokens: [at, 1], mask: [0, 1] }))

it.effect("the loss is a mean over target tokens, not over rows", () =>
  Effect.gen(function* () {
    const masked = Array.from({ length: 50 }, () => 0)
    const [{ metrics }] = yield* Sft.run(
      [
        { tokens: [9, 1, 1], mask: [0, 1, 1] },
        { tokens: [...masked, 3, 3, 3, 3, 3, 3], mask: [...masked, 1, 1, 1, 1, 1, 1] }
      ],
      { maxSteps: 1 }
    )
    assert.deepInclude(metrics, { loss: 2.5, "tokens/trained": 8, num_tokens: 59 })
    assert.strictEqual((yield* MockLearner.History).updates[0].normaliser, 8)
  }).pipe(Effect.provide(mocks({ learner: { logprob: (token) => -token } })))
)

it.effect("by default it takes three shuffled epochs in batches of 8, the last of each short", () =>
  Effect.gen(function* () {
    const steps = yield* Sft.run(Stream.fromIterable(rows(10)))
    const { objectives, resets } = yield* MockLearner.History
    const batches = objectives.map((objective) => objective.rows.map((row) => row.tokens[0]))
    assert.deepStrictEqual(
      batches.map((batch) => batch.length),
      [8, 2, 8, 2, 8, 2]
    )
    for (const at of [0, 2, 4]) assert.sameMembers([...batches[at], ...batches[at + 1]], [0, 1, 2, 3, 4, 5, 6, 7, 8, 9])
    assert.notDeepEqual(batches[0], batches[2])
    assert.deepStrictEqual(resets, [0])
    const store = yield* MockRunStore.Contents
    assert.deepInclude(store.run?.settings, { maxSteps: 6, batchSize: 8 })
    assert.deepStrictEqual(store.steps, steps)
  }).pipe(Effect.provide(mocks()))
)

it.effect("trains on a conversation's assistant turns, and leaves out rows without a target", () =>
  Effect.gen(function* () {
    const question = { role: "user", content: "Hi" } as const
    yield* Sft.run([
      { messages: [question, { role: "assistant", content: "Hello" }] },
      { messages: [question] },
      { tokens: [], mask: [] }
    ])
    const [row, ...others] = (yield* MockLearner.History).objectives[0].rows
    assert.strictEqual(MockChat.decode(row.tokens.filter((_, at) => row.mask[at] === 1)), "Hello¶")
    assert.isEmpty(others)
  }).pipe(Effect.provide(mocks()))
)

it.effect("bad settings and data without a target are refused before anything is stored", () =>
  Effect.gen(function* () {
    assert.include((yield* Effect.flip(Sft.run(rows(1), { batchSize: 0 }))).message, "batchSize")
    assert.include((yield* Effect.flip(Sft.run([]))).message, "no rows")
    assert.include((yield* Effect.flip(Sft.run([{ tokens: [1], mask: [0] }]))).message, "No row has")
    assert.isUndefined((yield* MockRunStore.Contents).run)
  }).pipe(Effect.provide(mocks()))
)

it.effect("a row that overflows the context is named before the first step", () =>
  Effect.gen(function* () {
    const long = Array.from({ length: 4097 }, (_, at) => Math.min(at, 1))
    const error = yield* Effect.flip(Sft.run([...rows(20), { tokens: long, mask: long }], { batchSize: 1 }))
    assert.strictEqual(error.message, "Row 21: 4097 tokens do not fit the model's context of 4096.")
    assert.isEmpty((yield* MockLearner.History).objectives)
  }).pipe(Effect.provide(mocks()))
)

const longRow = (firstTarget: number) => {
  const mask = Array.from({ length: 4100 }, (_, at) => Number(at >= firstTarget))
  return { tokens: mask.map(() => 7), mask }
}

it.effect.each([
  ["drop", [2], "Left out 2 of 3 rows, which are longer than the context of 4096 tokens; the first is Row 2."],
  [
    "truncate",
    [2, 4096],
    "Truncated 2 of 3 rows, which are longer than the context of 4096 tokens; the first is Row 2. Left out 1 of them, which then had no target."
  ]
] as const)("longRows %s trains on what fits, and gives a count", ([longRows, lengths, warning]) =>
  Effect.gen(function* () {
    const given = [...rows(1), longRow(1), longRow(4098)]
    assert.include((yield* Effect.flip(Sft.run(given))).remedy, "--long-rows drop")
    const [, logs] = yield* logsOf(Sft.run(given, { longRows, maxSteps: 1 }))
    assert.include(logs, warning)
    const [{ rows: trained }] = (yield* MockLearner.History).objectives
    assert.sameMembers(
      trained.map(({ tokens }) => tokens.length),
      [...lengths]
    )
  }).pipe(Effect.provide(mocks()))
)

it.effect("the held-out loss is a mean over targets, taken before, every evalSteps and at the end", () =>
  Effect.gen(function* () {
    const heldOut = [
      { tokens: [9, 2], mask: [0, 1] },
      { tokens: [9, 50, 6, 6, 6], mask: [0, 0, 1, 1, 1] }
    ]
    const steps = yield* Sft.run(rows(2), { maxSteps: 5, evalSteps: 2 }, heldOut)
    assert.deepStrictEqual(
      steps.map(({ metrics }) => metrics.eval_loss),
      [undefined, 5, undefined, 5, 5]
    )
    assert.deepStrictEqual(
      steps.flatMap(({ metrics }) => metrics.eval_loss_before ?? []),
      [5]
    )
    assert.deepStrictEqual(
      steps.map(({ metrics }) => metrics.loss),
      [1, 1, 1, 1, 1]
    )
  }).pipe(Effect.provide(mocks({ learner: { logprob: (token) => -token } })))
)

it.effect("rows that evalHoldout sets aside are the ones scored, and are never trained on", () =>
  Effect.gen(function* () {
    const given = Array.from({ length: 10 }, (_, at) => ({ tokens: [0, 2 ** at], mask: [0, 1] }))
    const steps = yield* Sft.run(given, { evalHoldout: 0.2 })
    const { objectives } = yield* MockLearner.History
    const trained = new Set(objectives.flatMap((one) => one.rows.map(({ tokens }) => tokens[1])))
    const aside = given.map(({ tokens }) => tokens[1]).filter((token) => !trained.has(token))
    assert.lengthOf(aside, 2)
    assert.strictEqual(steps.at(-1).metrics.eval_loss, (aside[0] + aside[1]) / 2)
  }).pipe(Effect.provide(mocks({ learner: { logprob: (token) => -token } })))
)

it.effect("held-out rows that cannot be used are refused, and evalSteps without any is warned of", () =>
  Effect.gen(function* () {
    const refusal = (...args: Parameters<typeof Sft.run>) =>
      Effect.map(Effect.flip(Sft.run(...args)), (error) => error.message)
    assert.include(yield* refusal(rows(3), { evalHoldout: 1 }, rows(1)), "two sets")
    assert.include(yield* refusal(rows(3), { evalHoldout: 3 }), "leaves none to train on")
    assert.include(yield* refusal(rows(3), {}, []), "no held-out rows")
    assert.include(yield* refusal(rows(3), {}, [longRow(1)]), "Held-out row 1: 4100 tokens")
    const [, logs] = yield* logsOf(Sft.run(rows(3), { evalSteps: 1, maxSteps: 1 }))
    assert.include(logs.join(), "evalSteps has no effect")
  }).pipe(Effect.provide(mocks()))
)
