/**
 * Fetches one file into the cache. Bytes gather in a partial file, which outlives a failure so that the next try
 * resumes, and which takes the blob's name only once its size and hash are right.
 */
import { ModelFilesError, Progress } from "@effect-grpo/core"
import { tryLock } from "@effect-grpo/core/internal"
import { Effect, FileSystem, Option, type Scope, Stream } from "effect"
import { createHash } from "node:crypto"
import { dirname } from "node:path"
import { diskError, sizeOf, stat } from "./disk.ts"
import { type Entry, hashOf } from "./Listing.ts"
import type { Body } from "./Remote.ts"
import { isTransient, retrying } from "./retrying.ts"

export interface Download {
  readonly name: string
  readonly entry: Entry
  readonly blob: string
  readonly fetch: (offset: number) => Effect.Effect<Body, ModelFilesError, Scope.Scope>
}

/** A lock untouched for this long belonged to a process that was killed. */
const lockExpiryMillis = 10_000

const damaged = (name: string, how: string): ModelFilesError =>
  new ModelFilesError({
    reason: "Network",
    message: `The download of ${name} ${how}.`,
    remedy: "Run again; if it recurs, check HF_ENDPOINT and any proxy on the way."
  })

const hashFile = Effect.fnUntraced(function* (path: string, entry: Entry) {
  const fs = yield* FileSystem.FileSystem
  const hash = entry.lfs_sha256 ? createHash("sha256") : createHash("sha1").update(`blob ${entry.size}\0`)
  yield* Stream.runForEach(fs.stream(path, { chunkSize: 2 ** 20 }), (bytes) => Effect.sync(() => hash.update(bytes)))
  return hash.digest("hex")
})

export const download = Effect.fnUntraced(
  function* ({ blob, entry, fetch, name }: Download) {
    const fs = yield* FileSystem.FileSystem
    // Not `HASH.incomplete`, which older versions of Python's client write under a lock that Node cannot take.
    const partial = `${blob}.partial.incomplete`
    const isDone = Effect.map(
      stat(blob),
      Option.exists((info) => Number(info.size) === entry.size)
    )
    if (yield* isDone) return

    const report = yield* (yield* Progress).track({ label: name, total: entry.size, unit: "bytes" })
    yield* fs.makeDirectory(dirname(blob), { recursive: true })
    while (!(yield* tryLock((number) => `${blob}.lease${number || ""}.incomplete`, lockExpiryMillis))) {
      yield* report(yield* sizeOf(partial), "another process is fetching it")
      yield* Effect.sleep("200 millis")
    }

    /** Writes in place and never appends, so a holder that sleeps past its lock's expiry only writes the same bytes again. */
    const receive = Effect.fnUntraced(
      function* (from: number) {
        const { bytes, offset } = yield* fetch(from)
        const file = yield* fs.open(partial, { flag: "r+" })
        yield* file.seek(BigInt(offset), "start")
        let done = offset
        yield* Stream.runForEach(
          bytes,
          Effect.fnUntraced(function* (chunk) {
            done += chunk.length
            if (done > entry.size) return yield* damaged(name, `is longer than its ${entry.size} bytes`)
            if (chunk.length > 0) yield* file.writeAll(chunk)
            yield* report(done)
          })
        )
        if (done < entry.size) return yield* damaged(name, `ended after ${done} of ${entry.size} bytes`)
      },
      Effect.scoped,
      Effect.mapError(diskError)
    )

    const attempt = Effect.gen(function* () {
      if (yield* isDone) return
      yield* fs.writeFileString(partial, "", { flag: "a" })
      for (let have = yield* sizeOf(partial); have < entry.size; have = yield* sizeOf(partial)) {
        // A connection that brought new bytes costs no retry, so a large file gets through a bad network.
        yield* Effect.catch(receive(have), (error) =>
          Effect.flatMap(sizeOf(partial), (size) =>
            isTransient(error) && size > have ? Effect.void : Effect.fail(error)
          )
        )
      }
      if ((yield* hashFile(partial, entry)) === hashOf(entry)) return yield* fs.rename(partial, blob)
      yield* fs.remove(partial)
      return yield* damaged(name, "does not have the hash that the hub lists")
    }).pipe(Effect.mapError(diskError))

    yield* Effect.retry(attempt, retrying)
    yield* report(entry.size)
  },
  Effect.scoped,
  Effect.mapError(diskError)
)
