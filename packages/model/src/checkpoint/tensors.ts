/** Matches the tensors that a checkpoint stores with those that its config asks for. */
import { bytesPerValue } from "@effect-grpo/compute/internal"
import { ModelFiles, type ModelFilesError, ModelFormatError } from "@effect-grpo/core"
import { Effect, Number } from "effect"
import { toFloats } from "../export/values.ts"
import { joinNf4 } from "./bitsandbytes.ts"
import { embeddingName, headName, type Manifest } from "./Manifest.ts"
import { dtypeOf, type StoredTensor } from "./safetensors.ts"
import { readShards } from "./shards.ts"

type ReadError = ModelFormatError | ModelFilesError

/** By the decoder's names. */
export type StoredTensors = ReadonlyMap<string, StoredTensor>

/** A model that also sees keeps its decoder one level down. */
export const decoderName = (stored: string): string => stored.replace(/^model\.language_model\./, "model.")

/** The towers for images and sound, the head that predicts further tokens, and rotary frequencies, which follow from the config. */
const noPartOfTextModel =
  /^(?:model\.)?(?:visual|(?:vision|audio)_tower|embed_(?:vision|audio))\.|^mtp\.|\.rotary_emb\.inv_freq$/

const isOfTextModel = (name: string): boolean => !noPartOfTextModel.test(name)

const valuesPerRead = 2 ** 22

const haveSameValues = Effect.fnUntraced(function* (
  one: StoredTensor,
  other: StoredTensor
): Effect.fn.Return<boolean, ReadError> {
  if (one.shape.join() !== other.shape.join()) return false
  const size = Number.multiplyAll(one.shape)
  const read = Effect.fnUntraced(function* (
    tensor: StoredTensor,
    first: number
  ): Effect.fn.Return<Uint8Array, ReadError> {
    const dtype = yield* dtypeOf(tensor)
    const width = bytesPerValue[dtype]
    const bytes = yield* tensor.file.read(tensor.offset + width * first, width * Math.min(valuesPerRead, size - first))
    return one.dtype === other.dtype ? bytes : new Uint8Array(toFloats(dtype, bytes).buffer)
  })
  for (let first = 0; first < size; first += valuesPerRead) {
    if (Buffer.compare(yield* read(one, first), yield* read(other, first)) !== 0) return false
  }
  return true
})

/** transformers 5 holds all of a layer's experts in two tensors, where older checkpoints have three for each expert. */
const byExpert = (tensor: StoredTensor): ReadonlyArray<StoredTensor> => {
  const [, block, kind] = /^(.*\.experts)\.(gate_up_proj|down_proj)$/.exec(tensor.name) ?? []
  if (block === undefined || tensor.shape.length !== 3) return [tensor]
  const [experts, rows, cols] = tensor.shape as [number, number, number]
  const members = kind === "down_proj" ? [kind] : ["gate_proj", "up_proj"]
  const length = tensor.length / experts / members.length
  return Array.from({ length: experts * members.length }, (_, at) => ({
    ...tensor,
    name: `${block}.${Math.floor(at / members.length)}.${members[at % members.length]}.weight`,
    shape: [rows / members.length, cols],
    offset: tensor.offset + at * length,
    length
  }))
}

/** Those of the text model. One that is stored twice must be the same both times. */
export const readStoredTensors: Effect.Effect<StoredTensors, ReadError, ModelFiles> = Effect.gen(function* () {
  const { shards } = yield* readShards(isOfTextModel)
  const stored = new Map<string, StoredTensor>()
  const tensors = yield* joinNf4([...shards.values()].flat().filter(({ name }) => isOfTextModel(name)))
  for (const tensor of tensors.flatMap(byExpert)) {
    const twin = stored.get(decoderName(tensor.name))
    if (twin && !(yield* haveSameValues(twin, tensor))) {
      return yield* new ModelFormatError({
        reason: "Malformed",
        message: `${twin.name} in ${twin.file.location} is stored again, with other values, as ${tensor.name} in ${tensor.file.location}.`,
        remedy: "Save the model again into an empty folder."
      })
    }
    stored.set(decoderName(tensor.name), tensor)
  }
  return stored
})

/** Whether a checkpoint stores a head that is not a copy of its embedding. */
export const hasOwnHead = (stored: StoredTensors): Effect.Effect<boolean, ReadError> => {
  const [embedding, head] = [stored.get(embeddingName), stored.get(headName)]
  if (head?.dtype === "NF4") return Effect.succeed(true)
  return embedding && head ? Effect.map(haveSameValues(embedding, head), (same) => !same) : Effect.succeed(false)
}

const namesShown = 5

/** In the manifest's order, and under its names. It warns of those that are left over. */
export const neededTensors = Effect.fnUntraced(function* (
  { shapes, unread }: Manifest,
  stored: StoredTensors
): Effect.fn.Return<ReadonlyArray<StoredTensor>, ModelFormatError, ModelFiles> {
  const { id } = yield* ModelFiles
  const isTied = !shapes.has(headName)
  const needed = yield* Effect.forEach(shapes, ([name, shape]) => {
    // A tied matrix may be stored under either name.
    const tensor = stored.get(name) ?? (isTied && name === embeddingName ? stored.get(headName) : undefined)
    if (tensor?.shape.join() === shape.join()) return Effect.succeed({ ...tensor, name })
    const found = tensor ? `it is ${tensor.shape.join(" × ")}` : "it is missing"
    return Effect.fail(
      new ModelFormatError({
        reason: "Malformed",
        message: `The config of ${id} needs a tensor ${name} of ${shape.join(" × ")}, and ${found}.`,
        remedy:
          name === headName && !tensor
            ? "If the model's head is its embedding, set tie_word_embeddings to true in config.json."
            : "Use the config.json and the weights of one and the same model."
      })
    )
  })
  const unused = [...stored].flatMap(([key, { name }]) =>
    shapes.has(key) || unread.has(key) || key === headName ? [] : [name]
  )
  if (unused.length > 0) {
    const more = unused.length > namesShown ? ` and ${unused.length - namesShown} more` : ""
    yield* Effect.logWarning(
      `${id} stores tensors that its config.json has no place for, so they are left out: ` +
        `${unused.slice(0, namesShown).join(", ")}${more}. Check that the config is this model's.`
    )
  }
  return needed
})
