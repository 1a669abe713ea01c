/** `McpServers` of plain functions. Each session has a real, fresh folder, and no process. */
import { Json } from "@effect-grpo/core"
import { errorResult } from "@effect-grpo/core/internal"
import { McpServers, type McpSession } from "@effect-grpo/mcp"
import { Context, Effect, type Layer } from "effect"
import { mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import type { Calls } from "./Calls.ts"
import { type Script, scripted } from "./script.ts"

/** The tools. */
export interface Options<E = never> extends Script<McpServers["Service"] & McpSession, E> {
  /** Each gives its result's text. By default, `echo` gives its arguments. */
  readonly tools?: Readonly<Record<string, (input: Json.JsonObject, dir: string) => string>>
}

const folder = Effect.acquireRelease(
  Effect.sync(() => mkdtempSync(join(tmpdir(), "effect-grpo-mcp-"))),
  (dir) => Effect.sync(() => rmSync(dir, { recursive: true }))
)

/** It records `McpServers.open` and `McpServers.call`. */
export const layer = <E = never>({ tools = { echo: Json.stringify }, ...script }: Options<E> = {}): Layer.Layer<
  McpServers | Calls,
  E
> =>
  scripted("McpServers", script, (observe) => {
    const byName = new Map(Object.entries(tools))
    const sessionIn = (dir: string): McpSession => ({
      dir,
      tools: [...byName.keys()].map((name) => ({ name, description: "", inputSchema: null })),
      call: ({ arguments: input, name }) =>
        Effect.sync(() =>
          byName.has(name)
            ? { text: byName.get(name)!(input, dir), reward: null, finished: false, isError: false }
            : errorResult(`There is no tool ${name}.`)
        )
    })
    return Context.make(
      McpServers,
      observe({ names: ["mock"], open: Effect.map(folder, (dir) => observe(sessionIn(dir))) })
    )
  })
