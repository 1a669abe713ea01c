/** The flags of what watches a run, and their Layers. */
import type { InputError, Trainer } from "@effect-grpo/core"
import { Mlflow, Otlp, Report, TensorBoard } from "@effect-grpo/report"
import { Effect, Layer } from "effect"
import { basename, resolve } from "node:path"
import { maybe, text, type Values } from "./flags.ts"

export const trackers = {
  mlflow: maybe(text("mlflow", "URL"), "Send the settings and metrics to this MLflow server"),
  experiment: maybe(text("mlflow-experiment", "NAME"), "The experiment there (default: effect-grpo)"),
  otlp: maybe(text("otlp", "URL"), "Export metrics and spans to this OpenTelemetry collector"),
  tensorboard: maybe(text("tensorboard", "DIR"), "Write the metrics to this folder, as TensorBoard's event files"),
  runName: maybe(text("run-name", "NAME"), "The run's name in a tracker (default: the folder's)")
}

export const trackersLayer = (
  { experiment, mlflow, otlp, tensorboard, ...flags }: Values<typeof trackers>,
  out: string
): Layer.Layer<Trainer, InputError, Trainer> => {
  const runName = flags.runName ?? basename(resolve(out))
  return [
    ...(mlflow === undefined ? [] : [Mlflow.layer({ url: mlflow, experiment, runName })]),
    ...(otlp === undefined ? [] : [Otlp.layer({ url: otlp, runName })]),
    ...(tensorboard === undefined ? [] : [TensorBoard.layer(tensorboard)])
  ].reduce((inner, outer) => Layer.provide(outer, inner), Report.layer(out))
}

/** The run has its results, so a page that cannot be written does not fail it. */
export const finalReport = (out: string): Effect.Effect<void> =>
  Effect.catch(Effect.asVoid(Report.write(out)), ({ message }) => Effect.logWarning(`There is no report. ${message}`))
