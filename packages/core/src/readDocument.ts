/** Small files that people write by hand: a text, or a mapping in YAML or JSON. */
import { Effect, Predicate, Result } from "effect"
import { Json5, Yaml } from "effect/encoding"
import { readFile } from "node:fs/promises"
import { encodingOf, notText } from "./encodings.ts"
import { InputError } from "./errors.ts"
import { systemWords } from "./foreignErrors.ts"
import { expandHome } from "./paths.ts"
import { quote } from "./redaction.ts"

/** How errors speak of the file. */
export interface DocumentKind {
  /** Such as "config". */
  readonly noun: string
  readonly remedies: Readonly<Record<"unreadable" | "malformed", string> & { notMapping?: string }>
}

const refuse = ({ noun, remedies }: DocumentKind, path: string, problem: string, remedy = remedies.malformed) =>
  new InputError({ message: `The ${noun} ${path} ${problem}.`, remedy })

export const readText = Effect.fnUntraced(function* (
  kind: DocumentKind,
  path: string
): Effect.fn.Return<string, InputError> {
  const bytes = yield* Effect.tryPromise({
    try: () => readFile(expandHome(path)),
    catch: (error) =>
      refuse(
        kind,
        path,
        `cannot be read: ${systemWords((error as Error).message) ?? String(error)}`,
        kind.remedies.unreadable
      )
  })
  const other = notText(bytes)
  if (other) return yield* refuse(kind, path, `is ${other}`)
  const encoding = encodingOf(bytes)
  return yield* Effect.try({
    try: () => new TextDecoder(encoding, { fatal: true }).decode(bytes),
    catch: () => refuse(kind, path, `is not valid ${encoding.toUpperCase()}`)
  })
})

/** A comment, a string, a word, a brace or a colon. */
const tokens = /\/\/.*|\/\*[^]*?\*\/|"(?:[^"\\]|\\[^])*"|'(?:[^'\\]|\\[^])*'|[\p{ID_Continue}$]+|[{}:]/gu

/** In valid JSON5, whose parser keeps the last of them without a word. */
const repeatedKey = (text: string): string | undefined => {
  const objects: Array<Set<string>> = []
  const words = (text.match(tokens) ?? []).filter((token) => !token.startsWith("/"))
  for (const [at, word] of words.entries()) {
    if (word === "{") objects.push(new Set())
    if (word === "}") objects.pop()
    if (words[at + 1] !== ":") continue
    const key = /^["']/.test(word) ? String(Result.getOrThrow(Json5.parse(word))) : word
    if (objects.at(-1)!.has(key)) return key
    objects.at(-1)!.add(key)
  }
  return undefined
}

export const readMapping = Effect.fnUntraced(function* (
  kind: DocumentKind,
  path: string
): Effect.fn.Return<Readonly<Record<string, unknown>>, InputError> {
  const text = yield* readText(kind, path)
  if (text.trim() === "") return {}

  // JSON is not left to the YAML parser, since people indent it with tabs and write comments in it.
  const isJson = /\.json[5c]?$/i.test(path) || (!/\.ya?ml$/i.test(path) && text.trimStart().startsWith("{"))
  const parsed = (isJson ? Json5 : Yaml).parse(text)
  if (Result.isFailure(parsed)) {
    const problem = `is not valid ${isJson ? "JSON" : "YAML"}: ${parsed.failure.message.replace(/\.$/, "")}`
    return yield* refuse(kind, path, problem)
  }
  const repeated = isJson ? repeatedKey(text) : undefined
  if (repeated !== undefined)
    return yield* refuse(kind, path, `has the key ${quote(repeated)} twice`, "Keep one of them.")
  const mapping = parsed.success ?? {}
  if (Predicate.isObject(mapping)) return mapping
  return yield* refuse(kind, path, "is not a mapping of settings", kind.remedies.notMapping)
})
