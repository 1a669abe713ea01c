/** `ModelFiles` from the Hugging Face hub, or from a folder. */
import { InputError, ModelFiles, ModelFilesError } from "@effect-grpo/core"
import { expandHome } from "@effect-grpo/core/internal"
import * as NodeFileSystem from "@effect/platform-node/NodeFileSystem"
import { Effect, FileSystem, Layer, Option } from "effect"
import { FetchHttpClient, type HttpClient } from "effect/http"
import { dirname, join, resolve } from "node:path"
import { openFile, stat, staysInside } from "./disk.ts"
import { isHubId, openRepository } from "./repository.ts"

export * from "./push.ts"

/** Which revision to take. */
export interface Options {
  /** A branch, tag or full commit hash of a hub model. The default is `main`. */
  readonly revision?: string | undefined
}

const noFolder = (message: string): ModelFilesError =>
  new ModelFilesError({
    reason: "NotFound",
    message,
    remedy: "Give the folder that holds config.json, or a hub id of the form owner/name."
  })

const make = Effect.fnUntraced(function* (
  id: string,
  { revision }: Options
): Effect.fn.Return<
  ModelFiles["Service"],
  ModelFilesError | InputError,
  FileSystem.FileSystem | HttpClient.HttpClient
> {
  if (id.trim() === "") return yield* noFolder("No model was named.")
  const fs = yield* FileSystem.FileSystem
  const folder = resolve(expandHome(id))
  const found = yield* stat(folder)

  if (Option.isSome(found)) {
    if (found.value.type !== "Directory") return yield* noFolder(`${folder} is a file, not a model's folder.`)
    if (revision !== undefined)
      return yield* new InputError({
        message: `${id} is a folder, so it has no revisions.`,
        remedy: "Leave out the revision."
      })
    const open: ModelFiles["Service"]["open"] = (name) =>
      staysInside(name)
        ? Effect.provideService(openFile(join(folder, name)), FileSystem.FileSystem, fs)
        : Effect.succeedNone
    return { id, revision: null, open }
  }

  if (!isHubId(id)) return yield* noFolder(`There is no folder ${folder}.`)
  if (revision !== undefined && !staysInside(revision))
    return yield* new InputError({
      message: `"${revision}" is not a revision.`,
      remedy: "Give a branch, a tag or a commit hash."
    })

  // `models/qwen` could be either. When `models` is a folder here, a slip in the path is the likelier cause.
  const hasParent = Option.isSome(yield* stat(dirname(folder)))
  return yield* openRepository(id, revision ?? "main").pipe(
    Effect.catchTag("ModelFilesError", (error) =>
      Effect.fail(hasParent ? noFolder(`There is no folder ${folder}. As a hub id: ${error.message}`) : error)
    )
  )
})

/**
 * The files of a folder, if there is one of that name, or else of the hub model `owner/name`. A hub model is pinned
 * to one commit when the Layer is built, and each file is fetched into the standard cache when it is first opened.
 */
export const layer = (
  idOrFolder: string,
  options: Options = {}
): Layer.Layer<ModelFiles, ModelFilesError | InputError> =>
  Layer.effect(ModelFiles, make(idOrFolder, options)).pipe(Layer.provide([NodeFileSystem.layer, FetchHttpClient.layer]))
