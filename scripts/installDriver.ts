/** Installs the software driver, and says only that. */
import { Effect } from "effect"
import { Console, reportFailure } from "../packages/cli/src/output.ts"
import { SoftwareDriver } from "../packages/compute/src/index.ts"

const exit = await Effect.runPromiseExit(
  SoftwareDriver.install.pipe(Effect.tapCause(reportFailure), Effect.provide(Console))
)
if (exit._tag === "Failure") process.exitCode = 1
