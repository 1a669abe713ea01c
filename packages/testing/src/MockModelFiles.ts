import { type ModelFile, ModelFiles, ModelFilesError } from "@effect-grpo/core"
import { Effect, Layer, Option, Record } from "effect"

const inMemory = (name: string, content: string | Uint8Array): ModelFile => {
  const bytes = typeof content === "string" ? new TextEncoder().encode(content) : content
  return {
    location: name,
    size: bytes.length,
    read: (offset, length) =>
      offset >= 0 && length >= 0 && offset + length <= bytes.length
        ? Effect.sync(() => new Uint8Array(bytes.subarray(offset, offset + length)))
        : Effect.fail(
            new ModelFilesError({
              reason: "Io",
              message: `${name} has ${bytes.length} bytes, so ${length} cannot be read at offset ${offset}.`,
              remedy: "Give the mock the whole file."
            })
          )
  }
}

/** A model whose files are in memory, by name. Text is stored as UTF-8. */
export const layer = (files: Readonly<Record<string, string | Uint8Array>> = {}): Layer.Layer<ModelFiles> =>
  Layer.succeed(ModelFiles, {
    id: "mock",
    revision: null,
    open: (name) => Effect.sync(() => Option.map(Record.get(files, name), (content) => inMemory(name, content)))
  })
