import { Effect } from "effect"
import { spawn } from "node:child_process"
import { once } from "node:events"
import { open } from "node:fs/promises"
import { join } from "node:path"
import { ChildFailed } from "../children.ts"

const root = join(import.meta.dirname, "../../../..")

/** Runs the quick tests, and those of mixed precision, that match `filter`. Each test's outcome is in `log` as soon as it is known. */
export const runTests = (filter: string, log: string): Effect.Effect<void, ChildFailed> =>
  Effect.tryPromise({
    try: async (signal) => {
      await using file = await open(log, "w")
      const args = [
        "node_modules/vitest/vitest.mjs",
        "run",
        "--project=quick",
        "--project=kernels",
        "--project=mixed",
        "--reporter=verbose",
        filter
      ]
      const env = { ...process.env, NO_COLOR: "1" }
      const child = spawn(process.execPath, args, { cwd: root, env, signal, stdio: ["ignore", file.fd, file.fd] })
      await once(child, "close")
      if (child.exitCode !== 0) throw new Error(`It ended with ${child.signalCode ?? child.exitCode}.`)
    },
    catch: (error) => new ChildFailed({ message: `vitest failed. ${(error as Error).message} See ${log}.` })
  })
