/** Tasks from a file, and the rewards that compare a reply with their answer. */
import { expect, it } from "@effect/vitest"
import { Effect, Layer } from "effect"
import { Environment, HeldOut, Json, Reward } from "effect-grpo"
import { MockChat, MockLearner, MockPipeline, MockPolicy, MockRunStore } from "effect-grpo/testing"
import { AnswerReward, ChatAgent, Evaluation, Tasks } from "effect-grpo/train"
import { writeFileSync } from "node:fs"
import { gzipSync } from "node:zlib"
import { newPath } from "../../../test/support/cli.ts"
import { seeded } from "../../../test/support/random.ts"
import { lastNumber } from "../src/tasks/lastNumber.ts"
import { logsOf, quiet, train } from "./support.ts"

const saved = (name: string, contents: string | Buffer) => {
  const path = newPath(name)
  writeFileSync(path, contents)
  return path
}

const opened = (tasks: Layer.Layer<Environment, unknown>) =>
  Environment.use(({ open, tasks }) =>
    Effect.flatMap(tasks, (all) =>
      Effect.forEach(all, (task) =>
        Effect.map(open(task), ({ messages, prompt }) => [
          messages ?? prompt,
          Json.toPlain(task.spec.get("answer") ?? null)
        ])
      )
    )
  ).pipe(Effect.provide(tasks))

const world = (tasks, reward, turns) =>
  Layer.provideMerge(Layer.mergeAll(tasks, reward, quiet), MockPipeline.layer({ policy: { turns } }))

const [user, assistant] = [(content) => ({ role: "user", content }), (content) => ({ role: "assistant", content })]

it.effect.each([
  [{ prompt: "Q", answer: "A" }, "Q", "A"],
  [{ question: "Q", answer: 2 }, "Q", 2],
  [{ prompt: '[{"a": 1}]' }, '[{"a": 1}]', null],
  [{ prompt: JSON.stringify([user("Q")]) }, "Q", null],
  [{ messages: [user("Q"), assistant("A")] }, "Q", "A"],
  [{ messages: [user("P"), assistant("B"), user("Q")], answer: "A" }, [user("P"), assistant("B"), user("Q")], "A"],
  [{ system: "S", question: "Q" }, [{ role: "system", content: "S" }, user("Q")], null],
  [{ prompt: "Q", completion: "A" }, "Q", "A"],
  [{ prompt: [user("Q")], completion: [assistant("A")] }, "Q", "A"],
  [{ instruction: "Q", input: "I", output: "A" }, "Q\nI", "A"],
  [
    {
      conversations: [
        { from: "human", value: "Q" },
        { from: "gpt", value: "A" }
      ]
    },
    "Q",
    "A"
  ],
  [{ query: "Q", answers: '[{"name": "f"}]' }, "Q", '[{"name": "f"}]'],
  [
    { messages: [user("Q"), { role: "assistant", function_call: { name: "f", arguments: '{"a": 1}' } }] },
    "Q",
    [{ name: "f", arguments: { a: 1 } }]
  ]
])("%j is a task", ([row, prompt, answer]) =>
  Effect.map(logsOf(opened(Tasks.layerRows([row]))), (result) => expect(result).toEqual([[[prompt, answer]], []]))
)

it.effect("a table gives back any text that was quoted into it", () =>
  Effect.gen(function* () {
    const random = seeded(1)
    const text = () =>
      "x" +
      Array.from({ length: random.int(0, 6) }, () => random.pick([",", "\t", '"', "\n", "é😀", " ", "=1"])).join("")
    for (let round = 0; round < 40; round++) {
      const rows = Array.from({ length: random.pick([1, 5, 2000]) }, () => [text(), text()])
      const [name, between] = random.pick([
        ["a.csv", ","],
        ["a.TSV", "\t"],
        ["a.csv.gz", ","]
      ])
      const lines = [[" question", "answer "], ...rows].map((row) =>
        row.map((cell) => `"${cell.replaceAll('"', '""')}"`).join(between)
      )
      const whole = random.pick(["", "\uFEFF"]) + [...lines, "", between].join(random.pick(["\n", "\r\n", "\r"]))
      const bytes = Buffer.from(whole, random.pick(["utf8", "utf16le"]))
      expect(yield* opened(Tasks.layer(saved(name, name.endsWith("gz") ? gzipSync(bytes) : bytes)))).toEqual(rows)
    }
  })
)

it.effect.each([
  [
    "a.jsonl",
    '{"prompt": "Q", "answer": 1}\n{"problem": "Q", "solution": 1}',
    "line 2: the row has no prompt, messages or question, only problem, solution"
  ],
  ["a.jsonl", '{"prompt": "Q", "solution": 1}', "line 1: the row has no answer, only prompt, solution"],
  ["a.jsonl", '{"prompt": "Q", "answer": "many"}', 'line 1: answer: "many" has no number'],
  ["a.jsonl", '{"prompt": 3, "answer": 1}', "line 1: prompt: expected a string"],
  ["a.jsonl", '{"messages": [{"role": "assistant", "content": "1"}]}', "the prompt has no user's message"],
  ["a.jsonl", "", "has no tasks"],
  ["a.csv", "question,answer\n", "has no tasks"],
  ["a.csv", "question,answer\n,1", "line 2: question: the prompt is empty"],
  ["a.csv", "question,answer\nQ,", "line 2: answer: the answer is empty"],
  ["a.csv", "question,answer\nQ,#DIV/0!", "line 2: answer: #DIV/0! is a spreadsheet's error"],
  ["a.csv", "question;answer\nQ;1", "only question;answer"],
  ["a.csv", "question,answer\nQ,1,000", "on line 2"],
  ["a.csv", 'question,answer\n"Q,1', "Quote Not Closed"],
  ["a.csv", "question,answer,answer\nQ,1,2", "two columns are named answer"],
  ["a.csv", Buffer.from("question,answer\n\xe9,1", "latin1"), "line 2: the text is not valid UTF-8"]
])("%s with %j is refused", ([name, text, problem]) =>
  Effect.map(
    Effect.flip(opened(Tasks.layer(saved(name, text), { check: AnswerReward.make("number").check }))),
    (error) => expect(error.message).toContain(problem)
  )
)

const stock = (values) => MockChat.call("stock", values)
const expected = [{ name: "stock", arguments: { n: 2, item: "nail" } }]

it.effect.each([
  ["exact", "Oslo", { " Oslo\n": 1, "<think>Bergen</think> Oslo": 1, oslo: 0, "Oslo.": 0 }],
  ["exact", ["a", 2], { a: 1, "2": 1, b: 0 }],
  ["contains", "Oslo", { "It is Oslo.": 1, "<think>Oslo</think>No.": 0, "<think>Oslo": 0 }],
  [
    "number",
    "3 + 997\n#### 1000",
    { "1,000": 1, "So 1000.0.": 1, "$1,000.00": 1, "1e3": 1, "1000 or 7": 0, "-1000": 0, "1,0000": 0, none: 0 }
  ],
  ["number", -0.5, { "−.5": 1, "x = -0.50": 1, "1-0.5": 0, "-$0.5": 1 }],
  ["number", "12345678901234567891", { "12345678901234567891": 1, "12345678901234567892": 0 }],
  [
    "calls",
    expected,
    {
      [stock({ item: "nail", n: 2, unit: null })]: 1,
      [stock({ item: "nail", n: "2" })]: 0,
      [stock({ item: "nail", n: 2 }).repeat(2)]: 0,
      "No.": 0
    }
  ],
  ["calls", JSON.stringify(expected).replace("2", "2.0"), { [stock({ item: "nail", n: 2 })]: 1 }],
  ["calls", [], { "No.": 1, [stock({})]: 0 }]
])("%s against %j", ([kind, answer, byReply]) => {
  const replies = Object.keys(byReply)
  const tasks = Tasks.layerRows([{ prompt: "Q", answer, tools: [{ name: "stock" }] }])
  const reward = Reward.layerWeighted({ answer: AnswerReward.make(kind) })
  return Effect.gen(function* () {
    const { trajectories } = yield* Evaluation.run({ name: "a", numGenerations: replies.length })
    expect(Object.fromEntries(trajectories.map(({ outcome }, at) => [replies[at], outcome]))).toEqual(byReply)
    // No call is run, so no turn follows.
    expect(trajectories.map(({ messages }) => messages.length)).toEqual(replies.map(() => 2))
  }).pipe(
    Effect.provide(
      Layer.provideMerge(
        ChatAgent.layer,
        world(tasks, reward, ({ key }) => replies[key.episode])
      )
    )
  )
})

it("two spellings are the same number if their values are", () => {
  const random = seeded(2)
  const spell = (cents: number) =>
    random.pick(["", "Take 3. Then ", "#### "]) +
    (cents / 100).toLocaleString("en", {
      useGrouping: random.pick([true, false]),
      minimumFractionDigits: random.int(0, 3)
    }) +
    random.pick(["", ".", " eggs", "%"])
  for (let round = 0; round < 2000; round++) {
    const one = random.int(-300, 300) * random.pick([1, 100, 100_000]) + 0
    const other = random.pick([one, 10 * one, -one + 0, one + 1])
    const texts = [spell(one), spell(other)]
    expect([texts, lastNumber(texts[0]) === lastNumber(texts[1])]).toEqual([texts, one === other])
  }
})

it.effect("the reward is the outcome, less any shaping, so dynamic sampling and evaluations work", () => {
  const rows = [1, 2, 3].map((n) => ({ question: `Say ${n}.`, answer: n }))
  const reward = Reward.layerWeighted({
    right: { score: ({ reply, row }) => Number(reply === String(row.answer)) },
    polite: { score: () => 1, weight: 0.1, shaping: true }
  })
  const tasks = Layer.merge(Tasks.layerRows(rows), HeldOut.layer(Tasks.layerRows(rows.slice(0, 2))))
  return Effect.gen(function* () {
    const [step] = yield* train({ dynamicSampling: true, system: "Be brief." })
    expect(step.trajectories.map(({ dropped, outcome, reward }) => [dropped, outcome, reward])).toEqual([
      [undefined, 1, 1.1],
      [undefined, 0, 0.1]
    ])
    expect(step.trajectories[0].messages[0]).toEqual({ role: "system", content: "Be brief." })
    expect((yield* MockLearner.History).objectives).toHaveLength(1)
    expect((yield* MockPolicy.History).samples.every(({ context }) => context.includes("Be brief."))).toBe(true)
    const after = (yield* MockRunStore.Contents).evaluations.get("after")
    expect(after).toMatchObject({ outcome: 0.5, reward: expect.closeTo(0.6), passAtK: { 1: 0.5, 2: 1 } })
  }).pipe(
    Effect.provide(
      world(tasks, reward, ({ context, key }) => (key.episode === 0 ? /Say (\d)/.exec(context)[1] : "No."))
    )
  )
})
