import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { Definition, Environment, Json } from "effect-grpo"

const add = {
  name: "add",
  description: "Adds.",
  parameters: {
    type: "object",
    properties: { b: { type: "number" }, a: { type: "integer", minimum: 0 } },
    required: ["a"]
  },
  handler: ({ a, b = 0 }) => `${a + b}`
}
const plain = { splits: { train: [{}] }, prompt: () => "Go.", tools: [add] }

const open = (value: object, options = {}) =>
  Effect.flatMap(Definition.fromPlain(value), (definition) =>
    Effect.provide(
      Environment.use(({ open }) => open({ index: 0, spec: new Map() })),
      Definition.layer(definition, options)
    )
  )

it.effect("parameters are offered as written, and checked", () =>
  Effect.gen(function* () {
    const { call, tools } = yield* open({
      ...plain,
      taskTools: () => [{ name: "hint", description: "", handler: () => "No." }]
    })
    expect(tools.map(({ inputSchema }) => Json.stringify(inputSchema))).toEqual([
      JSON.stringify(add.parameters),
      "null"
    ])
    const texts = yield* Effect.forEach([{ a: 1, b: 0.5 }, { a: 1, b: null }, { a: -1 }, { b: "x" }], (values) =>
      Effect.map(call({ name: "add", arguments: Json.object(values) }), ({ text }) => text)
    )
    expect(texts).toEqual([
      "1.5",
      "1",
      expect.stringMatching(/^Invalid arguments. a: /),
      expect.stringMatching(/b: .*a: |a: .*b: /)
    ])
  })
)

it.effect.each([
  [{ ...plain, onreply: () => "" }, "no field onreply; did you mean onReply?"],
  [{ ...plain, tools: [{ ...add, paramters: {} }] }, "the tool add has no field paramters; did you mean parameters?"],
  [{ ...plain, tools: [{ ...add, parameters: undefined, input: add.parameters }] }, "a JSON Schema goes in parameters"],
  [{ ...plain, tools: [{ ...add, parameters: { if: { type: "object" }, else: false } }] }, "if"],
  [{ ...plain, splits: [{}] }, "needs splits to be lists of objects by name"],
  [{ ...plain, prompt: "Go." }, "needs prompt to be a function"],
  [{ ...plain, prompt: () => [{ role: "bot", content: "" }] }, "prompt must return messages"],
  [{ ...plain, prompt: () => undefined }, "prompt must return text, or a list of messages"]
])("a mistake is named (%#)", ([value, problem]) =>
  Effect.map(Effect.flip(open(value)), ({ message }) => expect(message).toContain(problem))
)

it.live("a call and a set-up that never end are given up", () =>
  Effect.gen(function* () {
    const never = () => new Promise(() => {})
    const deadlines = { call: 20, setup: 500 }
    const { call } = yield* open({ ...plain, tools: [{ ...add, handler: never }] }, { deadlines })
    expect(yield* call({ name: "add", arguments: Json.object({ a: 1 }) })).toMatchObject({ isError: true })
    expect((yield* Effect.flip(open({ ...plain, setup: never }, { deadlines }))).message).toContain("timed out")
  })
)
