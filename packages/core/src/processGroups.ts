/** Child processes that end with their scope, with all that they start, however their owner dies. */
import { Effect, type Scope } from "effect"
import { type ChildProcess, spawn } from "node:child_process"
import { setTimeout as delay } from "node:timers/promises"

/**
 * The watchdog's input is a pipe from the owner, which the system closes when the owner ends. A line on it is the id of
 * a process group, with a minus once that has ended. It is text so that it needs no file, wherever this module has been
 * bundled.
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
      if (process.argv[1]) require("node:fs").rmSync(process.argv[1], { recursive: true, force: true, maxRetries: 5 })
    }, groups.size && 1000)
  })`

export interface Watchdog {
  readonly watch: (group: number) => void
  readonly forget: (group: number) => void
}

/** A process that outlives its owner, and then ends the groups that it watches and removes the folder. */
export const startWatchdog = Effect.fnUntraced(function* (
  folder: string = ""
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

const graceMilliseconds = 1000

/** `child` must have been spawned as `detached`, so that it leads a group. */
export const endWithScope = (child: ChildProcess, watchdog: Watchdog): Effect.Effect<void, never, Scope.Scope> =>
  Effect.suspend(() => {
    const { pid } = child
    if (pid === undefined) return Effect.void
    const exited = new Promise((resolve) => child.once("exit", resolve))
    const signal = (name: NodeJS.Signals): Effect.Effect<void> =>
      Effect.andThen(
        Effect.ignore(Effect.try(() => process.kill(-pid, name))),
        Effect.promise(() => Promise.race([exited, delay(graceMilliseconds, undefined, { ref: false })]))
      )
    watchdog.watch(pid)
    return Effect.addFinalizer(
      Effect.fnUntraced(function* () {
        child.stdin?.end()
        yield* signal("SIGTERM")
        yield* signal("SIGKILL")
        watchdog.forget(pid)
      })
    )
  })
