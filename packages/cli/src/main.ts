import * as NodeRuntime from "@effect/platform-node/NodeRuntime"
import * as NodeServices from "@effect/platform-node/NodeServices"
import { Effect } from "effect"
import { CliConfig, Command, GlobalFlag } from "effect/cli"
import manifest from "../../../package.json" with { type: "json" }
import { commands, configurable } from "./commands/index.ts"
import { expandArguments } from "./config/expand.ts"
import { Console, reportFailure } from "./output.ts"

// A reader such as `head` may close the pipe early.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error
})

const builtIns = [GlobalFlag.Help, GlobalFlag.Version, GlobalFlag.Completions, GlobalFlag.LogLevel]

const run = Command.make("effect-grpo").pipe(
  Command.withDescription(manifest.description),
  Command.withSubcommands(commands),
  (command) => Command.runWith(command, { version: manifest.version })
)

expandArguments(process.argv.slice(2), configurable).pipe(
  Effect.flatMap(run),
  Effect.tapCause(reportFailure),
  Effect.provide([NodeServices.layer, Console, CliConfig.layer({ builtIns })]),
  NodeRuntime.runMain({ disableErrorReporting: true })
)
