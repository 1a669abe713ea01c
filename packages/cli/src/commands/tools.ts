import { Json, type ToolSpec } from "@effect-grpo/core"
import { Discovery } from "@effect-grpo/ors"
import { harmless } from "@effect-grpo/core/internal"
import { Effect } from "effect"
import { Command } from "effect/cli"
import { discovery, toggle } from "../flags.ts"
import { harmlessJson, print } from "../output.ts"
import { server } from "../serverFlags.ts"
import { mcp } from "../tasks/flags.ts"
import { needsNoOrs, openEpisode } from "../tasks/openEpisode.ts"
import { orsLayer } from "../tasks/ors.ts"

const asText = ({ description, inputSchema, name }: ToolSpec): string =>
  harmless(`${name}\n  ${description}\n  ${inputSchema === null ? "no arguments" : Json.stringify(inputSchema)}`)

export const tools = Command.make(
  "tools",
  {
    server,
    discovery,
    mcp,
    strictDiscovery: toggle("strict", "Fail when a probe does, instead of leaving its tools out"),
    json: toggle("json", "Print an array of {name, description, input_schema}")
  },
  Effect.fnUntraced(function* ({ json, strictDiscovery, ...flags }) {
    const found = needsNoOrs(flags)
      ? (yield* Effect.scoped(openEpisode(flags))).tools
      : yield* Effect.provide(
          Discovery.use(({ tools }) => tools),
          orsLayer(flags.server, { ...flags.discovery, strictDiscovery })
        )
    const rows = found.map(({ description, inputSchema, name }) => ({ name, description, input_schema: inputSchema }))
    if (json) return yield* print(harmlessJson(rows))
    yield* found.length === 0 ? Effect.logInfo("No tools were found.") : print(found.map(asText).join("\n"))
  })
).pipe(Command.withDescription("List an environment's tools"))
