/** A GRPO step on quantised weights against one on bf16, and with many experts against one with few. */
import { Array, Console, Effect, type Scope } from "effect"
import { type ChildFailed, inChild } from "./children.ts"
import { checkpointFolder, describeDevice, type Options } from "./comparison.ts"
import { describeShape, shapeOf, withExperts } from "./shapes.ts"
import { describeScript, stepScripts } from "./step/workloads.ts"
import { mebibytes, medianOf, printTable } from "./table.ts"

export const weights = Effect.fnUntraced(function* ({
  rounds,
  size
}: Pick<Options, "rounds" | "size">): Effect.fn.Return<void, ChildFailed, Scope.Scope> {
  const dense = shapeOf("llama", size)
  const scripts = stepScripts("equal", size, dense.vocab_size)
  const [folder, few, many] = yield* Effect.forEach(
    [dense, withExperts(dense, 16), withExperts(dense, 64)],
    checkpointFolder
  )
  const cases = [
    { name: "bf16", against: 0, job: { folder: folder! } },
    { name: "q8", against: 0, job: { folder: folder!, quantize: "q8" } },
    { name: "nf4", against: 0, job: { folder: folder!, quantize: "nf4" } },
    { name: "8 of 16 experts", against: 3, job: { folder: few! } },
    { name: "8 of 64 experts", against: 3, job: { folder: many! } }
  ] as const
  yield* Console.log(`## Quantised weights and experts\n\n${describeDevice(yield* inChild("device"))}`)
  yield* Console.log(`${describeShape(dense)}; ${describeScript(scripts.script)}. Medians; rounds: ${rounds}.\n`)
  const results = yield* Effect.forEach(Array.range(1, rounds), () =>
    Effect.forEach(cases, ({ job }) => inChild("timeStep", { ...scripts, ...job }))
  )
  yield* printTable(
    ["Weights", "Step, seconds", "Sampling", "Gradient", "Peak RSS, MiB", "Times as long", "As"],
    cases.map(({ against, name }, at) => [
      name,
      ...(["seconds", "play", "gradient"] as const).map((part) =>
        medianOf(results, (round) => round[at]![part]).toFixed(2)
      ),
      mebibytes(medianOf(results, (round) => round[at]!.peakBytes)),
      medianOf(results, (round) => round[at]!.seconds / round[against]!.seconds).toFixed(2),
      cases[against].name
    ])
  )
}, Effect.scoped)
