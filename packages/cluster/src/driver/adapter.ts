/** Brings workers to the driver's adapter. A worker is sent only the files that it does not have. */
import type { ComputeError, Learner } from "@effect-grpo/core"
import { sha256 } from "@effect-grpo/core/internal"
import { Effect, Semaphore } from "effect"
import { type JobError, requestOf } from "../wire/jobs.ts"
import type { Link, Lost } from "./link.ts"

export interface Snapshot {
  readonly version: number
  /** Returns once the worker has loaded it. */
  readonly pushTo: (link: Link) => Effect.Effect<void, JobError | Lost>
}

interface Holding {
  readonly lock: Semaphore.Semaphore
  version?: number
  digests?: ReadonlyMap<string, string>
}

/** The result gives the learner's present adapter, which it reads from the device once for each version. */
export const makeSnapshots = ({ replication }: Learner["Service"]): Effect.Effect<Snapshot, ComputeError> => {
  const holdings = new WeakMap<Link, Holding>()
  const reading = Semaphore.makeUnsafe(1)
  let latest: Snapshot | undefined

  const snapshot = (version: number, state: ReadonlyMap<string, Uint8Array>): Snapshot => {
    const digests = new Map([...state].map(([name, bytes]) => [name, sha256(bytes)]))
    /** By the files that they leave out, so that hundreds of workers share one copy. */
    const requests = new Map<string, Uint8Array>()

    const push = Effect.fnUntraced(function* (link: Link, holding: Holding) {
      if (holding.version === version) return
      const known = [...digests.keys()].filter((name) => holding.digests?.get(name) === digests.get(name))
      const files = Object.fromEntries([...state].map(([name, bytes]) => [name, known.includes(name) ? null : bytes]))
      const request = requests.get(known.join()) ?? (yield* requestOf("Load").encode({ version, files }))
      requests.set(known.join(), request)
      // If this is interrupted, there is no telling what the worker has.
      Object.assign(holding, { version: undefined, digests: undefined })
      yield* Effect.scoped(Effect.flatMap(link.perform("Load", request), ({ answer }) => answer))
      Object.assign(holding, { version, digests })
    })

    return {
      version,
      pushTo: (link) => {
        const holding = holdings.get(link) ?? { lock: Semaphore.makeUnsafe(1) }
        holdings.set(link, holding)
        return holding.lock.withPermits(1)(push(link, holding))
      }
    }
  }

  return Effect.gen(function* () {
    const version = yield* replication.version
    if (latest?.version !== version) latest = snapshot(version, yield* replication.state)
    return latest
  }).pipe(reading.withPermits(1))
}
