import { ModelFiles, ModelFilesError } from "@effect-grpo/core"
import * as NodeFileSystem from "@effect/platform-node/NodeFileSystem"
import { Effect, FileSystem, Layer, Option } from "effect"
import { join } from "node:path"
import { openFile, stat } from "./disk.ts"

export interface Options {
  readonly revision?: string | undefined
}

export const layer = (idOrFolder: string, _options: Options = {}): Layer.Layer<ModelFiles, ModelFilesError> =>
  Layer.effect(
    ModelFiles,
    Effect.gen(function* () {
      const context = yield* Effect.context<FileSystem.FileSystem>()
      if (Option.isNone(yield* stat(idOrFolder)))
        return yield* new ModelFilesError({
          reason: "NotFound",
          message: `There is no folder ${idOrFolder}.`,
          remedy: "Check the path."
        })
      return {
        id: idOrFolder,
        revision: null,
        open: (name: string) => Effect.provide(openFile(join(idOrFolder, name)), context)
      }
    })
  ).pipe(Layer.provide(NodeFileSystem.layer))
