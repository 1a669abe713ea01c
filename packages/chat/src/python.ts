/** Where Python spells text differently from JavaScript. Models were trained on Python's spelling. */
import { Json } from "@effect-grpo/core"

/** How `json.dumps` writes the number that `json.loads` reads from `spelling`. */
export const number = (spelling: string): string => {
  if (/^-?\d+$/.test(spelling)) return BigInt(spelling).toString()
  const value = Number(spelling)
  // Python writes `Infinity`, which is not JSON.
  if (!Number.isFinite(value)) return spelling
  if (Object.is(value, -0)) return "-0.0"
  const scientific = value.toExponential()
  const exponent = Number(scientific.split("e")[1])
  if (exponent < -4 || exponent >= 16) return scientific.replace(/(?<=e[+-])\d$/, "0$&")
  return Number.isInteger(value) ? `${value}.0` : String(value)
}

/** `json.dumps(value, ensure_ascii=False)`. */
export const dumps = (value: Json.Json): string => {
  if (typeof value === "number" || value instanceof Json.Numeral) return number(Json.stringify(value))
  if (Array.isArray(value)) return `[${value.map(dumps).join(", ")}]`
  if (!Json.isObject(value)) return JSON.stringify(value)
  return `{${Array.from(value, ([key, item]) => `${JSON.stringify(key)}: ${dumps(item)}`).join(", ")}}`
}

const isSpace = (character: string): boolean =>
  /\p{White_Space}/u.test(character) || (character >= "\x1c" && character <= "\x1f")

export type Strip = "strip" | "lstrip" | "rstrip"

/** `str.strip` and its one-sided forms. Unlike `trim`, they remove U+0085, keep U+FEFF and take a set of characters. */
export const strip = (method: Strip, text: string, characters?: string): string => {
  const goes = characters === undefined ? isSpace : (character: string) => characters.includes(character)
  let start = 0
  let end = text.length
  if (method !== "rstrip") while (start < end && goes(text[start]!)) start++
  if (method !== "lstrip") while (start < end && goes(text[end - 1]!)) end--
  return text.slice(start, end)
}
