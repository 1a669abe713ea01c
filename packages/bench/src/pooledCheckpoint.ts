/** Random weights that are cut from one pool of values, since drawing 4 billion would take minutes. */
import { encodeHeader, tensorShapes } from "@effect-grpo/model/internal"
import { Effect, Number } from "effect"
import { writeFile } from "node:fs/promises"
import { join } from "node:path"
import { seeded } from "./random.ts"
import type { Shape } from "./shapes.ts"

export type Named = readonly [name: string, shape: ReadonlyArray<number>]

/** Gives the bytes of all the tensors. `config.json` comes last, so a folder that has it is whole. */
export const writePooled = (folder: string, config: object, named: ReadonlyArray<Named>): Effect.Effect<number> =>
  Effect.promise(async () => {
    const random = seeded("checkpoint")
    const values = new Float32Array(2 ** 23).map(() => 0.06 * (random() - 0.5))
    const pool = Buffer.from(Uint16Array.from(new Uint32Array(values.buffer), (bits) => bits >>> 16).buffer)
    const tensors = named.map(([name, shape], index) => {
      const isSingle = /linear_attn\.(A_log|norm)/.test(name)
      const shard = `model.safetensors-0000${1 + (index % 2)}-of-00002.safetensors`
      return {
        name,
        shape,
        shard,
        dtype: isSingle ? "F32" : "BF16",
        length: Number.multiplyAll(shape) * (isSingle ? 4 : 2)
      }
    })

    function* contents(own: typeof tensors): Generator<Uint8Array> {
      yield encodeHeader(own)
      for (const { dtype, length } of own) {
        if (dtype === "F32") yield new Uint8Array(new Float32Array(length / 4).fill(1).buffer)
        for (let left = dtype === "F32" ? 0 : length; left > 0; left -= 2 ** 23) {
          const start = 2 * Math.floor(random() * 2 ** 22)
          yield pool.subarray(start, start + Math.min(left, 2 ** 23))
        }
      }
    }
    for (const [shard, own] of Map.groupBy(tensors, ({ shard }) => shard)) {
      await writeFile(join(folder, shard), contents(own))
    }
    const bytes = Number.sumAll(tensors.map(({ length }) => length))
    const index = {
      metadata: { total_size: bytes },
      weight_map: Object.fromEntries(tensors.map(({ name, shard }) => [name, shard]))
    }
    await writeFile(join(folder, "model.safetensors.index.json"), JSON.stringify(index))
    await writeFile(join(folder, "config.json"), JSON.stringify(config))
    return bytes
  })

/** Exactly the tensors of transformers' text-only class. */
export const writeLanguageModel = ({
  folder,
  shape
}: {
  readonly folder: string
  readonly shape: Shape
}): Effect.Effect<number> => writePooled(folder, { ...shape, dtype: "bfloat16" }, [...tensorShapes(shape)])
