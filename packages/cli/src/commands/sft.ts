import { DataFile, RunFolder, Sft } from "@effect-grpo/train"
import { Effect, Layer, Stream } from "effect"
import { Command, Flag } from "effect/cli"
import { join } from "node:path"
import { adapter, data, lora, maybe, memory, model, optimizer, out, thinking } from "../flags.ts"
import { chatModelLayer, modelLayer } from "../layers.ts"
import { print } from "../output.ts"

const settings = { ...optimizer, batchSize: maybe(Flag.Int("batch-size"), "Rows in a step (default: 8)") }

export const sft = Command.make(
  "sft",
  { model, data, out, adapter, lora, memory, thinking, settings },
  Effect.fnUntraced(function* ({ adapter, data, lora, memory, model, out, settings, thinking }) {
    yield* Sft.validate(settings)
    const rows = yield* Stream.runCollect(DataFile.sftRows(data))
    const options = { adapter, lora, seed: settings.seed, ...memory, sequences: 1 }
    const inFolder = Layer.provideMerge(RunFolder.layer(out))
    if (thinking !== undefined && rows.some((row) => "tokens" in row))
      yield* Effect.logWarning("Rows of tokens are trained on as they are, with or without thinking.")
    yield* rows.every((row) => "tokens" in row)
      ? Effect.provide(Sft.run(rows, settings), inFolder(modelLayer(model, options)))
      : Effect.provide(Sft.run(rows, settings), inFolder(chatModelLayer(model, options, { thinking })))
    yield* print(join(out, "adapter"))
  })
).pipe(Command.withDescription("Train a LoRA adapter on demonstrations, and print its folder"))
