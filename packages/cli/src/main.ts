import { withCleanShutdown } from "@effect-grpo/core"
import { proxyEnv } from "@effect-grpo/core/internal"
import * as NodeRuntime from "@effect/platform-node/NodeRuntime"
import * as NodeServices from "@effect/platform-node/NodeServices"
import { Effect } from "effect"
import { CliConfig, Command, GlobalFlag } from "effect/cli"
import * as http from "node:http"
import manifest from "../../../package.json" with { type: "json" }
import { commands, configurable } from "./commands/index.ts"
import { expandArguments } from "./config/expand.ts"
import { Console, reportFailure } from "./output.ts"

// A reader such as `head` may close the pipe early, and a terminal may be gone before the clean-up is done.
for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code !== "EPIPE" && error.code !== "EIO") throw error
  })
}

/** For `fetch`, which the hub and the trackers use. That is the process's to set, and not a library's. */
const useProxy = Effect.map(proxyEnv, (variables) => variables && http.setGlobalProxyFromEnv?.(variables))

const builtIns = [GlobalFlag.Help, GlobalFlag.Version, GlobalFlag.Completions, GlobalFlag.LogLevel]

const run = Command.make("effect-grpo").pipe(
  Command.withDescription(manifest.description),
  Command.withSubcommands(commands),
  (command) => Command.runWith(command, { version: manifest.version })
)

useProxy.pipe(
  Effect.andThen(expandArguments(process.argv.slice(2), configurable)),
  Effect.flatMap(run),
  withCleanShutdown,
  Effect.tapCause(reportFailure),
  Effect.provide([NodeServices.layer, Console, CliConfig.layer({ builtIns })]),
  NodeRuntime.runMain({ disableErrorReporting: true })
)
