/** A process that outlives its owner, however that dies, and then ends the owner's servers and removes their folders. */
import { Effect, type Scope } from "effect"
import { spawn } from "node:child_process"

/**
 * Its input is a pipe from the owner, which the system closes when the owner ends. A line on it is the id of a process
 * group, with a minus once that has ended. It is text so that it needs no file, wherever this module has been bundled.
 */
const program = /* js */ String.raw`
const groups = new Set()
const signal = (name) => groups.forEach((id) => { try { process.kill(-id, name) } catch {} })
require("node:readline").createInterface({ input: process.stdin })
  .on("line", (line) => (line > 0 ? groups.add(Number(line)) : groups.delete(-line)))
  .on("close", () => {
    signal("SIGTERM")
    setTimeout(() => {
      signal("SIGKILL")
      require("node:fs").rmSync(process.argv[1], { recursive: true, force: true, maxRetries: 5 })
    }, groups.size && 1000)
  })`

export interface Watchdog {
  readonly watch: (group: number) => void
  readonly forget: (group: number) => void
}

export const startWatchdog = Effect.fnUntraced(function* (
  folder: string
): Effect.fn.Return<Watchdog, never, Scope.Scope> {
  const child = yield* Effect.acquireRelease(
    Effect.sync(() =>
      // In a session of its own, which a signal to the owner's process group does not reach.
      spawn(process.execPath, ["--input-type=commonjs", "--eval", program, "--", folder], {
        detached: true,
        env: {},
        stdio: ["pipe", "ignore", "ignore"]
      })
    ),
    (started) => Effect.sync(() => started.stdin.end())
  )
  for (const emitter of [child, child.stdin]) emitter.on("error", () => {})
  child.unref()
  return {
    watch: (group) => void child.stdin.write(`${group}\n`),
    forget: (group) => void child.stdin.write(`-${group}\n`)
  }
})
