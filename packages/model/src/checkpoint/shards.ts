/** The files that hold a checkpoint's tensors. */
import { type ModelFormatError, ModelFiles, type ModelFilesError } from "@effect-grpo/core"
import { nullish } from "@effect-grpo/core/internal"
import { Effect, Option, Schema } from "effect"
import { missingFile, readConfig, readNeededJson } from "./config.ts"
import { readHeader, type StoredTensor } from "./safetensors.ts"

const single = "model.safetensors"
const indexFile = `${single}.index.json`

const Index = Schema.Struct({
  metadata: Schema.optional(Schema.Record(Schema.String, Schema.Unknown)),
  weight_map: Schema.Record(Schema.String, Schema.String)
})
export type Index = typeof Index.Type

export interface Shards {
  /** Undefined when the weights are one file. */
  readonly index: { readonly name: string; readonly contents: Index } | undefined
  readonly shards: ReadonlyMap<string, ReadonlyArray<StoredTensor>>
}

const WeightsName = nullish(Schema.String.check(Schema.isPattern(/\.safetensors(\.index\.json)?$/)))
const NamesWeights = Schema.Struct({
  transformers_weights: WeightsName,
  text_config: nullish(Schema.Struct({ transformers_weights: WeightsName }))
})

/** In transformers' order: the file that the config names, a single file, an index. */
const findWeights: Effect.Effect<string, ModelFormatError | ModelFilesError, ModelFiles> = Effect.gen(function* () {
  const { id, open } = yield* ModelFiles
  const config = yield* readConfig(NamesWeights)
  const named = config.transformers_weights ?? config.text_config?.transformers_weights
  if (named) return named
  if (Option.isNone(yield* open(indexFile))) return single
  if (Option.isNone(yield* open(single))) return indexFile
  yield* Effect.logWarning(`${id} has both ${single} and ${indexFile}. The index and its shards are not read.`)
  return single
})

/** It opens only the shards in which the index has something wanted. What a shard holds is up to its own header. */
export const readShards = Effect.fnUntraced(function* (
  isWanted: (tensor: string) => boolean = () => true
): Effect.fn.Return<Shards, ModelFormatError | ModelFilesError, ModelFiles> {
  const { open } = yield* ModelFiles
  const first = yield* findWeights
  const index = first.endsWith(".json") ? { name: first, contents: yield* readNeededJson(first, Index) } : undefined
  const names = index
    ? Object.entries(index.contents.weight_map).flatMap(([tensor, shard]) => (isWanted(tensor) ? [shard] : []))
    : [first]
  const shards = new Map<string, ReadonlyArray<StoredTensor>>()
  for (const name of new Set(names)) {
    const file = yield* open(name)
    shards.set(name, Option.isSome(file) ? yield* readHeader(file.value) : yield* missingFile(name))
  }
  return { index, shards }
})
