import { JsonCodec } from "@effect-grpo/core/internal"
import { expect, it } from "@effect/vitest"
import { Result, Schema } from "effect"
import { Json } from "effect-grpo"
import { seeded } from "../../../test/support/random.ts"
import { mutate, randomJson } from "./randomJson.ts"

const parse = (text: string) => Result.getOrThrow(Json.parse(text))
const failure = (text: string) => Result.getOrThrow(Result.flip(Json.parse(text)))

it("gives back the text that it read, with key order and the spelling of numbers", () => {
  const random = seeded(1)
  for (let round = 0; round < 2000; round++) {
    const text = randomJson(random)
    expect(Json.stringify(parse(text))).toBe(text)
  }
})

it("accepts exactly what JSON.parse accepts, with the same meaning", () => {
  const random = seeded(2)
  const outcomes = Array.from({ length: 5000 }, () => {
    const text = mutate(random, randomJson(random))
    const expected = Result.getOrUndefined(Result.try(() => JSON.parse(text)))
    expect([text, Result.getOrUndefined(Result.map(Json.parse(text), Json.toPlain))]).toEqual([text, expected])
    return expected !== undefined
  })
  expect(new Set(outcomes).size).toBe(2)
})

it("keeps a repeated key's first place and last value, as Python does", () => {
  expect(Json.stringify(parse('{"a":1,"b":2,"a":3}'))).toBe('{"a":3,"b":2}')
})

it("refuses deep nesting instead of overflowing the stack", () => {
  const nested = (depth: number) => "[".repeat(depth) + "]".repeat(depth)
  expect(Json.stringify(parse(nested(Json.maxDepth)))).toBe(nested(Json.maxDepth))
  for (const depth of [Json.maxDepth + 1, 100_000]) expect(failure(nested(depth)).message).toContain("nesting")
})

it("says where an error is without quoting the text", () => {
  expect(failure('{"key": secret}').message).toBe("Invalid JSON: expected a value at character 9.")
})

it("writes plain data as JSON.stringify does", () => {
  const sparse: Array<number> = []
  sparse[1] = 1
  const data = { a: undefined, b: [undefined, NaN], c: new Date(0), d: () => 1, e: sparse, f: { toJSON: 1 } }
  expect(Json.stringify(data)).toBe(JSON.stringify(data))
})

it("decodes one level of a struct and leaves the rest lossless", () => {
  const Row = JsonCodec.Struct({ reward: JsonCodec.NumberValue, spec: JsonCodec.ObjectValue })
  const row = Schema.decodeUnknownSync(Row)(parse('{"reward":1.0,"spec":{"b":1.0,"2":0}}'))
  expect([row.reward, Json.stringify(row.spec)]).toEqual([1, '{"b":1.0,"2":0}'])
})
