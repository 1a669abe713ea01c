/**
 * One repository in the cache that Python's `huggingface_hub` uses:
 *
 *     models--OWNER--NAME/
 *       refs/REVISION           the commit that a branch or tag last named
 *       trees/COMMIT.json       the commit's listing
 *       blobs/HASH              content
 *       snapshots/COMMIT/FILE   a link to a blob
 *       .no_exist/COMMIT/FILE   empty: the commit has no such file
 */
import type { ModelFilesError } from "@effect-grpo/core"
import { Effect, FileSystem, Option, type PlatformError, Schema } from "effect"
import { randomUUID } from "node:crypto"
import { dirname, join, relative } from "node:path"
import { diskError } from "./disk.ts"
import { isCommit, Listing } from "./Listing.ts"

/** Notes (`write…` and `markAbsent`) never fail, so that a cache on a read-only disk still loads. */
export interface Cache {
  readonly blob: (hash: string) => string
  readonly snapshot: (commit: string, name: string) => string
  readonly link: (hash: string, commit: string, name: string) => Effect.Effect<void, ModelFilesError>
  readonly readRef: (revision: string) => Effect.Effect<Option.Option<string>>
  readonly writeRef: (revision: string, commit: string) => Effect.Effect<void>
  readonly readListing: (commit: string) => Effect.Effect<Option.Option<Listing>>
  readonly writeListing: (commit: string, listing: Listing) => Effect.Effect<void>
  readonly isMarkedAbsent: (commit: string, name: string) => Effect.Effect<boolean>
  readonly markAbsent: (commit: string, name: string) => Effect.Effect<void>
}

const TreeFile = Schema.fromJsonString(Schema.Struct({ format_version: Schema.Literal(1), files: Listing }))

export const make = Effect.fnUntraced(function* (
  id: string,
  folder: string
): Effect.fn.Return<Cache, never, FileSystem.FileSystem> {
  const fs = yield* FileSystem.FileSystem
  const root = join(folder, `models--${id.replace("/", "--")}`)
  const blob = (hash: string): string => join(root, "blobs", hash)
  const snapshot = (commit: string, name: string): string => join(root, "snapshots", commit, name)
  const ref = (revision: string): string => join(root, "refs", revision)
  const tree = (commit: string): string => join(root, "trees", `${commit}.json`)
  const absent = (commit: string, name: string): string => join(root, ".no_exist", commit, name)

  /** Another process sees the old file or the new one, never a part. */
  const replace = Effect.fnUntraced(function* (
    path: string,
    create: (temporary: string) => Effect.Effect<void, PlatformError.PlatformError>
  ) {
    const temporary = `${path}.${randomUUID()}.tmp`
    yield* fs.makeDirectory(dirname(path), { recursive: true })
    yield* create(temporary).pipe(
      Effect.andThen(fs.rename(temporary, path)),
      Effect.ensuring(Effect.ignore(fs.remove(temporary, { force: true })))
    )
  })

  const note = (path: string, text: string): Effect.Effect<void> =>
    Effect.ignore(replace(path, (temporary) => fs.writeFileString(temporary, text)))

  return {
    blob,
    snapshot,
    link: (hash, commit, name) => {
      const path = snapshot(commit, name)
      // Windows allows symbolic links only in developer mode, and some file systems have no links at all.
      return replace(path, (temporary) =>
        Effect.firstSuccessOf([
          fs.symlink(relative(dirname(path), blob(hash)), temporary),
          fs.link(blob(hash), temporary),
          fs.copyFile(blob(hash), temporary)
        ])
      ).pipe(Effect.mapError(diskError))
    },
    readRef: (revision) =>
      fs.readFileString(ref(revision)).pipe(
        Effect.map((text) => text.trim()),
        Effect.option,
        Effect.map(Option.filter(isCommit))
      ),
    writeRef: (revision, commit) => note(ref(revision), commit),
    readListing: (commit) =>
      fs.readFileString(tree(commit)).pipe(
        Effect.flatMap(Schema.decodeEffect(TreeFile)),
        Effect.map(({ files }) => files),
        Effect.option
      ),
    writeListing: (commit, files) => note(tree(commit), JSON.stringify({ format_version: 1, files })),
    isMarkedAbsent: (commit, name) => Effect.orElseSucceed(fs.exists(absent(commit, name)), () => false),
    markAbsent: (commit, name) => note(absent(commit, name), "")
  }
})
