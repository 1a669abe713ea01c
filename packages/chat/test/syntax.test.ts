import { describe, expect, it } from "@effect/vitest"
import { Result } from "effect"
import { Json } from "effect-grpo"
import { seeded } from "../../../test/support/random.ts"
import { mutate, randomObject } from "../../core/test/randomJson.ts"
import { bareJson } from "../src/syntax/bareJson.ts"
import { jsonLines } from "../src/syntax/jsonLines.ts"
import { taggedJson } from "../src/syntax/taggedJson.ts"
import { call, tools } from "./fixtures.ts"

const problem = (name: string, words: string) => ({ name, problem: expect.stringContaining(words) })

describe.each([
  {
    label: "tagged JSON",
    syntax: taggedJson,
    key: "arguments",
    wrap: (body: string) => `<tool_call>\n${body}\n</tool_call>`
  },
  { label: "bare JSON", syntax: bareJson, key: "parameters", wrap: (body: string) => body },
  { label: "JSON lines", syntax: jsonLines, key: "arguments", wrap: (body: string) => body }
])("$label", ({ key, syntax, wrap }) => {
  const write = (values: string) => wrap(`{"name": "a.b", "${key}": ${values}}`)

  it("reads any arguments losslessly, and never takes a part of a call for a call", () => {
    const random = seeded(3)
    for (let round = 0; round < 300; round++) {
      const values = randomObject(random)
      const text = write(values)
      expect(Json.stringify(syntax(text, tools))).toBe(`{"content":"","calls":[{"name":"a.b","arguments":${values}}]}`)
      const cut = text.slice(0, random.int(text.indexOf("a.b") + 4, text.length - 1))
      const turn = syntax(cut, tools)
      expect(turn.calls[0]).toEqual(problem("a.b", "cut off"))
      expect(turn.calls.every((attempt) => "problem" in attempt)).toBe(true)
      expect(turn.content).toBe(cut)
    }
  })

  it("makes a call of damaged text only when its JSON is still valid", () => {
    const random = seeded(4)
    for (let round = 0; round < 1000; round++) {
      const values = mutate(random, randomObject(random))
      const isCall = syntax(write(values), tools).calls.some((attempt) => "arguments" in attempt)
      const isValid = Result.isSuccess(Result.try(() => JSON.parse(`{"a": ${values}}`)))
      expect([values, isCall && !isValid]).toEqual([values, false])
    }
  })

  it("says what was wrong", () => {
    const calls = (body: string) => syntax(wrap(body), tools).calls
    expect(calls(`{"name": "look", "${key}": {"n": lots}}`)).toEqual([problem("look", "expected a value")])
    expect(calls(`{"name": "look", "${key}": "{}"}`)).toEqual([problem("look", key)])
    expect(calls(`{"name": "look", "args": {"n": 1}}`)).toEqual([problem("look", key)])
    expect(calls(`{"name": 1, "${key}": {}}`)).toEqual([problem("", '"name"')])
    expect(calls(`{'name': 'look'}`)).toEqual([problem("", "expected a string")])
  })

  it("takes a name alone for a call without arguments", () => {
    expect(syntax(wrap('{"name": "look"}'), tools).calls).toEqual([call({})])
  })

  it.each(["", " It is {x}.\n", '{"answer": 4}'])("takes %j for a reply", (text) => {
    expect(syntax(text, tools)).toEqual({ content: text, calls: [] })
  })
})

it("a broken tagged call does not take its neighbours with it", () => {
  const good = '<tool_call>{"name": "look", "arguments": {"n": 1}}</tool_call>'
  const broken = '<tool_call>{"name": "look", "arguments": {"n": "1}'
  expect(taggedJson(`First.\n${broken}${good}\n${good}`, tools)).toEqual({
    content: `First.\n${broken}`,
    calls: [problem("look", "cut off"), call({ n: 1 }), call({ n: 1 })]
  })
})

it("JSON lines hold several calls, among text and over several lines", () => {
  const text = 'Both.\n{"name": "look", "arguments": {"n": 1}}\n{\n "name": "look",\n "arguments": {}\n}\n'
  expect(jsonLines(text, tools)).toEqual({ content: "Both.", calls: [call({ n: 1 }), call({})] })
})

it("bare JSON is one call, perhaps after the Python tag", () => {
  const one = '{"name": "look", "parameters": {}}'
  expect(bareJson(`<|python_tag|>${one}`, tools).calls).toEqual([call({})])
  expect(bareJson(`${one}; ${one}`, tools).calls).toEqual([problem("look", "one call")])
  expect(bareJson("<|python_tag|>print(1)", tools).calls).toEqual([problem("", "Invalid JSON")])
})
