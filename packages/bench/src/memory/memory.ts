/** The memory of a GRPO step on two episodes: of a large model, and of long episodes. */
import type { Quantization } from "@effect-grpo/core"
import { Console, Effect } from "effect"
import { type ChildFailed, inChild } from "../children.ts"
import { randomTokens, seeded } from "../random.ts"
import { describeShape, shape4b, shape8b, shapeOf } from "../shapes.ts"
import { describeScript, type Script } from "../step/workloads.ts"
import { mebibytes, percent, printTable } from "../table.ts"
import { temporaryFolder } from "../temporaryFolder.ts"

const resultLength = 32

/** Two turns with a result between them, after a prompt that fills the rest of `length`. */
const twoEpisodes = (length: number, sampled: number, vocabulary: number, prompts: "equal" | "differing"): Script => {
  const random = seeded("script")
  const prompt = (): ReadonlyArray<number> => randomTokens(random, length - 2 * sampled - resultLength, vocabulary)
  const first = prompt()
  return {
    prompts: [first, prompts === "equal" ? first : prompt()],
    turns: 2,
    sampled,
    result: randomTokens(random, resultLength, vocabulary),
    delays: [[], []]
  }
}

export interface FullSizeOptions {
  readonly quantize: Quantization | undefined
  /** In GiB. */
  readonly memory: number | undefined
}

export const fullSize = (size: "4b" | "8b", { memory, quantize }: FullSizeOptions): Effect.Effect<void, ChildFailed> =>
  Effect.gen(function* () {
    const folder = yield* temporaryFolder
    const [name, shape] = size === "4b" ? ["Qwen3.5-4B", shape4b] : ["Qwen3-8B", shape8b]
    const stored = yield* size === "4b"
      ? inChild("writeHubCheckpoint", folder)
      : inChild("writeLanguageModel", { folder, shape })
    const script = twoEpisodes(256, 12, shape.vocab_size, "differing")
    yield* Console.log(`## ${name}'s size\n\n${stored} bytes of random tensors; ${describeScript(script)}.\n`)
    const options = { completionLength: 256, sequences: 2, quantize, memoryBytes: memory && memory * 2 ** 30 }
    const { peakBytes, plan, seconds } = yield* inChild("measureMemory", { folder, script, options })
    yield* printTable(
      ["Figure", "MiB"],
      [
        ...Object.entries(plan.bytes).map(([name, bytes]) => [`Planned ${name}`, mebibytes(bytes)]),
        ["Planned in all", mebibytes(plan.totalBytes)],
        ["Peak RSS", mebibytes(peakBytes)]
      ]
    )
    const share = percent(plan.totalBytes / peakBytes)
    yield* Console.log(`The plan is ${share} of the peak. The step changed the adapter in ${Math.round(seconds)} s.`)
  }).pipe(Effect.scoped)

export const longEpisodes: Effect.Effect<void, ChildFailed> = Effect.gen(function* () {
  const folder = yield* temporaryFolder
  const shape = { ...shapeOf("hybrid", "toy"), max_position_embeddings: 65_536 }
  yield* inChild("writeCheckpoint", { folder, shape })
  yield* Console.log(
    `## Long episodes\n\n${describeShape(shape)}; two episodes with one prompt and 500 sampled tokens.\n`
  )
  const rows = yield* Effect.forEach([4096, 8192, 16_384, 32_768], (completionLength) => {
    const script = twoEpisodes(completionLength, 250, shape.vocab_size, "equal")
    return Effect.map(
      inChild("measureMemory", { folder, script, options: { completionLength, sequences: 2 } }),
      ({ bufferBytes, peakBytes, plan, seconds }) => [
        completionLength,
        ...[bufferBytes, peakBytes, plan.totalBytes].map(mebibytes),
        Math.round(seconds)
      ]
    )
  })
  yield* printTable(["Tokens", "Device buffers, MiB", "Peak RSS, MiB", "Planned, MiB", "Seconds"], rows)
}).pipe(Effect.scoped)
