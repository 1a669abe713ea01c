/** A hub model at one commit, served from the cache and fetched into it. */
import { type InputError, type ModelFile, type ModelFiles, ModelFilesError } from "@effect-grpo/core"
import { Effect, FileSystem, Option, Record } from "effect"
import type { HttpClient } from "effect/http"
import * as Cache from "./Cache.ts"
import { openFile, stat, staysInside } from "./disk.ts"
import { download } from "./download.ts"
import { hashOf, isCommit, type Listing } from "./Listing.ts"
import * as Remote from "./Remote.ts"
import { retrying } from "./retrying.ts"
import { readSettings } from "./Settings.ts"

interface Pinned {
  readonly commit: string
  /** None for a cache made by a Python client that kept no listing, when the hub cannot be asked. */
  readonly listing: Option.Option<Listing>
}

const notCached = (what: string): ModelFilesError =>
  new ModelFilesError({
    reason: "Offline",
    message: `${what} is not in the cache, and HF_HUB_OFFLINE is set.`,
    remedy: "Unset HF_HUB_OFFLINE for one run, or give a folder."
  })

export const openRepository = Effect.fn("Hub.pin")(function* (
  id: string,
  revision: string
): Effect.fn.Return<
  ModelFiles["Service"],
  ModelFilesError | InputError,
  FileSystem.FileSystem | HttpClient.HttpClient
> {
  const fs = yield* FileSystem.FileSystem
  const settings = yield* readSettings
  const cache = yield* Cache.make(id, settings.cache)
  const remote = yield* Remote.make(id, settings)

  const fromCache: Effect.Effect<Option.Option<Pinned>, ModelFilesError, FileSystem.FileSystem> = Effect.gen(
    function* () {
      const commit = isCommit(revision) ? revision : Option.getOrUndefined(yield* cache.readRef(revision))
      if (commit === undefined || Option.isNone(yield* stat(cache.snapshot(commit, "")))) return Option.none()
      return Option.some({ commit, listing: yield* cache.readListing(commit) })
    }
  )

  const fromHub: Effect.Effect<Pinned, ModelFilesError> = Effect.gen(function* () {
    const commit = isCommit(revision) ? revision : yield* remote.commitOf(revision)
    const known = yield* cache.readListing(commit)
    if (Option.isSome(known)) return { commit, listing: known }
    const listing = yield* remote.list(commit)
    yield* cache.writeListing(commit, listing)
    return { commit, listing: Option.some(listing) }
  })

  const pin = (cached: Option.Option<Pinned>): Effect.Effect<Pinned, ModelFilesError> => {
    if (Option.isNone(cached))
      return settings.offline ? Effect.fail(notCached(`${id} at ${revision}`)) : Effect.retry(fromHub, retrying)
    if (settings.offline) return Effect.succeed(cached.value)
    return Effect.catch(fromHub, (error) =>
      Effect.as(Effect.logWarning(`${error.message} Using the cached commit ${cached.value.commit}.`), cached.value)
    )
  }

  const { commit, listing } = yield* Effect.flatMap(fromCache, pin)
  // The ref moves only once the snapshot exists: Python takes a ref without one for a corrupt cache.
  const moveRef = yield* Effect.cached(revision === commit ? Effect.void : cache.writeRef(revision, commit))

  const openUnlisted = Effect.fnUntraced(function* (name: string) {
    const file = yield* openFile(cache.snapshot(commit, name))
    if (Option.isNone(file) && !(yield* cache.isMarkedAbsent(commit, name)))
      yield* Effect.logWarning(`${name} is not in the cached copy of ${id}; assuming that the model has no such file.`)
    return file
  })

  const open = Effect.fnUntraced(function* (
    name: string
  ): Effect.fn.Return<Option.Option<ModelFile>, ModelFilesError, FileSystem.FileSystem> {
    if (!staysInside(name)) return Option.none()
    if (Option.isNone(listing)) return yield* openUnlisted(name)
    const entry = Option.getOrUndefined(Record.get(listing.value, name))
    if (entry === undefined) return yield* Effect.as(cache.markAbsent(commit, name), Option.none())

    const path = cache.snapshot(commit, name)
    if (!Option.exists(yield* openFile(path), (file) => file.size === entry.size)) {
      if (settings.offline) return yield* notCached(`${name} of ${id}`)
      const hash = hashOf(entry)
      yield* download({ name, entry, blob: cache.blob(hash), fetch: (offset) => remote.fetch(commit, name, offset) })
      yield* cache.link(hash, commit, name)
    }
    yield* moveRef
    return yield* openFile(path)
  })

  return { id, revision: commit, open: (name) => Effect.provideService(open(name), FileSystem.FileSystem, fs) }
})

export const isHubId = (id: string): boolean => /^\w[\w.-]*\/\w[\w.-]*$/.test(id)
