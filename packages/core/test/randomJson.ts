import type { Random } from "../../../test/support/random.ts"

const numbers = ["0", "-0", "7", "1.0", "-0.0", "0.10", "1e5", "1E-7", "0.00001", "1e+21", "9223372036854775807"]
const pieces = [
  "a",
  "2",
  "10",
  " ",
  "é",
  "😀",
  '"',
  "\\",
  "\n",
  "\u0000",
  "{",
  "}",
  "</tool_call>",
  "<tool_call>",
  "__proto__"
]

const text = (random: Random) => Array.from({ length: random.int(0, 3) }, () => random.pick(pieces)).join("")

/** The compact text of an object with awkward keys, strings and numbers. */
export const randomObject = (random: Random, depth = 3): string => {
  const keys = new Set(Array.from({ length: random.int(0, 4) }, () => text(random)))
  return `{${[...keys].map((key) => `${JSON.stringify(key)}:${randomJson(random, depth - 1)}`).join(",")}}`
}

export const randomJson = (random: Random, depth = 3): string =>
  [
    () => random.pick(["true", "false", "null"]),
    () => random.pick(numbers),
    () => ((random.next() - 0.5) * 10 ** random.int(-25, 25)).toPrecision(random.int(1, 18)),
    () => JSON.stringify(text(random)),
    () => `[${Array.from({ length: random.int(0, 3) }, () => randomJson(random, depth - 1)).join(",")}]`,
    () => randomObject(random, depth)
  ][random.int(0, depth > 0 ? 5 : 3)]!()

/** Inserts, replaces or deletes one character. */
export const mutate = (random: Random, source: string) => {
  const at = random.int(0, source.length)
  return (
    source.slice(0, at) + random.pick(["", ...'{}[]",:\\-.e0 \n\tx'.split("")]) + source.slice(at + random.int(0, 1))
  )
}
