/** The `mcpServers` file of Claude Desktop, Cursor and others, and VS Code's `servers`. */
import { InputError } from "@effect-grpo/core"
import { makeScrub, quote, readMapping, type Scrub } from "@effect-grpo/core/internal"
import { Config as Variables, Effect, Option, Predicate, Record, Schema } from "effect"

/** One server: a `command` to start, or a `url`. */
export interface ServerConfig {
  readonly command?: string
  readonly args?: ReadonlyArray<string>
  readonly env?: Readonly<Record<string, string>>
  readonly cwd?: string
  readonly url?: string
  readonly headers?: Readonly<Record<string, string>>
  readonly disabled?: boolean
  /** Offer only these tools. */
  readonly includeTools?: ReadonlyArray<string>
  readonly excludeTools?: ReadonlyArray<string>
}

/** What such a file holds. */
export interface Config {
  readonly mcpServers: Readonly<Record<string, ServerConfig>>
}

const Scalar = Schema.Union([Schema.String, Schema.Finite, Schema.Boolean])
const Names = Schema.optionalKey(Schema.Array(Schema.String))

const Entry = Schema.Struct({
  type: Schema.optionalKey(Schema.String),
  command: Schema.optionalKey(Schema.NonEmptyString),
  args: Schema.optionalKey(Schema.Array(Scalar)),
  env: Schema.optionalKey(Schema.Record(Schema.String, Scalar)),
  cwd: Schema.optionalKey(Schema.String),
  url: Schema.optionalKey(Schema.String),
  serverUrl: Schema.optionalKey(Schema.String),
  httpUrl: Schema.optionalKey(Schema.String),
  headers: Schema.optionalKey(Schema.Record(Schema.String, Scalar)),
  disabled: Schema.optionalKey(Schema.Boolean),
  includeTools: Names,
  excludeTools: Names
})

/** They concern an editor's prompts for consent, or only describe the server. */
const meaningless = /^(autoApprove|alwaysAllow|trust|description|name)$/

export interface Stdio {
  readonly command: string
  readonly args: ReadonlyArray<string>
  readonly env: Readonly<Record<string, string>>
  readonly cwd: string | undefined
}

export interface Http {
  readonly url: URL
  readonly headers: Readonly<Record<string, string>>
}

export interface Server extends Pick<ServerConfig, "excludeTools" | "includeTools"> {
  readonly name: string
  readonly address: Stdio | Http
}

const soundsSecret = /key|token|secret|passw|auth|credential|cookie/i

/** `AUTH_ENABLED=true` must not take that word out of every result. */
const mayBeSecret = (value: string): boolean => value.length >= 8

const remedy = 'Write it like {"mcpServers": {"files": {"command": "npx", "args": ["…", "{dir}"]}}}.'

const readServer = Effect.fnUntraced(function* (
  name: string,
  given: unknown,
  secrets: Array<string>
): Effect.fn.Return<ReadonlyArray<Server>, InputError> {
  const refuse = (problem: string, advice = remedy): InputError =>
    new InputError({ message: `The MCP server "${quote(name)}" ${problem}.`, remedy: advice })
  // The value is not quoted, since it may be a secret.
  const entry = yield* Effect.mapError(Schema.decodeUnknownEffect(Entry)(given), ({ message }) =>
    refuse(`has a value of the wrong type${/\n\s*(at .*)/.exec(message)?.[1]?.replace(/^/, " ") ?? ""}`)
  )
  if (entry.disabled) return []
  const unused = Object.keys(given as object).filter((key) => !(key in Entry.fields) && !meaningless.test(key))
  if (unused.length > 0)
    yield* Effect.logWarning(`The MCP server "${quote(name)}" has keys that are not used: ${quote(unused.join(", "))}.`)

  /** `${NAME}`, `${env:NAME}` and `${NAME:-default}`. */
  const expand = Effect.fnUntraced(function* (value: typeof Scalar.Type, key = "") {
    const parts = String(value).split(/\$\{([^}]*)\}/)
    for (let at = 1; at < parts.length; at += 2) {
      const [, variable, fallback] = /^(?:env:)?(\w+)(?::-(.*))?$/s.exec(parts[at]!) ?? []
      const set = variable && Option.getOrUndefined(yield* Effect.option(Variables.String(variable)))
      const found = set || fallback
      if (found === undefined)
        return yield* refuse(
          `uses \${${quote(parts[at]!)}}, which is not a variable that is set`,
          "Export it, or write the value in its place."
        )
      if (soundsSecret.test(variable!)) secrets.push(found)
      parts[at] = found
    }
    const text = parts.join("")
    if (soundsSecret.test(key)) secrets.push(text.replace(/^(Bearer|Basic) /i, ""))
    return text
  })
  const expandAll = (values: Readonly<Record<string, typeof Scalar.Type>> = {}) =>
    Effect.all(Record.map(values, expand))

  const { args = [], command, cwd, type = "" } = entry
  const address = entry.url ?? entry.serverUrl ?? entry.httpUrl
  const common = { name, includeTools: entry.includeTools, excludeTools: entry.excludeTools } as Omit<Server, "address">
  if (!/^(|stdio|(streamable-?)?http)$/i.test(type))
    return yield* refuse(`is of the type "${quote(type)}"`, "Use stdio, or the server's Streamable HTTP address.")
  if ((command === undefined) === (address === undefined)) return yield* refuse("needs either a command or a url")
  if (command !== undefined) {
    const words = yield* Effect.forEach([command, ...args], (word) => expand(word))
    const stdio = {
      command: words[0]!,
      args: words.slice(1),
      env: yield* expandAll(entry.env),
      cwd: cwd && (yield* expand(cwd))
    }
    return [{ ...common, address: stdio }]
  }
  const url = URL.parse(yield* expand(address!))
  if (url === null || !/^https?:$/.test(url.protocol) || url.username || url.password)
    return yield* refuse(
      "has a url that is not http or https, or that has a login",
      "Put any credentials in its headers."
    )
  for (const [key, value] of url.searchParams) if (soundsSecret.test(key)) secrets.push(value)
  return [{ ...common, address: { url, headers: yield* expandAll(entry.headers) } }]
})

/** `scrub` removes the values whose names say that they are secret. */
export const readServers = Effect.fnUntraced(function* (
  source: string | Config
): Effect.fn.Return<{ readonly servers: ReadonlyArray<Server>; readonly scrub: Scrub }, InputError> {
  const kind = { noun: "MCP config", remedies: { unreadable: "Give the path of a JSON file.", malformed: remedy } }
  const config: Readonly<Record<string, unknown>> = Predicate.isString(source)
    ? yield* readMapping(kind, source)
    : { ...source }
  const listed = config.mcpServers ?? config.servers
  const secrets: Array<string> = []
  const all = yield* Effect.forEach(Object.entries(Predicate.isObject(listed) ? listed : {}), ([name, entry]) =>
    readServer(name, entry, secrets)
  )
  if (all.flat().length > 0) return { servers: all.flat(), scrub: makeScrub(secrets.filter(mayBeSecret)) }
  const where = Predicate.isString(source) ? source : "The MCP config"
  return yield* new InputError({ message: `${where} has no server under mcpServers that is not disabled.`, remedy })
})
