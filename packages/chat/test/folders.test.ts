import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { seeded } from "../../../test/support/random.ts"
import { decoder, definition, loading, next, readFolder, refused } from "./folderCases.ts"

it.effect.each(Object.entries(loading))("reads %s", ([, expected]) =>
  Effect.gen(function* () {
    const { folder, text = "", ids = [], decoded = text, named = {}, templates = [undefined, undefined] } = expected
    const { value, warnings } = yield* readFolder(folder, text)
    expect(value).toEqual({ ids, decoded, named, templates })
    expect(warnings.join("\n")).toMatch(expected.warns ?? /^$/)
  })
)

it.effect.each(Object.entries(refused))("refuses %s", ([, { folder, says }]) =>
  Effect.map(Effect.flip(readFolder(folder)), (error) =>
    expect(error).toMatchObject({ _tag: "ChatError", reason: "Tokenizer", message: expect.stringMatching(says) })
  )
)

it.effect("warns of a tokenizer's own code", () =>
  Effect.map(readFolder({ "tokenizer_config.json": { auto_map: { AutoTokenizer: ["mine.Mine", null] } } }), (read) =>
    expect(read.warnings).toEqual([expect.stringContaining("auto_map")])
  )
)

it.effect.each([1, 2, 3, 4, 5, 6])("added tokens keep their ids, whichever files list them (seed %i)", (seed) =>
  Effect.gen(function* () {
    const random = seeded(seed)
    const tokens = Array.from({ length: 8 }, (_, at) => ({ id: next + at, content: `<t${random.int(0, 99)}-${at}>` }))
    const inTokenizer = random.int(0, tokens.length)
    const listed = tokens.slice(random.int(0, inTokenizer)).toReversed()
    const others =
      seed % 2
        ? { "added_tokens.json": Object.fromEntries(listed.map(({ content, id }) => [content, id])) }
        : { "tokenizer_config.json": decoder(Object.fromEntries(listed.map(({ content, id }) => [id, { content }]))) }
    const added_tokens = [...definition()["tokenizer.json"].added_tokens, ...tokens.slice(0, inTokenizer)]
    const drawn = Array.from({ length: 30 }, () => random.pick(tokens))
    const text = drawn.map(({ content }) => content).join("")
    expect(yield* readFolder({ ...definition({ added_tokens }), ...others }, text)).toMatchObject({
      value: { ids: drawn.map(({ id }) => id), decoded: text },
      warnings: []
    })
  })
)
