/** Runs the engine's command line. There is no shell, so an argument is only ever an argument. */
import { Effect } from "effect"
import { spawn } from "node:child_process"
import { createInterface } from "node:readline"

export interface Output {
  /** Null when the command could not start, passed its deadline or was killed. */
  readonly status: number | null
  readonly stdout: string
  readonly stderr: string
  /** The system's code when the command could not start. */
  readonly spawnError?: string | undefined
}

export interface RunOptions {
  /** Added to the command's environment. */
  readonly variables?: Readonly<Record<string, string>>
  /** Makes this a long command: it has no deadline, and shares the user's terminal, where a login may prompt. */
  readonly onLine?: (line: string) => void
}

const deadline = 120_000
const longestOutput = 2 ** 22

/** Keeps the end, from the start of a line, so that no secret is left cut in two. */
const bounded = (text: string): string =>
  text.length > longestOutput ? text.slice(-longestOutput / 2).replace(/^[^\n]*/, "") : text

export const run = (
  command: string,
  args: ReadonlyArray<string>,
  { onLine, variables }: RunOptions = {}
): Effect.Effect<Output> =>
  Effect.callback<Output>((resume) => {
    const child = spawn(command, args, {
      env: { ...process.env, ...variables },
      stdio: ["ignore", "pipe", "pipe"],
      // Outside the terminal's process group, so that a second Ctrl-C does not stop a removal.
      detached: onLine === undefined,
      windowsHide: true
    })
    const output = { stdout: "", stderr: "" }
    for (const name of ["stdout", "stderr"] as const) {
      child[name].setEncoding("utf8").on("data", (text: string) => (output[name] = bounded(output[name] + text)))
      if (onLine) createInterface({ input: child[name] }).on("line", onLine)
    }
    const stop = (): void => {
      clearTimeout(timer)
      child.kill("SIGKILL")
    }
    const end = (result: Partial<Output>): void => {
      stop()
      resume(Effect.succeed({ status: null, ...output, ...result }))
    }
    const timer = onLine
      ? undefined
      : setTimeout(() => end({ stderr: "The engine gave no answer within 2 minutes." }), deadline)
    child.on("error", (error: NodeJS.ErrnoException) => end({ spawnError: error.code }))
    child.on("close", (status) => end({ status }))
    return Effect.sync(stop)
  })
