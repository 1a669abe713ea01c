import { assert, it } from "@effect/vitest"
import { Effect, Result, Stream, Struct } from "effect"
import { Json, type Message } from "effect-grpo"
import { DataFile } from "effect-grpo/train"
import { writeFileSync } from "node:fs"
import { join } from "node:path"
import { gzipSync } from "node:zlib"
import { seeded } from "../../../test/support/random.ts"
import { encodeMessage, encodeTool } from "../../core/src/internal.ts"
import { temporaryFolder } from "./support.ts"

const file = Effect.fnUntraced(function* (text: string | Uint8Array) {
  const path = join(yield* temporaryFolder, "data.jsonl")
  writeFileSync(path, text)
  return path
})

const read = (text: string | Uint8Array, options?: DataFile.SftOptions) =>
  Effect.flatMap(file(text), (path) =>
    Stream.runCollect(Stream.map(DataFile.sftRows(path, options), Struct.omit(["source"])))
  )

const hello = '"messages":[{"role":"assistant","content":"Hello"}]'

it.effect("tokens win over messages, unless there are none", () =>
  Effect.gen(function* () {
    const rows = yield* read(`{${hello},"tokens":[5,6.0],"mask":[1,1]}\n{${hello},"tokens":[],"mask":[]}`)
    assert.deepStrictEqual(rows, [
      { tokens: [5, 6], mask: [0, 1] },
      { messages: [{ role: "assistant", content: "Hello" }], tools: [] }
    ])
  })
)

it.effect("a call may have null content, and its result no name", () =>
  Effect.gen(function* () {
    const [row] = yield* read(
      '{"messages":[{"role":"assistant","content":null,"tool_calls":[{"function":{"name":"f"}}]},{"role":"tool","content":"1"}],"tools":null}'
    )
    assert.deepStrictEqual(row.messages, [
      { role: "assistant", content: "", toolCalls: [{ name: "f", arguments: new Map() }] },
      { role: "tool", name: "", content: "1" }
    ])
  })
)

it.effect("an assistant's reasoning_content is kept for the template", () =>
  Effect.gen(function* () {
    const data = { role: "assistant", content: "No.", reasoning_content: "Hm." }
    const [row] = yield* read(JSON.stringify({ messages: [data] }))
    assert.deepStrictEqual(row.messages.map(encodeMessage), [data])
  })
)

it.effect.each([
  ["{oops", "Invalid JSON"],
  ["[1]", "expected a JSON object"],
  ['{"question":"hi","prompt":null}', "the row has question, prompt (null), which fits no layout. A row needs one of"],
  ['{"tokens":[1,2]}', "mask: missing"],
  ['{"tokens":[1,-2],"mask":[0,1]}', "tokens[1]: expected"],
  ['{"tokens":[1,2.5],"mask":[0,1]}', "tokens[1]: expected"],
  ['{"tokens":[1,2],"mask":[0,2]}', "mask[1]: expected"],
  ['{"tokens":[1,2],"mask":[0]}', "mask: expected 2 entries"],
  ['{"messages":[{"role":"robot","content":""}]}', "messages[0].role: expected"],
  ['{"messages":[{"role":"user","text":"hi"}]}', "messages[0].content: missing"],
  [
    '{"messages":[{"role":"assistant","tool_calls":[{"function":{"name":"f","arguments":3}}]}]}',
    "messages[0].tool_calls[0].function.arguments: expected"
  ],
  [`{${hello},"tools":[{"function":{}}]}`, "tools[0].function.name: missing"]
])("%s is refused with its file, line and field", ([line, problem]) =>
  Effect.gen(function* () {
    const error = yield* Effect.flip(read(`{${hello}}\r\n\r\n${line}\r\n`))
    assert.strictEqual(error._tag, "InputError")
    assert.include(error.message, `data.jsonl, line 3: ${problem}`)
    assert.notInclude(error.message, "\n")
  })
)

it.effect("a missing file and a folder are named", () =>
  Effect.gen(function* () {
    const folder = yield* temporaryFolder
    const failure = (path: string) => Effect.flip(Stream.runDrain(DataFile.tokenRows(path)))
    assert.include((yield* failure(join(folder, "no.jsonl"))).message, "no.jsonl: no such file or directory.")
    assert.include((yield* failure(folder)).message, "directory")
  })
)

it.effect("scoring needs only tokens, and gets the rows before a bad one", () =>
  Effect.gen(function* () {
    const seen: Array<ReadonlyArray<number>> = []
    const rows = DataFile.tokenRows(yield* file(`{"tokens":[1,2]}\n{"tokens":[]}\n{${hello}}`))
    const error = yield* Effect.flip(Stream.runForEach(rows, (row) => Effect.sync(() => seen.push(row.tokens))))
    assert.deepStrictEqual(seen, [[1, 2], []])
    assert.include(error.message, "line 3: tokens: missing")
  })
)

it.effect("conversations survive any layout of the file, with key order and numbers as written", () =>
  Effect.gen(function* () {
    const random = seeded(1)
    const awkward = Result.getOrThrow(Json.parse('{"z":1.0,"2":"é/<","a":[1e5,null]}')) as Json.JsonObject
    // Some are longer than a read, so that characters and lines straddle chunks.
    const text = () => random.pick(["a\r\nb", "😀é\u2028", '"\\', " "]).repeat(random.pick([0, 1, 3, 9000]))
    const message = (): Message =>
      random.pick<Message>([
        { role: "user", content: text() },
        { role: "tool", name: "a.b", content: text() },
        { role: "assistant", content: text(), toolCalls: [{ name: "a.b", arguments: awkward }] }
      ])
    for (let round = 0; round < 60; round++) {
      const rows = Array.from({ length: random.int(0, 4) }, () => ({
        messages: Array.from({ length: random.int(1, 3) }, message),
        tools: [{ name: "a.b", description: text(), inputSchema: awkward }]
      }))
      const lines = rows.map((row) =>
        Json.stringify({ messages: row.messages.map(encodeMessage), tools: row.tools.map(encodeTool) })
      )
      const breaks = random.pick(["\n", "\r\n", "\r", "\n \n", "\r\n\r\n"])
      const indented = lines.map((line) => `{\n  ${line.slice(1, -1)}\n}`)
      const layout = random.pick([
        lines.join(breaks),
        indented.join(breaks),
        `[${lines.join()}]`,
        ` [${breaks}${indented.join(`,${breaks}`)}]`
      ])
      const whole = random.pick(["", "\uFEFF"]) + layout + random.pick(["", breaks])
      const bytes = random.pick([
        Buffer.from(whole),
        Buffer.from(whole, "utf16le"),
        Buffer.from(whole, "utf16le").swap16()
      ])
      assert.strictEqual(Json.stringify(yield* read(bytes)), Json.stringify(rows))
    }
  })
)

it.effect("a damaged row is read or refused, and is never a defect", () =>
  Effect.gen(function* () {
    const random = seeded(2)
    const whole = `{${hello},"tools":[{"function":{"name":"f","parameters":{}}}],"tokens":[1],"mask":[0]}`
    const parts = whole.match(/"[^"]*"|./g)!
    const tags = new Set<string>()
    for (let round = 0; round < 80; round++) {
      const damaged = parts.with(random.int(0, parts.length - 1), random.pick(["", "null", "[]", "1e999", '"x"']))
      tags.add(
        yield* Effect.match(read(damaged.join("")), { onFailure: (error) => error._tag, onSuccess: () => "Row" })
      )
    }
    assert.sameMembers([...tags], ["InputError", "Row"])
  })
)

it.effect("OpenAI's spelling gives the same conversation as transformers'", () =>
  Effect.gen(function* () {
    const call = (values: string) =>
      `"tool_calls":[{"id":"c1","type":"function","function":{"name":"f","arguments":${values}}}]`
    const values = '{"z":1.0,"2":"é"}'
    const openAi = yield* read(
      `{"messages":[{"role":"user","content":[{"type":"text","text":"H"},{"type":"text","text":"i"}]},{"role":"assistant",${call(JSON.stringify(values))}},{"role":"tool","tool_call_id":"c1","content":"1"}]}`
    )
    const plain = yield* read(
      `{"messages":[{"role":"user","content":"Hi"},{"role":"assistant",${call(values)}},{"role":"tool","name":"f","content":"1"}]}`
    )
    assert.strictEqual(Json.stringify(openAi), Json.stringify(plain))
    assert.include(Json.stringify(openAi), values)
  })
)

it.effect.each([
  ["a bad row of an array", `[\n  {${hello}},\n  {"tokens":\n[1]}\n]`, "line 3: mask: missing"],
  ["an array that is cut off", `[\n{${hello}},\n{"tok`, "line 3: the file ends before its array is closed"],
  ["text after the array", `[{${hello}}]\n[]`, "line 2: text follows the array"],
  ["a row that is cut off", `{${hello}}\n{"tokens":[1,\n{${hello}}`, "line 2: Invalid JSON"],
  ["Latin-1", Buffer.from(`{${hello}}\n\n{"a":"é"}`, "latin1"), "line 3: the text is not valid UTF-8"],
  ["gzip", gzipSync(`{${hello}}`), "it is compressed with gzip"],
  [
    "arguments that are not JSON",
    '{"messages":[{"role":"assistant","tool_calls":[{"function":{"name":"f","arguments":"{a"}}]}]}',
    "arguments: expected an object"
  ],
  ["deep nesting", `{"a":${"[".repeat(100_000)}`, "line 1: Invalid JSON: expected at most 512 levels"],
  ["an endless row", `\n{"a":"${"x".repeat(2 ** 26)}`, "line 2: the row is longer than 67108864 characters"]
] as const)("the fault in file %# is named", ([, contents, says]) =>
  Effect.map(Effect.flip(read(contents)), ({ message }) => assert.include(message, says))
)

it.effect("minOutcome keeps the rows that passed, and says when there are none", () =>
  Effect.gen(function* () {
    const rows = [1, 0.5, null, 1.0]
      .map((outcome, at) => JSON.stringify({ outcome, tokens: [at, 1], mask: [0, 1] }))
      .join("\n")
    assert.deepStrictEqual(
      (yield* read(rows, { minOutcome: 1 })).map(({ tokens }) => tokens[0]),
      [0, 3]
    )
    assert.include((yield* Effect.flip(read(rows, { minOutcome: 2 }))).message, "has an outcome of 2 or more")
    assert.include((yield* Effect.flip(read(`{${hello}}`, { minOutcome: 1 }))).message, "line 1: outcome: missing")
  })
)
