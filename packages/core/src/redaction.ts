/** Makes text from outside safe to keep: without secrets, however they are encoded, and without terminal codes. */
import { Context } from "effect"
import { decodeHTMLStrict } from "entities/decode"
import { stripVTControlCharacters } from "node:util"

export type Scrub = (text: string) => string

/** Tests switch this off, to show that they can see a leak. */
export const Redaction: Context.Reference<boolean> = Context.Reference("effect-grpo/Redaction", {
  defaultValue: () => true
})

export const redactedMark = "<redacted>"

/** Anything shorter occurs in ordinary text all the time. */
export const shortestSecret = 4

const jsonEscaped = (text: string): string => JSON.stringify(text).slice(1, -1)

/** One UTF-16 unit as JSON escapes it. */
export const unicodeEscape = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`

/** As Python's `json.dumps` writes it. */
const asciiEscaped = (text: string): string => jsonEscaped(text).replaceAll(/[^ -~]/g, unicodeEscape)

/** For each alignment, the base64 characters that depend on `text` alone. */
const base64Cores = (text: string): ReadonlyArray<string> =>
  [0, 1, 2].flatMap((shift) => {
    const bytes = Buffer.concat([Buffer.alloc(shift), Buffer.from(text)])
    return (["base64", "base64url"] as const).map((alphabet) =>
      bytes.toString(alphabet).slice(Math.ceil((4 * shift) / 3), Math.floor((4 * bytes.length) / 3))
    )
  })

const decodeUrl = (text: string): string => new URLSearchParams(`a=${text.replaceAll("+", "%2B")}`).get("a")!

/** A program that is given a URL often reports its password alone, and often trims what it is given. */
const secretParts = (secret: string): ReadonlyArray<string> => {
  const password = URL.parse(secret)?.password ?? ""
  return [secret, secret.trim(), password, decodeUrl(password)]
}

const spellings = (secret: string): ReadonlyArray<string> => {
  const inUrl = encodeURIComponent(secret.toWellFormed())
  const written = [secret, jsonEscaped(secret), asciiEscaped(secret), inUrl, secret.replaceAll(" ", "+")]
  return [...written, ...written.flatMap(base64Cores)]
}

interface Escaping {
  readonly pattern: RegExp
  readonly decode: (escape: string) => string
}

const controls: Readonly<Record<string, string>> = { b: "\b", f: "\f", n: "\n", r: "\r", t: "\t" }

/** Encoders differ in what they escape, so the text is decoded instead of guessing each one's output. */
const escapings: ReadonlyArray<Escaping> = [
  {
    pattern: /\\(?:u[\da-fA-F]{4}|x[\da-fA-F]{2}|["'/\\bfnrt])/g,
    decode: (escape) =>
      escape.length > 2
        ? String.fromCharCode(Number.parseInt(escape.slice(2), 16))
        : (controls[escape[1]!] ?? escape[1]!)
  },
  // One UTF-8 character at a time.
  { pattern: /%[0-7][\da-f]|%[c-f][\da-f](?:%[89ab][\da-f]){1,3}/gi, decode: decodeUrl },
  { pattern: /&#?[a-z\d]{1,32};/gi, decode: (escape) => decodeHTMLStrict(escape) },
  // The `base64` program wraps its lines.
  { pattern: /\r?\n/g, decode: () => "" }
]

/** How many escapings may lie over a spelling. */
const layers = 2

type Span = readonly [start: number, end: number]

/** Where spans of the decoded text lie in the escaped one. They are in order, and do not overlap. */
const beforeDecoding = (text: string, { decode, pattern }: Escaping, spans: ReadonlyArray<Span>): Array<Span> => {
  const escapes = text.matchAll(pattern)
  let next = escapes.next().value
  let shift = 0
  const place = (at: number, isStart: boolean): number => {
    const isBefore = ({ 0: escape, index }: RegExpExecArray): boolean =>
      index < at + shift || (isStart && index === at + shift && decode(escape) === "")
    for (; next !== undefined && isBefore(next); next = escapes.next().value) {
      shift += next[0].length - decode(next[0]).length
    }
    return at + shift
  }
  // A line break before a span decodes to nothing, and is not part of it.
  return spans.map(([start, end]) => [place(start, true), place(end, false)])
}

const merged = (spans: ReadonlyArray<Span>): ReadonlyArray<Span> => {
  const result: Array<Span> = []
  for (const [start, end] of spans.toSorted((a, b) => a[0] - b[0])) {
    const last = result.at(-1)
    if (last !== undefined && start < last[1]) result[result.length - 1] = [last[0], Math.max(last[1], end)]
    else result.push([start, end])
  }
  return result
}

const find = (text: string, needles: ReadonlyArray<string>, depth: number): ReadonlyArray<Span> => {
  const plain: Array<Span> = []
  for (const needle of needles) {
    for (let at = text.indexOf(needle); at >= 0; at = text.indexOf(needle, at + needle.length)) {
      plain.push([at, at + needle.length])
    }
  }
  const escaped = (depth === 0 ? [] : escapings).flatMap((escaping) => {
    const decoded = text.replace(escaping.pattern, escaping.decode)
    return decoded.length === text.length ? [] : beforeDecoding(text, escaping, find(decoded, needles, depth - 1))
  })
  return merged(plain.concat(escaped))
}

/** Replaces each secret: plain, escaped for JSON, a URL or HTML, or in base64 at any alignment, and these over each other. */
export const makeScrub = (secrets: ReadonlyArray<string>): Scrub => {
  const long = (text: string): boolean => text.length >= shortestSecret
  const needles = [...new Set(secrets.flatMap(secretParts).filter(long).flatMap(spellings).filter(long))]
  if (needles.length === 0) return (text) => text
  return (text) => {
    let result = ""
    let done = 0
    for (const [start, end] of find(text, needles, layers)) {
      result += text.slice(done, start) + redactedMark
      done = end
    }
    return result + text.slice(done)
  }
}

const longestQuote = 300

/** Text from outside as part of a message: one short line that cannot drive a terminal. Scrub it first. */
export const quote = (text: string): string => {
  const line = text
    .slice(0, 2 * longestQuote)
    .replaceAll(/[\p{Cc}\p{Bidi_Control}]+/gu, " ")
    .trim()
  return line.length > longestQuote ? `${line.slice(0, longestQuote).toWellFormed()}…` : line
}

/** Text from a server or a model must not drive the user's terminal. */
export const harmless = (text: string): string => stripVTControlCharacters(text).replaceAll(/[^\P{Cc}\n\t]/gu, "")
