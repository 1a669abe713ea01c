import { Effect, type Scope } from "effect"
import { spawn } from "node:child_process"
import { createInterface } from "node:readline"
import { fileURLToPath } from "node:url"
import { python } from "./python.ts"

export interface Peer {
  /** The first line that the program prints. */
  readonly greeting: string
  /** Sends a line of JSON, and reads the number that comes back. */
  readonly ask: (question: unknown) => Effect.Effect<number>
}

/** A program that stays running, so that its rounds can alternate with ours. */
export const startProgram = Effect.fnUntraced(function* (
  command: string,
  script: string,
  args: ReadonlyArray<string> = []
): Effect.fn.Return<Peer, never, Scope.Scope> {
  const path = fileURLToPath(new URL(script, import.meta.url))
  const child = yield* Effect.acquireRelease(
    Effect.sync(() => spawn(command, [path, ...args], { stdio: ["pipe", "pipe", "inherit"] })),
    (running) => Effect.sync(() => running.kill())
  )
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]()
  const nextLine = Effect.flatMap(
    Effect.promise(() => lines.next()),
    (line) => (line.done ? Effect.die(`${script} ended early.`) : Effect.succeed(line.value))
  )
  return {
    greeting: yield* nextLine,
    ask: (question) =>
      Effect.sync(() => child.stdin.write(`${JSON.stringify(question)}\n`)).pipe(
        Effect.andThen(nextLine),
        Effect.map(Number)
      )
  }
})

/** A Python script of `peers/`. */
export const startPeer = (script: string, args: ReadonlyArray<string> = []): Effect.Effect<Peer, never, Scope.Scope> =>
  python ? startProgram(python, `../peers/${script}`, args) : Effect.die("There is no Python. Use `./run bench`.")
