import { passThreshold, sftSettings } from "@effect-grpo/core/internal"
import { DataFile, RunFolder, Sft } from "@effect-grpo/train"
import { Effect, Layer, Stream } from "effect"
import { Command } from "effect/cli"
import { join } from "node:path"
import { adapter, compute, config, data, lora, memory, out, resume, source, thinking, toggle } from "../flags.ts"
import { chatModelLayer, modelLayer } from "../layers.ts"
import { print } from "../output.ts"
import { flagsFor } from "../settingFlags.ts"
import { failIfUpdatesSkipped } from "../skippedUpdates.ts"
import { finalReport } from "../trackerFlags.ts"

const filter = {
  onlyPassed: toggle("only-passed", "Keep only the rows of a trajectories.jsonl whose outcome is a pass"),
  ...flagsFor({ passThreshold })
}

export const sftFlags = {
  config,
  source,
  data,
  filter,
  out,
  resume,
  adapter,
  lora,
  compute,
  memory,
  thinking,
  settings: flagsFor(sftSettings)
}

export const sft = Command.make(
  "sft",
  sftFlags,
  Effect.fnUntraced(function* ({ adapter, data, filter, lora, out, resume, settings, source, thinking, ...flags }) {
    yield* Sft.validate(settings)
    const minOutcome = filter.onlyPassed ? (filter.passThreshold ?? 1) : undefined
    const rows = yield* Stream.runCollect(DataFile.sftRows(data, { minOutcome }))
    const options = { adapter, lora, seed: settings.seed, ...flags.compute, ...flags.memory, sequences: 1 }
    const inFolder = Layer.provideMerge(RunFolder.layer(out, { resume }))
    if (thinking !== undefined && rows.some((row) => "tokens" in row))
      yield* Effect.logWarning("Rows of tokens are trained on as they are, with or without thinking.")
    const steps = yield* rows.every((row) => "tokens" in row)
      ? Effect.provide(Sft.run(rows, settings), inFolder(modelLayer(source, options)))
      : Effect.provide(Sft.run(rows, settings), inFolder(chatModelLayer(source, options, { thinking })))
    yield* finalReport(out)
    yield* print(join(out, "adapter"))
    yield* failIfUpdatesSkipped(steps.at(-1))
  })
).pipe(Command.withDescription("Train a LoRA adapter on demonstrations, and print its folder"))
