/** A model whose files are in memory. */
import { type ModelFile, ModelFiles, ModelFilesError } from "@effect-grpo/core"
import { Context, Effect, type Layer, Option, Record } from "effect"
import type { Calls } from "./Calls.ts"
import { type Script, scripted } from "./script.ts"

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

/** `files` are by name. Text is stored as UTF-8. */
export const layer = <E = never>(
  files: Readonly<Record<string, string | Uint8Array>> = {},
  script: Script<ModelFiles["Service"] & ModelFile, E> = {}
): Layer.Layer<ModelFiles | Calls, E> =>
  scripted("ModelFiles", script, (observe) => {
    const open = (name: string) =>
      Effect.sync(() => Option.map(Record.get(files, name), (content) => observe(inMemory(name, content))))
    return Context.make(ModelFiles, observe({ id: "mock", revision: null, open }))
  })
