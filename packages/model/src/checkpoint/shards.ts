/** The files that hold a checkpoint's tensors. */
import { type ModelFormatError, ModelFiles, type ModelFilesError } from "@effect-grpo/core"
import { Effect, Option, Schema } from "effect"
import { missingFile, readJson } from "./config.ts"
import { readHeader, type StoredTensor } from "./safetensors.ts"

const single = "model.safetensors"
export const indexFile = `${single}.index.json`

const Index = Schema.Struct({
  metadata: Schema.optional(Schema.Record(Schema.String, Schema.Unknown)),
  weight_map: Schema.Record(Schema.String, Schema.String)
})
export type Index = typeof Index.Type

export interface Shards {
  /** Undefined when the weights are one file. */
  readonly index: Index | undefined
  readonly shards: ReadonlyMap<string, ReadonlyArray<StoredTensor>>
}

/** Like transformers, this prefers a single file to an index. It opens only the shards that hold something wanted. */
export const readShards = Effect.fnUntraced(function* (
  isWanted: (tensor: string) => boolean = () => true
): Effect.fn.Return<Shards, ModelFormatError | ModelFilesError, ModelFiles> {
  const { open } = yield* ModelFiles
  const index = Option.isSome(yield* open(single))
    ? undefined
    : Option.getOrUndefined(yield* readJson(indexFile, Index))
  const names = index
    ? Object.entries(index.weight_map).flatMap(([tensor, shard]) => (isWanted(tensor) ? [shard] : []))
    : [single]
  const shards = new Map<string, ReadonlyArray<StoredTensor>>()
  for (const name of new Set(names)) {
    const file = yield* open(name)
    shards.set(name, Option.isSome(file) ? yield* readHeader(file.value) : yield* missingFile(name))
  }
  return { index, shards }
})
