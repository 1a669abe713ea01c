import { describe, expect, it } from "@effect/vitest"
import { Effect, Result } from "effect"
import { Json, type ToolSpec } from "effect-grpo"
import { seeded } from "../../../test/support/random.ts"
import { randomJson, randomObject } from "../../core/test/randomJson.ts"
import { dumps } from "../src/python.ts"
import { taggedFunction } from "../src/syntax/taggedFunction.ts"
import { call, chatWith, end, functions, spell, user } from "./fixtures.ts"

const parse = (text: string) => Result.getOrThrow(Json.parse(text))
const offer = (schema: object): Array<ToolSpec> => [
  { name: "look", description: "", inputSchema: Json.fromPlain(schema) }
]
const parameter = (key: string, text: string) => `<parameter=${key}>\n${text}\n</parameter>\n`
const write = (body: string) => `<tool_call>\n<function=look>\n${body}</function>\n</tool_call>`
const problem = (words: string, name = "look") => ({ name, problem: expect.stringContaining(words) })

const tools = offer({ properties: { a: { type: "string" }, b: { type: "string" }, n: { type: "integer" } } })
const calls = (text: string) => taggedFunction(text, tools).calls
const quoted = write(parameter("a", "1") + parameter("b", "2"))

describe("a value has its declared type", () => {
  const $defs = { "a/b": { type: "string" }, loop: { anyOf: [{ $ref: "#/$defs/loop" }, { type: "string" }] } }
  /** The value as JSON, or the problem. */
  const read = (schema: object, text: string) => {
    const [found] = taggedFunction(write(parameter("x", text)), offer(schema)).calls
    return "problem" in found ? found.problem : Json.stringify(found.arguments.get("x"))
  }
  const asX = (x: unknown, text: string) => read({ $defs, properties: { x } }, text)

  it.each<[unknown, Record<string, string>]>([
    [{ type: "string" }, { 123: '"123"', None: '"None"', '"a"': '"\\"a\\""', "{}": '"{}"', "": '""' }],
    [{ type: "integer" }, { "-7": "-7", " 7 ": "7", "2.0": "2.0", "9223372036854775807": "9223372036854775807" }],
    [{ type: "number" }, { 3: "3", "1.0": "1.0", "1e-05": "1e-05" }],
    [{ type: "boolean" }, { True: "true", true: "true", False: "false", false: "false" }],
    [{ type: "object" }, { '{\n "z": 1.0, "2": []}': '{"z":1.0,"2":[]}' }],
    [{ type: ["string", "null"] }, { None: "null", null: "null", 1: '"1"', " None": '" None"' }],
    [
      { type: "string", nullable: true },
      { None: "null", True: '"True"' }
    ],
    [{ anyOf: [{ type: "string" }, { type: "integer" }] }, { 1: "1", "1.5": '"1.5"', "01": '"01"' }],
    [{ oneOf: [{ const: 1 }, { type: "string" }] }, { 1: "1", "1.0": "1.0", 2: '"2"' }],
    [{ enum: ["1", 2, null] }, { 1: '"1"', 2: "2", None: "null", other: '"other"' }],
    [{ const: "true" }, { true: '"true"' }],
    [{ $ref: "#/$defs/a~1b" }, { 1: '"1"' }],
    [{ allOf: [{ $ref: "#/%24defs/a~1b" }, { minLength: 1 }] }, { 1: '"1"' }],
    [{ $ref: "#/$defs/loop" }, { 1: "1", a: '"a"' }],
    [{ $ref: "#/$defs/absent" }, { 1: "1", a: '"a"' }],
    [{ description: "Anything." }, { "1.0": "1.0", True: "true", "[1]": "[1]", "[1": '"[1"', "1\n": '"1\\n"' }],
    [true, { None: "null", '"a"': '"\\"a\\""' }]
  ])("%j", (schema, cases) => {
    expect(Object.fromEntries(Object.keys(cases).map((text) => [text, asX(schema, text)]))).toEqual(cases)
  })

  it.each<[object, Array<string>, string]>([
    [{ type: "integer" }, ["lots", "", "1.5", "0x10", '"1"', "True", "None", "1 2"], "an integer"],
    [{ type: "number" }, ["nan", "NaN", "Infinity", "1,5"], "a number"],
    [{ type: ["boolean", "null"] }, ["1", "yes"], "true or false or null"],
    [{ type: "array" }, ["{}", "[1", "['a']"], "a JSON array"],
    [{ enum: [1, 2] }, ["one"], "an integer"]
  ])("%j refuses %j by name", (schema, texts, expected) => {
    for (const text of texts) expect(asX(schema, text)).toBe(`The parameter "x" must be ${expected}.`)
  })

  it("is found through the tool's own composition, and is JSON or text when nothing declares it", () => {
    const declaring = { properties: { x: { type: "string" } } }
    const typing = [
      { $ref: "#/definitions/input", definitions: { input: declaring } },
      { allOf: [{ $ref: "#" }, declaring] },
      { oneOf: [{ properties: {} }, declaring] },
      { additionalProperties: { type: "string" } }
    ]
    expect(typing.map((schema) => read(schema, "1"))).toEqual(typing.map(() => '"1"'))
    expect([read({ additionalProperties: false }, "1"), read({}, "one")]).toEqual(["1", '"one"'])
    expect(taggedFunction(write(parameter("x", "True")), []).calls).toEqual([call({ x: true })])
  })
})

it.each([
  "  indented\n\tlines\n\n",
  "\n",
  "\r\n&lt; \\n",
  "</parameter>",
  "x</parameter>\n<parameter=other>\ny",
  "x</parameter><parameter=b>y",
  "<parameter=a>",
  "x\n</parameter>\ny",
  "x\n</function>\n</tool_call>\n<tool_call>",
  "x\n</parameter>\n</function>\n</tool_call>",
  `Call it so:\n${quoted}\n${quoted}`
])("the string %j arrives intact, first or last", (a) => {
  const text = `${write(parameter("a", a) + parameter("b", "z"))}\n${write(parameter("n", "1") + parameter("a", a))}`
  expect(taggedFunction(text, tools)).toEqual({ content: "", calls: [call({ a, b: "z" }), call({ n: 1, a })] })
})

it("line breaks around tags may be missing", () => {
  for (const body of [
    "<parameter=a>x</parameter><parameter=n>1</parameter>",
    "<parameter=a>\nx</parameter>\n<parameter=n>\n1\n</parameter>\n\n",
    "<parameter=a>x\n</parameter> <parameter=n>\n1</parameter>\n"
  ])
    expect(calls(write(body).repeat(2))).toEqual([call({ a: "x", n: 1 }), call({ a: "x", n: 1 })])
})

describe("a broken call", () => {
  it.each([
    [write(parameter("a", "x") + parameter("a", "x")), '"a" is given twice'],
    [write('{"a": "x"}\n'), "<parameter=NAME>"],
    [write(parameter("n", "lots")), '"n" must be an integer']
  ])("%j says what is wrong, stays in the content, and spares its neighbours", (text, words) => {
    const good = write(parameter("n", "1"))
    expect(taggedFunction(`So.\n${good}${text}${good}`, tools)).toEqual({
      content: `So.\n${text}`,
      calls: [call({ n: 1 }), problem(words), call({ n: 1 })]
    })
  })

  it("in JSON is told the syntax", () => {
    expect(calls('<tool_call>{"name": "look"}</tool_call>')).toEqual([problem("<function=NAME>", "")])
  })

  it.each([
    write(`<parameter=a>\nx\n${parameter("b", "y")}`),
    write("<parameter=a>x<parameter=b>y</parameter>"),
    write(`${parameter("a", "x")}and\n${parameter("b", "y")}`),
    write("<parameter=a>\nx\n"),
    write(parameter("a", "x")).replace("</function>\n", ""),
    "<tool_call>\n<function=look>\n<parameter=a>\nx\n",
    "<tool_call>\n<function=look>\n<parameter=a>\nx</tool_call>"
  ])("%j leaves a value open, so it swallows no argument and makes no call that it may only quote", (text) => {
    for (const turn of [text, text + quoted]) expect(calls(turn)).toEqual([problem('"a" must end with </parameter>')])
  })
})

it.each(["", " It is <function=look>.\n"])("%j is a reply", (text) => {
  expect(taggedFunction(text, tools)).toEqual({ content: text, calls: [] })
})

it.effect("what a template writes is read back exactly, and no part of it is taken for a call", () =>
  Effect.gen(function* () {
    const chat = yield* chatWith(functions, { thinking: false })
    const random = seeded(6)
    const pieces = ["a", " ", "\n", "\t", "é😀", "123", "True", "None", '"', "{}", "</think>", "<function=f>", quoted]
    const tags = ["<tool_call>", "</tool_call>", "</function>", "</parameter>.", ".<parameter=p0>"]
    const string = () => Array.from({ length: random.int(0, 5) }, () => random.pick([...pieces, ...tags])).join("")
    const values: Record<string, () => string> = {
      string: () => JSON.stringify(string()),
      integer: () => random.pick(["0", "-12", "9223372036854775807"]),
      number: () => random.pick(["1.0", "-0.0", "1e-05", "1e+16", "7", String(random.next())]),
      boolean: () => random.pick(["true", "false"]),
      null: () => "null",
      array: () => `[${randomJson(random, 2)}]`,
      object: () => randomObject(random, 2)
    }
    const declare = (type: string) =>
      random.pick<object>([{ type }, { type: [type] }, { anyOf: [{ type }] }, { $ref: `#/$defs/${type}` }])
    const $defs = Object.fromEntries(Object.keys(values).map((type) => [type, { type }]))

    for (let round = 0; round < 150; round++) {
      const fields = ["p0", "10", "2", "a b"]
        .slice(0, random.int(0, 4))
        .map((key) => [key, random.pick(["string", "string", ...Object.keys(values)])] as const)
      const offered = offer({
        $defs,
        properties: Object.fromEntries(fields.map(([key, type]) => [key, declare(type)]))
      })
      const toolCalls = Array.from({ length: random.int(1, 2) }, () => ({
        name: "look",
        // The template writes numbers in Python's spelling, so they start out in it.
        arguments: new Map(fields.map(([key, type]) => [key, parse(dumps(parse(values[type]())))]))
      }))
      const { mask, tokens } = yield* chat.demonstration(
        [user("Go"), { role: "assistant", content: "", toolCalls }],
        offered
      )
      const turn = tokens.slice(mask.indexOf(1))
      expect(Json.stringify(chat.parse(turn, offered))).toBe(Json.stringify({ content: "", calls: toolCalls }))

      const cut = turn.slice(0, random.int(spell("<tool_call>").length, turn.length - 2))
      for (const sampled of [cut, [...cut, end]]) {
        const found = chat.parse(sampled, offered).calls
        const made = found.filter((attempt) => "arguments" in attempt)
        expect(Json.stringify(made)).toBe(
          Json.stringify(toolCalls.slice(0, Math.min(made.length, toolCalls.length - 1)))
        )
        expect(found[0]).toEqual(made[0] ?? { name: expect.any(String), problem: expect.stringContaining("cut off") })
      }
    }
  })
)
