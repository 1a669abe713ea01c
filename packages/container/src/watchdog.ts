/** A process that outlives its owner, however that dies, and removes the owner's containers. */
import { Effect, type Scope } from "effect"
import { spawn } from "node:child_process"

/**
 * Its input is a pipe from the owner, which the system closes when the owner ends. A line on it is an id to spare, or
 * "done". It goes on looking for some seconds, because an engine can finish a `create` after its caller has died, and
 * for a minute while anything is left. It is text so that it needs no file, wherever this module has been bundled.
 */
const program = /* js */ String.raw`
const { spawnSync } = require("node:child_process")
const [command, label] = process.argv.slice(1)
const engine = (...args) => spawnSync(command, args, { encoding: "utf8", timeout: 30000, windowsHide: true })
let told = ""
process.stdin.on("data", (text) => (told += text)).on("error", () => {}).on("close", async () => {
  const lines = told.split("\n")
  for (const start = Date.now(); !lines.includes("done") && Date.now() - start < 60000; ) {
    const { error, status, stdout } = engine("ps", "--all", "--quiet", "--no-trunc", "--filter=label=" + label)
    const left = (stdout?.match(/^[\da-f]+$/gm) ?? []).filter((id) => !lines.includes(id))
    if (error?.code === "ENOENT" || (status === 0 && left.length === 0 && Date.now() - start > 8000)) return
    for (const id of left) engine("kill", "--", id)
    for (const id of left) engine("rm", "--force", "--volumes", "--", id)
    await new Promise((resolve) => setTimeout(resolve, 1000))
  }
})`

export interface Watchdog {
  readonly spare: (id: string) => void
  /** Says that nothing is left. Otherwise the watchdog sets to work when the scope closes. */
  readonly dismiss: () => void
}

export const startWatchdog = Effect.fnUntraced(function* (
  command: string,
  label: string
): Effect.fn.Return<Watchdog, never, Scope.Scope> {
  const child = yield* Effect.acquireRelease(
    Effect.sync(() =>
      // In a session of its own, which a signal to the owner's process group does not reach.
      spawn(process.execPath, ["--input-type=commonjs", "--eval", program, "--", command, label], {
        detached: true,
        env: { ...process.env, NODE_OPTIONS: undefined },
        stdio: ["pipe", "ignore", "ignore"],
        windowsHide: true
      })
    ),
    (started) => Effect.sync(() => started.stdin.end())
  )
  // If it has died, the next start reaps by label.
  for (const emitter of [child, child.stdin]) emitter.on("error", () => {})
  child.unref()
  return { spare: (id) => void child.stdin.write(`${id}\n`), dismiss: () => void child.stdin.write("done\n") }
})
