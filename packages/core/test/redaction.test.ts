import { expect, it } from "vitest"
import { seeded } from "../../../test/support/random.ts"
import { makeScrub, quote } from "../src/redaction.ts"

const hex = (code: number, width: number) => code.toString(16).padStart(width, "0")
const json = (text: string) => JSON.stringify(text).slice(1, -1)
const base64 = (text: string) => Buffer.from(text).toString("base64")

const entities = { "&": "amp", "<": "lt", ">": "gt", '"': "quot", "'": "apos", "/": "sol", "+": "plus", é: "eacute" }

/** Each escapes text piece by piece, so what surrounds a secret can be predicted. */
const escapes = {
  plain: (text: string) => text,
  json,
  python: (text: string) => json(text).replaceAll(/[^ -~]/g, (unit) => `\\u${hex(unit.charCodeAt(0), 4)}`),
  slashes: (text: string) => json(text).replaceAll("/", "\\/"),
  htmlByName: (text: string) => text.replaceAll(/[&<>"'/+é]/g, (character) => `&${entities[character]};`),
  htmlDecimal: (text: string) => text.replaceAll(/[^\w ]/gu, (character) => `&#${character.codePointAt(0)};`),
  htmlHex: (text: string) =>
    text.replaceAll(/\W/gu, (character) => `&#x${hex(character.codePointAt(0)!, 2).toUpperCase()};`),
  url: encodeURIComponent,
  path: encodeURI,
  everyByte: (text: string) => [...Buffer.from(text)].map((byte) => `%${hex(byte, 2)}`).join("")
}

const characters = [...Array.from("abcXYZ0189 \"'\\/%+=&<>\n\té😀$.*"), "%41", "\\n"]
const randomSecret = (random: ReturnType<typeof seeded>) =>
  `k${Array.from({ length: random.int(8, 40) }, () => random.pick(characters)).join("")}k`

it("removes exactly the secret, under any two escapings", () => {
  const random = seeded(1)
  for (let round = 0; round < 2000; round++) {
    const secret = randomSecret(random)
    const [inner, outer] = [0, 1].map(() => random.pick(Object.values(escapes)))
    const [before, hidden, after] = ['é "a" \\ ', secret, " 100%\n"].map((text) => outer(inner(text)))
    expect(makeScrub([secret])(before + hidden + after + hidden)).toBe(`${before}<redacted>${after}<redacted>`)
  }
})

it("removes base64 at every alignment: wrapped, URL-safe, escaped, and of an escaped secret", () => {
  const random = seeded(2)
  const outers = [
    ...Object.entries(escapes).flatMap(([name, escape]) => (name.startsWith("html") ? [] : escape)),
    (text: string) => text.replaceAll("+", "-").replaceAll("/", "_"),
    (text: string) => text.replaceAll(/.{10}/g, "$&\n")
  ]
  for (let round = 0; round < 2000; round++) {
    const secret = randomSecret(random)
    const inner = random.pick([escapes.plain, escapes.json, escapes.python, escapes.url])
    const outer = random.pick(outers)
    const scrubbed = makeScrub([secret])(outer(base64(`${"x".repeat(round % 3)}${inner(secret)}y`)))
    // What is left is the padding, the neighbours, and at most one shared character at each end.
    const [before, after, ...more] = decodeURIComponent(scrubbed)
      .replaceAll(/[\\\n]/g, "")
      .split("<redacted>")
    expect([before.length <= 3, after?.length <= 5, more]).toEqual([true, true, []])
  }
})

it("removes overlapping secrets whole, a URL's password alone, and a secret without its line break", () => {
  expect(makeScrub(["abcd-1234", "1234-wxyz"])("abcd-1234-wxyz.")).toBe("<redacted>.")
  expect(makeScrub(["postgres://me:p%40ssword@db/x"])("bad password p@ssword")).toBe("bad password <redacted>")
  expect(makeScrub(["fake-key\n"])("fake-key!")).toBe("<redacted>!")
})

it("leaves other text as it is, and ignores a secret too short to tell from text", () => {
  const text = "a \\u0041 %zz %e9 \ud800 \\ 1"
  expect(makeScrub(["fake-key", "", "1"])(text)).toBe(text)
})

it("quotes one short line without control codes", () => {
  expect(quote("a\u001b[2J\u009b\u202e\r\nb")).toBe("a [2J b")
  expect(quote("x".repeat(1000))).toHaveLength(301)
})
