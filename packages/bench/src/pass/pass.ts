/** One LoRA forward and backward pass against PyTorch's in f32. Nothing is shared, so this compares the kernels. */
import { Console, Effect, Schema, type Scope } from "effect"
import assert from "node:assert/strict"
import { type ChildFailed, inChild, inPython } from "../children.ts"
import * as Comparison from "../comparison.ts"
import { randomTokens, seeded } from "../random.ts"
import { describeShape, loraRank, shapeOf } from "../shapes.ts"
import type { Row } from "./ours.ts"

const TorchPass = Schema.Struct({
  versions: Schema.String,
  seconds: Schema.Finite,
  loss: Schema.Finite,
  peakBytes: Schema.Finite
})

export const pass = Effect.fnUntraced(function* ({
  kernels,
  peer,
  rounds,
  size
}: Comparison.Options): Effect.fn.Return<void, ChildFailed, Scope.Scope> {
  const device = yield* inChild("device")
  const shape = shapeOf("llama", size)
  const random = seeded("pass")
  const rowOf = (length: number): Row => ({
    tokens: randomTokens(random, length, shape.vocab_size),
    trained: length / 4
  })
  const row = rowOf(size === "toy" ? 192 : 1024)
  const job = { folder: yield* Comparison.checkpointFolder(shape), warmUp: rowOf(128), row }

  const torch = (yield* Comparison.peerRuns(peer ?? true))
    ? inPython("lora_pass.py", device, { ...job, rank: loraRank }, TorchPass)
    : undefined
  const results = yield* Comparison.alternate("pass", rounds, inChild("timePass", job), torch)
  const { ours, theirs } = results[0]!
  // A new adapter changes nothing, so the losses agree if both sides computed the same model.
  if (theirs) assert.ok(Math.abs(ours.loss - theirs.loss) < 1e-3, `The losses are ${ours.loss} and ${theirs.loss}.`)

  yield* Console.log(`## One forward and backward pass, ${size} size\n\n${Comparison.describeDevice(device)}`)
  yield* Console.log(`${describeShape(shape)}; ${row.tokens.length} tokens, the last ${row.trained} trained.`)
  if (theirs) yield* Console.log(`${theirs.versions}, in f32, with checkpointing and with logits only where trained.`)
  yield* Console.log(
    "Each round runs each side in a new process, and times its second pass. The first is short, and keeps loading and " +
      `kernel compilation out of the time. Figures are medians; rounds: ${rounds}.\n`
  )
  yield* Comparison.printComparison<Comparison.Timed>(device, "PyTorch", results, { Pass: ({ seconds }) => seconds })
  yield* Comparison.printPositions(
    ["forward", "recompute", "backward"],
    results.map((round) => ({ ...round.ours, nodes: row.tokens.length - 1 }))
  )
  if (kernels) yield* Comparison.printKernels(yield* inChild("profilePass", job))
}, Effect.scoped)
