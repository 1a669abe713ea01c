/** A config file as plain data. */
import { InputError } from "@effect-grpo/core"
import { encodingOf, expandHome, notText, quote, systemWords } from "@effect-grpo/core/internal"
import { Effect, Predicate, Result } from "effect"
import { Json5, Yaml } from "effect/encoding"
import { readFile } from "node:fs/promises"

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

export const readConfig = Effect.fnUntraced(function* (
  path: string
): Effect.fn.Return<Readonly<Record<string, unknown>>, InputError> {
  const refuse = (problem: string, remedy = "Write the config as YAML or JSON, in UTF-8."): InputError =>
    new InputError({ message: `The config ${path} ${problem}.`, remedy })
  const bytes = yield* Effect.tryPromise({
    try: () => readFile(expandHome(path)),
    catch: (error) =>
      refuse(
        `cannot be read: ${systemWords((error as Error).message) ?? String(error)}`,
        "Give the path of a YAML or JSON file. Every other value needs its flag, as in --model ID."
      )
  })
  const kind = notText(bytes)
  if (kind) return yield* refuse(`is ${kind}`)
  const encoding = encodingOf(bytes)
  const text = yield* Effect.try({
    try: () => new TextDecoder(encoding, { fatal: true }).decode(bytes),
    catch: () => refuse(`is not valid ${encoding.toUpperCase()}`)
  })
  if (text.trim() === "") return {}

  // JSON is not left to the YAML parser, since people indent it with tabs and write comments in it.
  const isJson = /\.json[5c]?$/i.test(path) || (!/\.ya?ml$/i.test(path) && text.trimStart().startsWith("{"))
  const parsed = (isJson ? Json5 : Yaml).parse(text)
  if (Result.isFailure(parsed)) {
    return yield* refuse(`is not valid ${isJson ? "JSON" : "YAML"}: ${parsed.failure.message.replace(/\.$/, "")}`)
  }
  const repeated = isJson ? repeatedKey(text) : undefined
  if (repeated !== undefined) return yield* refuse(`has the key ${quote(repeated)} twice`, "Keep one of them.")
  const config = parsed.success ?? {}
  if (Predicate.isObject(config)) return config
  return yield* refuse(
    "is not a mapping of settings",
    'Write each as "learning_rate: 1e-5", with a space after the colon.'
  )
})
