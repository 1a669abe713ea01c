/**
 * Lossless JSON. Key order and the spelling of numbers reach the prompt through the chat template, and `JSON.parse`
 * loses both: it moves the key `"2"` to the front, and turns `1.0` into `1`.
 */
import { Predicate, Result } from "effect"
import { InputError } from "./errors.ts"

/** A number that JavaScript would write differently, such as `1.0`, `1e5` or 2⁶³ − 1. */
export class Numeral {
  readonly text: string
  constructor(text: string) {
    this.text = text
  }
}

/** A JSON value that keeps its key order and the spelling of its numbers. */
export type Json = null | boolean | string | number | Numeral | ReadonlyArray<Json> | JsonObject
/** A `Map`, whose keys are in the order of the text. */
export interface JsonObject extends ReadonlyMap<string, Json> {}

/** False for arrays and for plain records. */
export const isObject = (value: unknown): value is JsonObject => value instanceof Map

/** The deepest nesting that `parse` accepts. */
export const maxDepth = 512

const numberPattern = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/y
const keywords = [
  ["true", true],
  ["false", false],
  ["null", null]
] as const

const read = (text: string): Json => {
  let at = 0
  const fail = (expected: string): never => {
    throw new SyntaxError(`expected ${expected} ${at < text.length ? `at character ${at + 1}` : "before the end"}`)
  }
  const peek = (): string | undefined => {
    while (text[at] === " " || text[at] === "\n" || text[at] === "\r" || text[at] === "\t") at++
    return text[at]
  }
  const take = (character: string): boolean => peek() === character && ++at > 0

  const string = (): string => {
    if (peek() !== '"') fail("a string")
    let end = at + 1
    while (end < text.length && text[end] !== '"') end += text[end] === "\\" ? 2 : 1
    try {
      const decoded = JSON.parse(text.slice(at, end + 1)) as string
      at = end + 1
      return decoded
    } catch {
      return fail("a closed string with valid escapes")
    }
  }

  const members = (close: string, member: () => void): void => {
    if (take(close)) return
    do member()
    while (take(","))
    if (!take(close)) fail(`"," or "${close}"`)
  }

  const value = (depth: number): Json => {
    if (depth >= maxDepth && (peek() === "[" || peek() === "{")) fail(`at most ${maxDepth} levels of nesting`)
    if (peek() === '"') return string()
    if (take("[")) {
      const items: Array<Json> = []
      members("]", () => items.push(value(depth + 1)))
      return items
    }
    if (take("{")) {
      const entries = new Map<string, Json>()
      members("}", () => {
        const key = string()
        if (!take(":")) fail('":"')
        entries.set(key, value(depth + 1))
      })
      return entries
    }
    for (const [word, meaning] of keywords) {
      if (!text.startsWith(word, at)) continue
      at += word.length
      return meaning
    }
    numberPattern.lastIndex = at
    const spelling = numberPattern.exec(text)?.[0] ?? fail("a value")
    at += spelling.length
    return String(Number(spelling)) === spelling ? Number(spelling) : new Numeral(spelling)
  }

  const result = value(0)
  return peek() === undefined ? result : fail("the end of the text")
}

/** The error gives a position and never quotes the text, which may hold a secret. */
export const parse = (text: string): Result.Result<Json, InputError> =>
  Result.try({
    try: () => read(text),
    catch: (error) =>
      new InputError({ message: `Invalid JSON: ${(error as SyntaxError).message}.`, remedy: "Correct the JSON." })
  })

/** Compact JSON text. Plain objects may be mixed in, and are written as `JSON.stringify` writes them. */
export const stringify = (value: unknown): string => {
  if (value instanceof Numeral) return value.text
  if (Array.isArray(value)) return `[${Array.from(value, stringify).join(",")}]`
  if (!Predicate.isObject(value) || Predicate.isFunction(value.toJSON)) return JSON.stringify(value) ?? "null"
  const entries = (isObject(value) ? [...value] : Object.entries(value)).filter(
    ([, item]) => item !== undefined && !Predicate.isFunction(item)
  )
  return `{${entries.map(([key, item]) => `${JSON.stringify(key)}:${stringify(item)}`).join(",")}}`
}

/** Converts ordinary JavaScript data. */
export const fromPlain = (value: unknown): Json => read(stringify(value))

/** Converts an ordinary record. */
export const object = (record: Readonly<Record<string, unknown>>): JsonObject => fromPlain(record) as JsonObject

/** What `JSON.parse` would have given. */
export const toPlain = (value: Json): unknown => JSON.parse(stringify(value))
