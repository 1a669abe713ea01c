/** An untrained two-layer Llama with a tokenizer of the demo's own words, for when nothing can be downloaded. */
import { RunStoreError } from "@effect-grpo/core"
import { Effect, Random } from "effect"
import { mkdir, writeFile } from "node:fs/promises"
import { join } from "node:path"
import { chatFiles, vocabulary } from "./tinyChat.ts"
import { weightFiles } from "./tinyWeights.ts"

/** Writes the model as transformers would. It is the same every time. */
export const writeTinyModel = Effect.fnUntraced(function* (folder: string): Effect.fn.Return<void, RunStoreError> {
  const random = yield* Random.withSeed(Random.Random, "tiny model")
  const files = { ...weightFiles(vocabulary().length, () => random.nextDoubleUnsafe()), ...chatFiles() }
  yield* Effect.tryPromise({
    try: async () => {
      await mkdir(folder, { recursive: true })
      for (const [name, contents] of Object.entries(files)) await writeFile(join(folder, name), contents)
    },
    catch: (error) =>
      new RunStoreError({
        reason: "Io",
        message: `Cannot write the tiny model to ${folder} (${(error as NodeJS.ErrnoException).code}).`,
        remedy: "Choose a folder that you can write, on a disk with free space."
      })
  })
})
