/** The logs of a run: JSON Lines that only grow, in step order. Each row starts with its step. */
import { Json } from "@effect-grpo/core"
import { Effect, FileSystem, type PlatformError } from "effect"

type Io<A> = Effect.Effect<A, PlatformError.PlatformError, FileSystem.FileSystem>

/** A write that fails, as on a full disk, leaves no part of a row. */
export const appendRows = Effect.fnUntraced(function* (path: string, rows: ReadonlyArray<unknown>) {
  if (rows.length === 0) return
  const file = yield* (yield* FileSystem.FileSystem).open(path, { flag: "a" })
  const { size } = yield* file.stat
  yield* Effect.forEach(rows, (row) => file.writeAll(new TextEncoder().encode(`${Json.stringify(row)}\n`))).pipe(
    Effect.onError(() => Effect.ignore(file.truncate(Number(size))))
  )
}, Effect.scoped)

const blockBytes = 2 ** 16
const newline = 10

/** Cuts off the rows after `step`, and one that a crash left unfinished. It reads only those, from the end. */
export const trimAfter: (path: string, step: number) => Io<void> = Effect.fnUntraced(function* (path, step) {
  const fs = yield* FileSystem.FileSystem
  if (!(yield* fs.exists(path))) return
  const file = yield* fs.open(path, { flag: "r+" })
  const size = Number((yield* file.stat).size)
  const read = Effect.fnUntraced(function* (from: number, to: number) {
    const bytes = Buffer.alloc(to - from)
    yield* file.seek(BigInt(from), "start")
    yield* file.read(bytes)
    return bytes
  })
  /** Where the line that holds the byte at `position` starts. */
  const lineStart = Effect.fnUntraced(function* (position: number) {
    for (let to = position; to > 0; to -= blockBytes) {
      const from = Math.max(0, to - blockBytes)
      const at = (yield* read(from, to)).lastIndexOf(newline)
      if (at >= 0) return from + at + 1
    }
    return 0
  })

  let end = yield* lineStart(size)
  while (end > 0) {
    const start = yield* lineStart(end - 1)
    const own = /^\W*step"\s*:\s*(\d+)/.exec((yield* read(start, Math.min(end, start + 64))).toString())
    if (own && Number(own[1]) <= step) break
    end = start
  }
  if (end < size) yield* file.truncate(end)
}, Effect.scoped)
