/** A small project to start from. */
import { InputError } from "@effect-grpo/core"
import { messageOf, systemWords } from "@effect-grpo/core/internal"
import { Effect } from "effect"
import { existsSync } from "node:fs"
import { mkdir, writeFile } from "node:fs/promises"
import { join } from "node:path"
import { config, reward, test } from "./files.ts"
import { tasks } from "./tasks.ts"

/** What is written besides the usual files. */
export interface Options {
  /** A JSON Schema of the config, from which an editor explains its keys. */
  readonly configSchema?: object | undefined
}

/** What to run in the project's folder, with the package installed there or in a folder above. */
export const commands: string = [
  "  npx effect-grpo train config.yaml --dry-run   # what the model will be shown",
  "  npx effect-grpo train config.yaml             # writes runs/first, with a report",
  "  node --test                                   # the reward, on mocks"
].join("\n")

const schemaName = "config.schema.json"

/** Gives the names of the files. If the folder has one of them already, it writes none. */
export const write = Effect.fn("Starter.write")(function* (
  folder: string,
  { configSchema }: Options = {}
): Effect.fn.Return<ReadonlyArray<string>, InputError> {
  const files = {
    "tasks.jsonl": tasks,
    "reward.mts": reward,
    "reward.test.mts": test,
    "config.yaml": configSchema ? `# yaml-language-server: $schema=${schemaName}\n${config}` : config,
    ...(configSchema && { [schemaName]: `${JSON.stringify(configSchema, null, 2)}\n` })
  }
  const taken = Object.keys(files).filter((name) => existsSync(join(folder, name)))
  if (taken.length > 0)
    return yield* new InputError({
      message: `${folder} has ${taken.join(", ")} already.`,
      remedy: "Choose another folder."
    })
  yield* Effect.tryPromise({
    try: async () => {
      await mkdir(folder, { recursive: true })
      for (const [name, text] of Object.entries(files)) await writeFile(join(folder, name), text, { flag: "wx" })
    },
    catch: (error) =>
      new InputError({
        message: `Cannot write to ${folder}: ${systemWords(messageOf(error)) ?? messageOf(error)}.`,
        remedy: "Choose a folder that you can write."
      })
  })
  return Object.keys(files)
})
