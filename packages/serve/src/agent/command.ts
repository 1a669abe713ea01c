/** An agent as a process, whose reward is the last line that it prints. */
import { Json, type Task } from "@effect-grpo/core"
import { endWithScope, messageOf, type Watchdog } from "@effect-grpo/core/internal"
import { Effect, type Scope } from "effect"
import { spawn } from "node:child_process"
import type { Readable } from "node:stream"

export interface Access {
  readonly baseURL: string
  readonly apiKey: string
  readonly model: string
}

/** How long its output may take to arrive after it has ended. A process that it started may keep the pipes open. */
const outputMilliseconds = 1000

/** Gives the last lines that are not blank. */
const tailOf = (stream: Readable | null): (() => ReadonlyArray<string>) => {
  let tail = ""
  stream?.setEncoding("utf8").on("data", (text: string) => (tail = (tail + text).slice(-8192)))
  return () => tail.split(/[\r\n]/).filter((line) => line.trim() !== "")
}

const variablesOf = ({ apiKey, baseURL, model }: Access): NodeJS.ProcessEnv => {
  const direct = [process.env.no_proxy || process.env.NO_PROXY, new URL(baseURL).hostname].filter(Boolean)
  const noProxy = direct.includes("*") ? "*" : direct.join()
  // LangChain and LiteLLM read OPENAI_API_BASE first.
  const urls = { OPENAI_BASE_URL: baseURL, OPENAI_API_BASE: baseURL }
  return { ...process.env, ...urls, OPENAI_API_KEY: apiKey, OPENAI_MODEL: model, NO_PROXY: noProxy, no_proxy: noProxy }
}

/** It fails with the rest of a sentence that begins "The agent". The process and all that it starts end with the scope. */
export const runCommand = Effect.fnUntraced(function* (
  { command, cwd }: { readonly command: string; readonly cwd: string | undefined },
  task: Task,
  access: Access,
  watchdog: Watchdog
): Effect.fn.Return<number, string, Scope.Scope> {
  const cannotStart = (error: unknown): string => `cannot be started: ${messageOf(error)}`
  const { ended, stderr, stdout } = yield* Effect.uninterruptible(
    Effect.gen(function* () {
      const child = yield* Effect.try({
        try: () => spawn(command, { cwd, env: variablesOf(access), shell: true, detached: true }),
        catch: cannotStart
      })
      const ending = new Promise<string | undefined>((resolve) => {
        child.on("error", (error) => resolve(cannotStart(error)))
        child.on("exit", (code, signal) => {
          const report = (): void => resolve(code === 0 ? undefined : `ended with ${signal ?? `status ${code}`}`)
          setTimeout(report, outputMilliseconds).unref()
          child.on("close", report)
        })
      })
      child.stdin?.on("error", () => {}).end(`${Json.stringify(task.spec)}\n`)
      const output = { stdout: tailOf(child.stdout), stderr: tailOf(child.stderr) }
      yield* Effect.addFinalizer(() =>
        Effect.sync(() => [child.stdout, child.stderr].forEach((pipe) => pipe?.destroy()))
      )
      yield* endWithScope(child, watchdog)
      return { ended: ending, ...output }
    })
  )

  const failure = yield* Effect.promise(() => ended)
  if (failure !== undefined) {
    const words = stderr().filter((line) => !/^\s|^Node\.js v|^Traceback |^\}$/.test(line))
    return yield* Effect.fail([failure, words.at(-1)].filter(Boolean).join(": "))
  }
  const last = stdout().at(-1)?.trim()
  if (last === undefined) return yield* Effect.fail("printed no reward")
  return Number.isFinite(Number(last))
    ? Number(last)
    : yield* Effect.fail(`printed "${last}" as its last line, which is not a number`)
})
