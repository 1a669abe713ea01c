import { Json, type ToolSpec } from "@effect-grpo/core"
import { Discovery } from "@effect-grpo/ors"
import { Effect } from "effect"
import { Command } from "effect/cli"
import { discovery, server, toggle } from "../flags.ts"
import { environmentLayer } from "../layers.ts"
import { harmless, print } from "../output.ts"

const asText = ({ description, inputSchema, name }: ToolSpec): string =>
  harmless(`${name}\n  ${description}\n  ${inputSchema === null ? "no arguments" : Json.stringify(inputSchema)}`)

export const tools = Command.make(
  "tools",
  { server, discovery, json: toggle("json", "Print an array of {name, description, input_schema}") },
  Effect.fnUntraced(function* ({ discovery, json, server }) {
    const found = yield* Effect.provide(
      Discovery.use(({ tools }) => tools),
      environmentLayer(server, discovery)
    )
    const rows = found.map(({ description, inputSchema, name }) => ({ name, description, input_schema: inputSchema }))
    yield* print(json ? Json.stringify(rows) : found.map(asText).join("\n"))
  })
).pipe(Command.withDescription("List an environment's tools"))
