import { Console, Effect } from "effect"
import { hash } from "node:crypto"
import { existsSync, mkdirSync } from "node:fs"
import { join } from "node:path"
import { type ChildFailed, inChild } from "./children.ts"
import type { Shape } from "./shapes.ts"

const cache = join(import.meta.dirname, "../../../node_modules/.cache/bench")

/** The folder of a random checkpoint that is written once, and that later runs find again. */
export const keptCheckpoint = Effect.fnUntraced(function* (shape: Shape): Effect.fn.Return<string, ChildFailed> {
  const folder = join(cache, hash("sha256", JSON.stringify(shape)).slice(0, 12))
  if (existsSync(join(folder, "config.json"))) return folder
  yield* Console.error(`Writing random weights into ${folder}, where they stay for the next run.`)
  mkdirSync(folder, { recursive: true })
  yield* inChild("writeLanguageModel", { folder, shape })
  return folder
})
