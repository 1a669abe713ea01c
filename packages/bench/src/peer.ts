import { Effect, type Scope } from "effect"
import { spawn } from "node:child_process"
import { createInterface } from "node:readline"
import { fileURLToPath } from "node:url"

export interface Peer {
  /** The first line that the script prints. */
  readonly name: string
  readonly ask: (question: unknown) => Effect.Effect<number>
}

/** A script of `peers/` that stays running, so that its rounds can alternate with ours. */
export const startPeer = Effect.fnUntraced(function* (
  script: string,
  args: ReadonlyArray<string>
): Effect.fn.Return<Peer, never, Scope.Scope> {
  const python = process.env.ORACLE_PYTHON
  if (!python) return yield* Effect.die("ORACLE_PYTHON is not set. Run the benchmarks with `./run bench`.")
  const path = fileURLToPath(new URL(`../peers/${script}`, import.meta.url))
  const child = yield* Effect.acquireRelease(
    Effect.sync(() => spawn(python, [path, ...args], { stdio: ["pipe", "pipe", "inherit"] })),
    (running) => Effect.sync(() => running.kill())
  )
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]()
  const nextLine = Effect.flatMap(
    Effect.promise(() => lines.next()),
    (line) => (line.done ? Effect.die(`${script} ended early.`) : Effect.succeed(line.value))
  )
  return {
    name: yield* nextLine,
    ask: (question) =>
      Effect.sync(() => child.stdin.write(`${JSON.stringify(question)}\n`)).pipe(
        Effect.andThen(nextLine),
        Effect.map(Number)
      )
  }
})
