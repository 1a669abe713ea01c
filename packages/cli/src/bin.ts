#!/usr/bin/env node
import * as NodeRuntime from "@effect/platform-node/NodeRuntime"
import * as NodeServices from "@effect/platform-node/NodeServices"
import { Effect } from "effect"
import { CliConfig, Command, GlobalFlag } from "effect/cli"
import manifest from "../../../package.json" with { type: "json" }
import { call } from "./commands/call.ts"
import { demo } from "./commands/demo.ts"
import { doctor } from "./commands/doctor.ts"
import { evalCommand, evalFlags } from "./commands/eval.ts"
import { exportCommand } from "./commands/export.ts"
import { report } from "./commands/report.ts"
import { score } from "./commands/score.ts"
import { serve } from "./commands/serve.ts"
import { sft, sftFlags } from "./commands/sft.ts"
import { tools } from "./commands/tools.ts"
import { train, trainFlags } from "./commands/train.ts"
import { worker } from "./commands/worker.ts"
import { expandArguments } from "./config/expand.ts"
import { Console, reportFailure } from "./output.ts"

// A reader such as `head` may close the pipe early.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error
})

const builtIns = [GlobalFlag.Help, GlobalFlag.Version, GlobalFlag.Completions, GlobalFlag.LogLevel]

const run = Command.make("effect-grpo").pipe(
  Command.withDescription(manifest.description),
  Command.withSubcommands([
    demo,
    doctor,
    train,
    evalCommand,
    sft,
    score,
    exportCommand,
    report,
    tools,
    call,
    serve,
    worker
  ]),
  (command) => Command.runWith(command, { version: manifest.version })
)

expandArguments(process.argv.slice(2), { train: trainFlags, eval: evalFlags, sft: sftFlags }).pipe(
  Effect.flatMap(run),
  Effect.tapCause(reportFailure),
  Effect.provide([NodeServices.layer, Console, CliConfig.layer({ builtIns })]),
  NodeRuntime.runMain({ disableErrorReporting: true })
)
