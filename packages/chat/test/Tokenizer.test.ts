import { expect, it } from "@effect/vitest"
import { Result } from "effect"
import * as Tokenizer from "../src/Tokenizer.ts"
import { end, idOf, spell, tokenizer } from "./fixtures.ts"

const start = idOf("<|im_start|>")
const make = (changes: object) => Tokenizer.make({ ...JSON.parse(tokenizer), ...changes })
const template = {
  type: "TemplateProcessing",
  single: [{ SpecialToken: { id: "first" } }, { Sequence: { id: "A" } }],
  special_tokens: { first: { ids: [start] } }
}

it.each([
  [null, [], []],
  [{ type: "ByteLevel" }, [], []],
  [{ type: "Sequence", processors: [{ type: "ByteLevel" }, template] }, [start], []],
  [{ type: "RobertaProcessing", cls: ["<|im_start|>", start], sep: ["<|im_end|>", end] }, [start], [end]]
])("only a document gets what the post-processor %j adds", (processor, before, after) => {
  const { encode, encodeDocument } = Result.getOrThrow(make({ post_processor: processor }))
  expect(encodeDocument("hi<|im_end|>")).toEqual([...before, ...spell("hi"), end, ...after])
  expect(encode("hi")).toEqual(spell("hi"))
})

it.each([
  [{ type: "Novel" }, /post_processor.*Novel/],
  [{ ...template, special_tokens: {} }, /post_processor.*first/]
])("refuses the post-processor %j", (processor, says) => {
  expect(Result.getOrThrow(Result.flip(make({ post_processor: processor }))).message).toMatch(says)
})
