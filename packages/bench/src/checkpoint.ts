import { randomCheckpoint } from "@effect-grpo/model/internal"
import { Effect } from "effect"
import { mkdir, writeFile } from "node:fs/promises"
import { join } from "node:path"
import { seeded } from "./random.ts"
import type { Shape } from "./shapes.ts"

/** Random bf16 weights, in a folder that transformers loads too. */
export const writeCheckpoint = ({
  folder,
  shape
}: {
  readonly folder: string
  readonly shape: Shape
}): Effect.Effect<null> =>
  Effect.promise(async () => {
    await mkdir(folder, { recursive: true })
    const files = randomCheckpoint(shape, seeded("checkpoint"), { dtype: "BF16" })
    for (const [name, contents] of Object.entries(files)) await writeFile(join(folder, name), contents)
    return null
  })
