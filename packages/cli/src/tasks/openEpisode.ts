/** What `tools` and `call` look at. */
import { Environment, InputError } from "@effect-grpo/core"
import { McpServers } from "@effect-grpo/mcp"
import { Context, Effect, Layer } from "effect"
import { checkEnvironment, refuseStray, serverOnly } from "./check.ts"
import type { TaskFlags } from "./flags.ts"
import { environmentLayer, mcpLayer } from "./layer.ts"
import { isModule } from "./modules.ts"

interface Flags extends Pick<TaskFlags, "discovery" | "server"> {
  readonly mcp: string | undefined
}

export const needsNoOrs = ({ mcp, server }: Flags): boolean => mcp !== undefined || server.urls.some(isModule)

/** Of MCP servers, or of a module's task. By default, that is the first which the flags choose. */
export const openEpisode = Effect.fnUntraced(function* (flags: Flags, index?: number) {
  const { discovery, mcp, server } = flags
  if (mcp !== undefined) {
    yield* refuseStray({ env: server.urls, ...serverOnly(flags) }, "with --mcp")
    return yield* Context.get(yield* Layer.build(mcpLayer(mcp, server)), McpServers).open
  }
  yield* checkEnvironment(flags)
  const chosen = index === undefined ? discovery : { ...discovery, numTasks: undefined, indices: [index] }
  const environment = Context.get(yield* Layer.build(environmentLayer({ discovery: chosen, server })), Environment)
  const [task] = yield* environment.tasks
  if (task === undefined)
    return yield* new InputError({ message: "The environment has no tasks.", remedy: "Choose a split that has some." })
  return yield* environment.open(task)
})
