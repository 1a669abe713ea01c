import { Context, Effect, Option } from "effect"
import type { ModelFilesError } from "./errors.ts"

/** A file that is read in parts. */
export interface ModelFile {
  /** Where the file is, for messages. */
  readonly location: string
  readonly size: number
  /** Exactly `length` bytes. */
  readonly read: (offset: number, length: number) => Effect.Effect<Uint8Array, ModelFilesError>
}

/** The config, tokenizer, template and weights of one revision of a model. */
export class ModelFiles extends Context.Service<
  ModelFiles,
  {
    /** The hub id or the folder. */
    readonly id: string
    /** The hub commit; null for a folder. */
    readonly revision: string | null
    /** Fetches the file if need be. None when the model has no file of that name. */
    readonly open: (name: string) => Effect.Effect<Option.Option<ModelFile>, ModelFilesError>
  }
>()("effect-grpo/ModelFiles") {}

/** A whole file of the model as text; None when it has no such file. */
export const readModelText = Effect.fnUntraced(function* (
  name: string
): Effect.fn.Return<Option.Option<string>, ModelFilesError, ModelFiles> {
  const file = yield* (yield* ModelFiles).open(name)
  if (Option.isNone(file)) return Option.none()
  return Option.some(new TextDecoder().decode(yield* file.value.read(0, file.value.size)))
})
