import { DataFile, RunFolder, Sft } from "@effect-grpo/train"
import { Effect, Layer, Stream } from "effect"
import { Command, Flag } from "effect/cli"
import { join } from "node:path"
import { adapter, data, lora, maybe, model, optimizer, out } from "../flags.ts"
import { chatModelLayer, modelLayer } from "../layers.ts"
import { print } from "../output.ts"

const settings = { ...optimizer, batchSize: maybe(Flag.Int("batch-size"), "Rows in a step (default: 8)") }

export const sft = Command.make(
  "sft",
  { model, data, out, adapter, lora, settings },
  Effect.fnUntraced(function* ({ adapter, data, lora, model, out, settings }) {
    yield* Sft.validate(settings)
    const rows = yield* Stream.runCollect(DataFile.sftRows(data))
    const options = { adapter, lora, seed: settings.seed }
    const inFolder = Layer.provideMerge(RunFolder.layer(out))
    yield* rows.every((row) => "tokens" in row)
      ? Effect.provide(Sft.run(rows, settings), inFolder(modelLayer(model, options)))
      : Effect.provide(Sft.run(rows, settings), inFolder(chatModelLayer(model, options)))
    yield* print(join(out, "adapter"))
  })
).pipe(Command.withDescription("Train a LoRA adapter on demonstrations, and print its folder"))
