import { expect, it } from "@effect/vitest"
import { Json } from "effect-grpo"
import { seeded } from "../../../test/support/random.ts"
import { mutate } from "../../core/test/randomJson.ts"
import { gemmaCall } from "../src/syntax/gemmaCall.ts"
import { call, tools } from "./fixtures.ts"

const quote = '<|"|>'
const pieces = ["a", "é", " ", "\n", "\\", '"', "{", "}", ",b:", "None", "<|tool_call>", "<tool_call|>"]
const wrap = (values) => `<|tool_call>call:look${values}<tool_call|>`

/** As Gemma writes it, and as JSON. */
const randomValue = (random, kind = random.int(0, 3), depth = 0) => {
  const inner = () =>
    Array.from({ length: random.int(0, 3) }, () => randomValue(random, random.int(0, depth < 2 ? 3 : 1), depth + 1))
  if (kind === 0) return Array(2).fill(random.pick(["1.0", "-3", "1e-05", "9223372036854775807", "true", "null"]))
  if (kind === 1) {
    const text = Array.from({ length: random.int(0, 5) }, () => random.pick(pieces)).join("")
    return [quote + text + quote, JSON.stringify(text)]
  }
  const own = inner()
  if (kind === 2) return [0, 1].map((side) => `[${own.map((one) => one[side])}]`)
  const keys = ["None", "a b", "2"]
  return [`{${own.map(([one], at) => `${keys[at]}:${one}`)}}`, `{${own.map(([, one], at) => `"${keys[at]}":${one}`)}}`]
}

it("reads any arguments losslessly, and never takes a part of a call for a call", () => {
  const random = seeded(1)
  for (let round = 0; round < 300; round++) {
    const [written, json] = randomValue(random, 3)
    const text = wrap(written)
    expect(Json.stringify(gemmaCall(text + text, tools).calls)).toBe(
      `[${Array(2).fill(`{"name":"look","arguments":${json}}`).join()}]`
    )
    const cut = text.slice(0, random.int(text.indexOf("{"), text.length - 1))
    expect(gemmaCall(cut, tools)).toEqual({
      content: cut,
      calls: [{ name: "look", problem: expect.stringContaining("cut off") }]
    })
    expect(gemmaCall(wrap(mutate(random, written)), tools).calls).not.toEqual([])
  }
})

it("says what was wrong, and a broken call does not take its neighbours with it", () => {
  const broken = ["<|tool_call>call:look{n:1", wrap("{n:lots}"), "<|tool_call>look{}<tool_call|>"]
  expect(gemmaCall(`First.${broken.join("")}${wrap("{n:None}")}`, tools)).toEqual({
    content: `First.${broken.join("")}`,
    calls: [
      { name: "look", problem: expect.stringContaining("cut off") },
      { name: "look", problem: expect.stringContaining("key:value") },
      { name: "", problem: expect.stringContaining("call:") },
      call({ n: null })
    ]
  })
})
