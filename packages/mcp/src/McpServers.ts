import { Environment, EnvironmentError, type Episode, type InputError } from "@effect-grpo/core"
import {
  type Deadlines,
  guardCalls,
  messageOf,
  milliseconds,
  quote,
  setupTimedOut,
  within,
  startWatchdog
} from "@effect-grpo/core/internal"
import { Context, Effect, Layer, type Scope } from "effect"
import { mkdtemp, realpath, rm } from "node:fs/promises"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { type Config, readServers } from "./config.ts"
import { connect, type Shared } from "./connect.ts"
import { chosenTools, distinctNames } from "./toolNames.ts"

/** One episode's servers, and its folder. */
export interface McpSession extends Pick<Episode, "call" | "tools"> {
  readonly dir: string
}

/** How long the servers may take. */
export interface Options {
  /** By default, 10 minutes for a call and 2 for the servers to start. */
  readonly deadlines?: Deadlines | undefined
}

/** The tools of some MCP servers. */
export class McpServers extends Context.Service<
  McpServers,
  {
    /** For the run's record. */
    readonly names: ReadonlyArray<string>
    /** A fresh folder, and processes of its own for the stdio servers. Both are gone when the scope closes. */
    readonly open: Effect.Effect<McpSession, EnvironmentError, Scope.Scope>
  }
>()("effect-grpo/McpServers") {
  /** From the path of an `mcpServers` file, or its contents. It starts each server once, so that a wrong one fails here. */
  static readonly layer = (
    config: string | Config,
    options: Options = {}
  ): Layer.Layer<McpServers, EnvironmentError | InputError> => Layer.effect(McpServers, make(config, options))

  /** The tasks and prompts of the `Environment` beneath it, such as `Tasks.layer`'s, with the servers' tools for its own. */
  static readonly layerEnvironment: Layer.Layer<Environment, never, Environment | McpServers> = Layer.effect(
    Environment,
    Effect.gen(function* () {
      const [{ description, open, tasks }, servers] = [yield* Environment, yield* McpServers]
      const warnOnce = yield* Effect.cached(
        Effect.logWarning("The tasks' own tools are not offered, since MCP servers give the tools.")
      )
      return {
        description: { ...description, mcp: servers.names },
        tasks,
        open: Effect.fnUntraced(function* (task) {
          const { messages, prompt, submit, tools } = yield* open(task)
          if (tools.length > 0) yield* warnOnce
          return { messages, prompt, submit, ungraded: submit === undefined, ...(yield* servers.open) }
        })
      }
    })
  )
}

const folderIn = (parent: string, prefix: string): Effect.Effect<string, EnvironmentError, Scope.Scope> =>
  Effect.acquireRelease(
    Effect.tryPromise({
      try: async () => realpath(await mkdtemp(join(parent, prefix))),
      catch: (error) =>
        new EnvironmentError({
          reason: "Setup",
          message: `An episode's folder cannot be made: ${messageOf(error)}`,
          remedy: "Set TMPDIR to a folder that has room."
        })
    }),
    (folder) =>
      Effect.catch(
        Effect.tryPromise(() => rm(folder, { recursive: true, force: true, maxRetries: 3 })),
        ({ cause }) => Effect.logWarning(`${folder} cannot be removed: ${quote(messageOf(cause))}`)
      )
  )

const make = Effect.fnUntraced(function* (
  config: string | Config,
  { deadlines = {} }: Options
): Effect.fn.Return<McpServers["Service"], EnvironmentError | InputError, Scope.Scope> {
  const callLimit = yield* milliseconds("deadlines.call", deadlines.call ?? "10 minutes")
  const setupLimit = yield* milliseconds("deadlines.setup", deadlines.setup ?? "2 minutes")
  const { scrub, servers } = yield* readServers(config)
  // It takes a while to load, which no other command should pay for.
  const sdk = yield* Effect.promise(() => import("@modelcontextprotocol/client"))
  const root = yield* folderIn(tmpdir(), "effect-grpo-mcp-")
  const shared: Shared = { sdk, scrub, callLimit, modes: new Map(), watchdog: yield* startWatchdog(root) }

  const open = Effect.gen(function* () {
    const dir = yield* folderIn(root, "e")
    const toolsOf = Effect.fnUntraced(function* (server: (typeof servers)[number]) {
      const { call, tools } = yield* within(setupLimit, connect(shared, server, dir), (limit) =>
        setupTimedOut(limit, `the MCP server "${quote(server.name)}"`)
      )
      return (yield* chosenTools(server, tools)).map((spec) => ({ server: server.name, name: spec.name, spec, call }))
    })
    const all = (yield* Effect.forEach(servers, toolsOf, { concurrency: "unbounded" })).flat()
    const names = distinctNames(all)
    const tools = all.map(({ spec }, at) => ({ ...spec, name: names[at]! }))
    const { call } = guardCalls(tools, (one) => {
      const { call, name } = all[names.indexOf(one.name)]!
      return call({ ...one, name })
    })
    return { dir, tools, call }
  })

  yield* Effect.scoped(open)
  for (const { name } of servers.filter(({ address }) => "url" in address))
    yield* Effect.logWarning(
      `All episodes share the MCP server "${quote(name)}", so whatever one changes there, the others see.`
    )
  return { names: servers.map(({ name }) => name), open }
})
