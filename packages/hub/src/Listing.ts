/** The files of one commit, as `huggingface_hub` keeps them. Hashes become file names, so they are checked. */
import { Schema } from "effect"

export const Sha1 = Schema.String.check(Schema.isPattern(/^[0-9a-f]{40}$/))
export const Sha256 = Schema.String.check(Schema.isPattern(/^[0-9a-f]{64}$/))

export const isCommit: (revision: string) => boolean = Schema.is(Sha1)

export const Entry = Schema.Struct({
  size: Schema.Int,
  /** Git's hash of the file, or of its pointer when the file is in LFS. */
  blob_id: Sha1,
  lfs_sha256: Schema.optional(Sha256),
  lfs_size: Schema.optional(Schema.Int),
  xet_hash: Schema.optional(Schema.String)
})
export type Entry = typeof Entry.Type

/** By path within the repository. */
export const Listing = Schema.Record(Schema.String, Entry)
export type Listing = typeof Listing.Type

/** The hash of the file's content, which names it in the cache. */
export const hashOf = (entry: Entry): string => entry.lfs_sha256 ?? entry.blob_id
