import { type ChatError, type LearnerError, type RunStore, type TokenRow, Trainer } from "@effect-grpo/core"
import { passThreshold, sftSettings } from "@effect-grpo/core/internal"
import type { Model } from "@effect-grpo/model"
import { DataFile, RunFolder, Sft } from "@effect-grpo/train"
import { Effect, Layer, Option, Record, Schema, Stream } from "effect"
import { Command } from "effect/cli"
import { join } from "node:path"
import { dryRun, printSftDryRun } from "../dryRun.ts"
import {
  adapter,
  compute,
  config,
  data,
  lora,
  maybe,
  memory,
  out,
  resume,
  source,
  text,
  thinking,
  toggle
} from "../flags.ts"
import { chatModelLayer, modelLayer } from "../layers.ts"
import { print } from "../output.ts"
import { flagsFor } from "../settingFlags.ts"
import { failIfUpdatesSkipped } from "../skippedUpdates.ts"
import { finalReport, trackers, trackersLayer } from "../trackerFlags.ts"

const filter = {
  onlyPassed: toggle("only-passed", "Keep only the rows of a trajectories.jsonl whose outcome is a pass"),
  ...flagsFor({ passThreshold })
}

export const sftFlags = {
  config,
  source,
  data,
  evalData: maybe(text("eval-data", "FILE"), "Measure the loss on these rows, which are not trained on"),
  filter,
  out,
  resume,
  dryRun,
  adapter,
  lora,
  compute,
  memory,
  thinking,
  settings: flagsFor(sftSettings),
  trackers
}

const isTokens = (row: Sft.Row): row is TokenRow => "tokens" in row
const needsTemplate = (row: Sft.Row): boolean => !("tokens" in row) && !row.plainText

export const sft = Command.make(
  "sft",
  sftFlags,
  Effect.fnUntraced(function* ({ adapter, data, filter, lora, out, resume, settings, source, thinking, ...flags }) {
    yield* Sft.validate(settings, flags.evalData !== undefined)
    const minOutcome = filter.onlyPassed ? (filter.passThreshold ?? 1) : undefined
    const read = (path: string, split: "train" | "eval") =>
      Stream.runCollect(DataFile.sftRows(path, { minOutcome, split }))
    const rows = yield* read(data, "train")
    const heldOut = flags.evalData === undefined ? undefined : yield* read(flags.evalData, "eval")
    const options = { adapter, lora, seed: settings.seed, ...flags.compute, ...flags.memory, sequences: 1 }
    const all = [...rows, ...(heldOut ?? [])]
    if (thinking !== undefined && !all.every(needsTemplate))
      yield* Effect.logWarning("Rows of tokens or plain text are trained on as they are, with or without thinking.")
    const chat = all.some(needsTemplate) ? { thinking } : "plainText"
    if (flags.dryRun) {
      const given = Record.filter(settings, (value) => value !== undefined)
      const resolved = yield* Effect.orDie(Schema.decodeEffect(Schema.Struct(sftSettings))(given))
      return yield* printSftDryRun({ source, options, chat }, rows, resolved)
    }
    const trainer: Layer.Layer<Trainer, ChatError | LearnerError | Model.LoadError, RunStore> = all.every(isTokens)
      ? Layer.provide(
          Sft.layer(rows.filter(isTokens), settings, heldOut?.filter(isTokens)),
          modelLayer(source, options)
        )
      : Layer.provide(Sft.layer(rows, settings, heldOut), chatModelLayer(source, options, chat))
    const last = yield* Effect.provide(
      Trainer.use(({ steps }) => Stream.runLast(steps)),
      trackersLayer(flags.trackers, out).pipe(Layer.provide(trainer), Layer.provide(RunFolder.layer(out, { resume })))
    )
    if (Option.isNone(last)) yield* finalReport(out)
    yield* print(join(out, "adapter"))
    yield* failIfUpdatesSkipped(Option.getOrUndefined(last))
  })
).pipe(Command.withDescription("Train a LoRA adapter on demonstrations, and print its folder"))
