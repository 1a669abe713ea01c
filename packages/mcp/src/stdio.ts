/** A server as a child process. The SDK's transport would leave running whatever that starts, as `npx` does. */
import { endWithScope, messageOf, type Watchdog } from "@effect-grpo/core/internal"
import type * as Sdk from "@modelcontextprotocol/client"
import { Effect, Record, type Scope } from "effect"
import { spawn } from "node:child_process"
import type { Stdio } from "./config.ts"

export interface Link {
  readonly transport: Sdk.Transport
  /** Why the server is gone, if it is known to be. */
  readonly whyGone: () => string | undefined
}

const toStart = /^(PATH|HOME|USER|LOGNAME|SHELL|TERM|LANG|TMPDIR)$/

/** `npx` and `uvx` first fetch the server, which may take a proxy, a mirror or an authority of the network's own. */
const toFetch =
  /^((HTTPS?|NO)_PROXY|NODE_EXTRA_CA_CERTS|SSL_CERT_(FILE|DIR)|REQUESTS_CA_BUNDLE|NPM_CONFIG_REGISTRY|(PIP|UV)_INDEX_URL)$/i

/** A tool may show its variables to the model, so an address with a login is not passed on. */
const isInherited = (value: string | undefined, name: string): boolean =>
  toStart.test(name) || (toFetch.test(name) && !/[@?]/.test(value ?? ""))

const mostMessageBytes = 2 ** 26

/** The server leads a process group, all of which ends with the scope. */
export const startServer = Effect.fnUntraced(function* (
  sdk: typeof Sdk,
  { args, command, cwd, env }: Stdio,
  dir: string,
  watchdog: Watchdog
): Effect.fn.Return<Link, string, Scope.Scope> {
  const place = (text: string): string => text.split("{dir}").join(dir)
  const child = yield* Effect.try({
    try: () =>
      spawn(command, args.map(place), {
        cwd: cwd && place(cwd),
        env: { ...Record.filter(process.env, isInherited), ...Record.map(env, place) },
        detached: true
      }),
    catch: messageOf
  })
  yield* endWithScope(child, watchdog)

  let [ending, lastWords] = [undefined as string | undefined, ""]
  const buffer = new sdk.ReadBuffer({ maxBufferSize: mostMessageBytes })
  const transport: Sdk.Transport = {
    start: () => Promise.resolve(),
    close: () => Promise.resolve(void child.stdin.end()),
    send: (message) =>
      ending === undefined
        ? Promise.resolve(void child.stdin.write(sdk.serializeMessage(message)))
        : Promise.reject(new Error(ending))
  }
  const end = (why: string): void => {
    if (ending !== undefined) return
    ending = why
    transport.onclose?.()
  }
  const readMessages = (): void => {
    try {
      for (let message = buffer.readMessage(); message; message = buffer.readMessage()) transport.onmessage?.(message)
    } catch {
      // A line that is no message, such as a log's.
      readMessages()
    }
  }
  child.stdout?.on("data", (chunk: Buffer) => {
    try {
      buffer.append(chunk)
    } catch {
      return end(`it sent a message of over ${mostMessageBytes} bytes`)
    }
    readMessages()
  })
  child.stderr?.setEncoding("utf8").on("data", (text: string) => (lastWords = (lastWords + text).slice(-4096)))
  child.stdin?.on("error", () => {})
  child.on("error", (error) => end(`${command} cannot be started (${messageOf(error)})`))
  child.on("exit", (code, by) => {
    // Its last words may still be on their way, and its children may keep the pipes open.
    setTimeout(() => end(`it ended with ${by ?? `status ${code}`}`), 50)
  })
  const said = (): string =>
    lastWords
      .trim()
      .split("\n")
      .filter((line) => !/^\s+at |^Node\.js v|^\s*$/.test(line))
      .slice(-4)
      .join(" ")
  return { transport, whyGone: () => ending && [ending, said()].filter(Boolean).join(": ") }
}, Effect.uninterruptible)
