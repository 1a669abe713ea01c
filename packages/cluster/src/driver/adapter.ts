/** Brings workers to the driver's adapter, and to those that are pinned. A worker is sent only the files that it lacks. */
import type { ComputeError, Learner } from "@effect-grpo/core"
import { sha256 } from "@effect-grpo/core/internal"
import { Effect, Scope, Semaphore } from "effect"
import { type JobError, type Request, requestOf } from "../wire/jobs.ts"
import type { Link, Lost } from "./link.ts"

type Files = ReadonlyMap<string, Uint8Array>
type Pushed = Effect.Effect<void, JobError | Lost>

export interface Snapshot {
  readonly version: number
  /** Returns once the worker has loaded it. */
  readonly pushTo: (link: Link) => Pushed
}

export interface Snapshots {
  /** The learner's present adapter, which is read from the device once for each version. */
  readonly present: Effect.Effect<Snapshot, ComputeError>
  /** Its version is the step. The workers that were given it let it go when the scope closes. */
  readonly pin: (step: number, files: Files) => Effect.Effect<Snapshot, ComputeError, Scope.Scope>
}

interface Holding {
  readonly lock: Semaphore.Semaphore
  version?: number
  digests?: ReadonlyMap<string, string>
}

interface Transfer {
  readonly digests: ReadonlyMap<string, string>
  readonly requestFor: (holding: Holding) => Effect.Effect<Uint8Array>
}

const transferOf = (files: Files, encode: (files: Request<"Load">["files"]) => Effect.Effect<Uint8Array>): Transfer => {
  const digests = new Map([...files].map(([name, bytes]) => [name, sha256(bytes)]))
  /** By the files that they leave out, so that hundreds of workers share one copy. */
  const requests = new Map<string, Uint8Array>()
  const requestFor = Effect.fnUntraced(function* (holding: Holding) {
    const known = [...digests.keys()].filter((name) => holding.digests?.get(name) === digests.get(name))
    const sent = Object.fromEntries([...files].map(([name, bytes]) => [name, known.includes(name) ? null : bytes]))
    if (!requests.has(known.join())) requests.set(known.join(), yield* encode(sent))
    return requests.get(known.join())!
  })
  return { digests, requestFor }
}

export const makeSnapshots = ({ replication }: Learner["Service"]): Snapshots => {
  const holdings = new WeakMap<Link, Holding>()
  const reading = Semaphore.makeUnsafe(1)
  let latest: (Transfer & { readonly version: number }) | undefined

  const alone = (link: Link, push: (holding: Holding) => Pushed): Pushed => {
    const holding = holdings.get(link) ?? { lock: Semaphore.makeUnsafe(1) }
    holdings.set(link, holding)
    return holding.lock.withPermits(1)(Effect.suspend(() => push(holding)))
  }

  const load = Effect.fnUntraced(function* (link: Link, holding: Holding, own: NonNullable<typeof latest>) {
    if (holding.version === own.version) return
    const request = yield* own.requestFor(holding)
    // If this is interrupted, there is no telling what the worker has.
    Object.assign(holding, { version: undefined, digests: undefined })
    yield* Effect.scoped(Effect.flatMap(link.perform("Load", request), ({ answer }) => answer))
    Object.assign(holding, { version: own.version, digests: own.digests })
  })

  const present = Effect.gen(function* () {
    const version = yield* replication.version
    if (latest?.version !== version) {
      const encode = requestOf("Load").encode
      latest = { version, ...transferOf(yield* replication.state, (files) => encode({ version, files })) }
    }
    const own = latest
    return { version, pushTo: (link: Link) => alone(link, (holding) => load(link, holding, own)) }
  }).pipe(reading.withPermits(1))

  const pin = Effect.fnUntraced(function* (step: number, pinned: Files) {
    const scope = yield* Effect.scope
    yield* present
    const { requestFor } = transferOf(pinned, (files) => requestOf("Pin").encode({ step, files }))
    const reached = new WeakSet<Link>()
    const push = Effect.fnUntraced(function* (link: Link, holding: Holding) {
      if (reached.has(link)) return
      // That gives the worker the run's precision, and is most often the same adapter, which then crosses once.
      yield* load(link, holding, latest!)
      yield* (yield* Scope.provide(link.perform("Pin", yield* requestFor(holding)), scope)).answer
      reached.add(link)
    })
    return { version: step, pushTo: (link: Link) => alone(link, (holding) => push(link, holding)) }
  })

  return { present, pin }
}
