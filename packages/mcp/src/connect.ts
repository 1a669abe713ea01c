/** One connection to one server, in whichever era of the protocol it speaks. */
import { EnvironmentError, Json, type ToolCall, type ToolResult, type ToolSpec } from "@effect-grpo/core"
import { errorResult, messageOf, quote, type Scrub, timedOut, within, type Watchdog } from "@effect-grpo/core/internal"
import type * as Sdk from "@modelcontextprotocol/client"
import { Effect, Exit, Predicate, Scope } from "effect"
import manifest from "../../../package.json" with { type: "json" }
import type { Http, Server } from "./config.ts"
import { type Link, startServer } from "./stdio.ts"

export interface Shared {
  readonly sdk: typeof Sdk
  readonly watchdog: Watchdog
  readonly scrub: Scrub
  /** In milliseconds. */
  readonly callLimit: number
  /** The way of negotiating that worked, so that a server is started twice only once. */
  readonly modes: Map<Server, Mode>
}

export interface Connection {
  readonly tools: ReadonlyArray<ToolSpec>
  readonly call: (call: ToolCall) => Effect.Effect<ToolResult, EnvironmentError>
}

/** The old handshake comes first, since some servers end at any other first message. */
type Mode = "legacy" | "auto"

/** Our own deadlines apply, and the SDK has no way to set none. */
const unlimited = 2 ** 31 - 1

const toText = (block: Sdk.ContentBlock): string => {
  if (block.type === "text") return block.text
  if (block.type === "resource_link") return `[resource_link ${block.uri}]`
  if (block.type !== "resource") return `[${block.type}]`
  return "text" in block.resource ? block.resource.text : `[resource ${block.resource.uri}]`
}

const toResult = ({ content, isError = false, structuredContent }: Sdk.CallToolResult): ToolResult => {
  const isUnsaid = structuredContent !== undefined && !content.some(({ type }) => type === "text")
  const text = [...content.map(toText), ...(isUnsaid ? [JSON.stringify(structuredContent)] : [])].join("\n")
  return { text, reward: null, finished: false, isError }
}

const reach = (sdk: typeof Sdk, { headers, url }: Http): Effect.Effect<Link> =>
  Effect.sync(() => ({
    transport: new sdk.StreamableHTTPClientTransport(url, { requestInit: { headers } }),
    whyGone: () => undefined
  }))

const whyFailed = (error: unknown): string =>
  messageOf(error) + (Predicate.hasProperty(error, "cause") && error.cause ? ` (${messageOf(error.cause)})` : "")

const handshake = Effect.fnUntraced(function* (
  { sdk, watchdog }: Shared,
  { address }: Server,
  dir: string,
  mode: Mode
) {
  const { transport, whyGone } = yield* "url" in address
    ? reach(sdk, address)
    : startServer(sdk, address, dir, watchdog)
  const client = new sdk.Client(
    { name: manifest.name, version: manifest.version },
    { versionNegotiation: { mode }, listMaxPages: 1000 }
  )
  const ask = <A>(request: (options: Sdk.RequestOptions) => Promise<A>) =>
    Effect.tryPromise({ try: (signal) => request({ signal, timeout: unlimited }), catch: (error) => ({ error }) })
  yield* Effect.addFinalizer(() =>
    Effect.promise(async () => {
      // An old server keeps a session's state until it is told.
      const told =
        transport instanceof sdk.StreamableHTTPClientTransport && transport.terminateSession().catch(() => {})
      await Promise.race([told, new Promise((resolve) => setTimeout(resolve, 2000).unref())])
      await client.close().catch(() => {})
    })
  )
  const explain = ({ error }: { readonly error: unknown }): string => whyGone() ?? whyFailed(error)
  yield* Effect.mapError(
    ask((options) => client.connect(transport, options)),
    explain
  )
  return { ask, client, explain }
})

export const connect = Effect.fnUntraced(function* (
  shared: Shared,
  server: Server,
  dir: string
): Effect.fn.Return<Connection, EnvironmentError, Scope.Scope> {
  const { callLimit, modes, scrub, sdk } = shared
  const fault = (reason: "Setup" | "Unreachable", what: string) => (why: string) =>
    new EnvironmentError({
      reason,
      message: `The MCP server "${quote(server.name)}" ${what}: ${quote(scrub(why))}`,
      remedy:
        "url" in server.address
          ? "Check its url and headers, and read its log."
          : "Run its command by hand, with only the variables that its env names."
    })
  const attempt = Effect.fnUntraced(function* (mode: Mode) {
    const scope = yield* Scope.fork(yield* Effect.scope)
    const opened = yield* Effect.tapError(Scope.provide(handshake(shared, server, dir, mode), scope), () =>
      Scope.close(scope, Exit.void)
    )
    modes.set(server, mode)
    return opened
  })
  const known = modes.get(server)
  const { ask, client, explain } = yield* Effect.mapError(
    known ? attempt(known) : Effect.catch(attempt("legacy"), (why) => Effect.mapError(attempt("auto"), () => why)),
    fault("Setup", "did not start")
  )
  const list = Effect.mapError(
    ask((options) => client.listTools(undefined, { ...options, cacheMode: "bypass" })),
    explain
  )
  const { tools } = client.getServerCapabilities()?.tools
    ? yield* Effect.mapError(list, fault("Setup", "listed no tools"))
    : { tools: [] }

  /** A slow tool is the model's to hear of. A server that answers nothing else either has failed the episode. */
  const giveUp = (name: string): Effect.Effect<ToolResult, EnvironmentError> =>
    within(Math.min(10_000, Math.max(callLimit, 2000)), list, () =>
      Effect.fail(`${name} timed out, and it no longer answers`)
    ).pipe(Effect.mapError(fault("Unreachable", "hangs")), Effect.andThen(timedOut(name, callLimit)))
  const call = ({ arguments: values, name }: ToolCall): Effect.Effect<ToolResult, EnvironmentError> =>
    ask((options) =>
      client.callTool({ name, arguments: Json.toPlain(values) as Record<string, unknown> }, options)
    ).pipe(
      Effect.map(toResult),
      Effect.catch((failure) =>
        failure.error instanceof sdk.ProtocolError
          ? Effect.succeed(errorResult(failure.error.message))
          : Effect.fail(fault("Unreachable", `failed in ${quote(name)}`)(explain(failure)))
      ),
      Effect.map((result) => ({ ...result, text: scrub(result.text) })),
      (asked) => within(callLimit, asked, () => giveUp(name))
    )
  return {
    tools: tools.map(({ description = "", inputSchema, name }) => ({
      name,
      description: scrub(description),
      inputSchema: Json.fromPlain({ ...inputSchema, $schema: undefined })
    })),
    call
  }
})
