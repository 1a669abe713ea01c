import { Json, type ToolSpec } from "@effect-grpo/core"
import { Discovery } from "@effect-grpo/ors"
import { Effect } from "effect"
import { Command } from "effect/cli"
import { discovery, server, toggle, type Values } from "../flags.ts"
import { environmentLayer } from "../layers.ts"
import { harmless, print } from "../output.ts"

const asText = ({ description, inputSchema, name }: ToolSpec): string =>
  harmless(`${name}\n  ${description}\n  ${inputSchema === null ? "no arguments" : Json.stringify(inputSchema)}`)

/** A failed probe is only a warning, which would turn a misspelt split or task into a list that lacks tools. */
const discover = Effect.fnUntraced(function* (options: Values<typeof discovery>) {
  const { discoverTaskTools = true, indices, split, taskToolsDiscoveryIndex: index } = options
  const { task, tools } = yield* Discovery
  const named = index === undefined ? (indices ?? (split === undefined ? [] : [0])) : [index]
  if (discoverTaskTools) yield* Effect.forEach(named, task, { discard: true })
  return yield* tools
})

export const tools = Command.make(
  "tools",
  { server, discovery, json: toggle("json", "Print an array of {name, description, input_schema}") },
  Effect.fnUntraced(function* ({ discovery, json, server }) {
    const found = yield* Effect.provide(discover(discovery), environmentLayer(server, discovery))
    const rows = found.map(({ description, inputSchema, name }) => ({ name, description, input_schema: inputSchema }))
    if (json) return yield* print(Json.stringify(rows))
    yield* found.length === 0 ? Effect.logInfo("No tools were found.") : print(found.map(asText).join("\n"))
  })
).pipe(Command.withDescription("List an environment's tools"))
