/** The trackers, against a real MLflow server and the official OTLP message definitions. */
import { afterAll, expect, it } from "@effect/vitest"
import { Effect, Layer, Logger, Stream } from "effect"
import { Trainer } from "effect-grpo"
import { Mlflow, Otlp } from "effect-grpo/report"
import { Grpo, RunFolder } from "effect-grpo/train"
import { execFileSync, spawn } from "node:child_process"
import { once } from "node:events"
import { mkdirSync } from "node:fs"
import { setTimeout } from "node:timers/promises"
import { listen } from "../../packages/report/test/support.ts"
import { mocks } from "../../packages/train/test/support.ts"
import { newPath, readRows, serve, succeed, tinyModel } from "../support/cli.ts"

const python = process.env.MLFLOW_PYTHON
if (!python) throw new Error("MLFLOW_PYTHON is not set. Run the interop suites with `./run interop`.")

const home = newPath("mlflow")
mkdirSync(home)
const probe = await listen()
await probe.close()
const { url } = probe
let server: ReturnType<typeof spawn> | undefined

const startServer = async () => {
  if (server) return
  const flags = [
    "--host",
    "127.0.0.1",
    "--port",
    new URL(url).port,
    "--workers",
    "1",
    "--backend-store-uri",
    "sqlite:///runs.db"
  ]
  const env = { ...process.env, MLFLOW_DISABLE_TELEMETRY: "true", MLFLOW_SERVER_ENABLE_JOB_EXECUTION: "false" }
  server = spawn(python, ["-m", "mlflow", "server", ...flags], { cwd: home, env, detached: true, stdio: "ignore" })
  while (!(await fetch(`${url}/health`).catch(() => undefined))?.ok) {
    if (server.exitCode !== null) throw new Error(`MLflow exited with ${server.exitCode}.`)
    await setTimeout(200)
  }
}
const stopServer = async () => {
  if (!server) return
  process.kill(-server.pid!, "SIGKILL")
  await once(server, "exit")
  server = undefined
}
afterAll(stopServer)

const api = async (path: string, body?: object) => {
  const request = body && {
    method: "POST",
    body: JSON.stringify(body),
    headers: { "content-type": "application/json" }
  }
  return (await fetch(`${url}/api/2.0/mlflow/${path}`, request)).json()
}
const runsOf = async (name: string) => {
  const { experiment } = await api(`experiments/get-by-name?experiment_name=${encodeURIComponent(name)}`)
  return (await api("runs/search", { experiment_ids: [experiment.experiment_id] })).runs
}
const history = async (run, key: string) =>
  (await api(`metrics/get-history?run_id=${run.info.run_id}&metric_key=${key}&max_results=1000`)).metrics
    .map(({ step, value }) => [step, value])
    .sort(([a], [b]) => a - b)

it("train --mlflow shows the run's settings and metrics", async () => {
  await startServer()
  const [model, environment, out] = [await tinyModel(), await serve(), newPath("first run")]
  const flags = ["--max-steps", "2", "--max-completion-length", "6", "--num-generations", "2", "--eval-split", "test"]
  await succeed("train", "--model", model, "--env", environment.url, "--out", out, "--mlflow", url, ...flags)
  const [run] = await runsOf("effect-grpo")
  expect(run.info).toMatchObject({ run_name: "first run", status: "FINISHED" })
  const params = Object.fromEntries(run.data.params.map(({ key, value }) => [key, value]))
  expect(params).toMatchObject({
    model,
    max_steps: "2",
    learning_rate: "0.00001",
    "lora.r": "16",
    "environment.env_name": "restock"
  })
  const rows = readRows(out, "metrics.jsonl")
  for (const key of Object.keys(rows[0]).filter((key) => key !== "step")) {
    expect([key, await history(run, key)]).toEqual([key, rows.map((row) => [row.step, row[key]])])
  }
  expect(await history(run, "eval/pass_at_2")).toEqual([
    [0, 0],
    [2, 0]
  ])
})

it("a server that is killed in mid-run loses no step, and a resumed run continues the same one", async () => {
  await startServer()
  const out = newPath("run")
  const warnings: Array<string> = []
  const Training = Mlflow.layer({ url, experiment: "it's an outage", runName: "a 'run'" }).pipe(
    Layer.provide(Grpo.layer({ maxSteps: 12 })),
    Layer.provide(RunFolder.layer(out, { resume: true })),
    Layer.provide(mocks())
  )
  const between = async (step: number) => {
    if (step === 2) await setTimeout(3000).then(stopServer)
    if (step === 6) await setTimeout(500).then(startServer)
  }
  const train = (count: number) =>
    Trainer.use(({ steps }) =>
      Stream.runForEach(Stream.take(steps, count), ({ step }) => Effect.promise(() => between(step)))
    ).pipe(
      Effect.provide(Logger.layer([Logger.make(({ message }) => void warnings.push(String(message)))])),
      Effect.provide(Training),
      Effect.runPromise
    )
  await train(9)
  await train(3)

  expect(warnings.filter((line) => line.includes("MLflow"))).toEqual([
    expect.stringContaining("cannot be reached. Training goes on")
  ])
  const rows = readRows(out, "metrics.jsonl")
  const runs = await runsOf("it's an outage")
  expect([rows.length, runs.length, runs[0].info.status]).toEqual([12, 1, "FINISHED"])
  expect(await history(runs[0], "learning_rate")).toEqual(rows.map((row) => [row.step, row.learning_rate]))
})

const decodeOtlp = `
import base64, json, sys
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceRequest as Metrics
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest as Traces
gauges, spans = {}, []
for path, body in json.load(sys.stdin):
    if path == "/v1/metrics":
        for resource in Metrics.FromString(base64.b64decode(body)).resource_metrics:
            gauges |= {m.name: m.gauge.data_points[0].as_double for scope in resource.scope_metrics for m in scope.metrics}
    else:
        for resource in Traces.FromString(base64.b64decode(body)).resource_spans:
            spans += [span.name for scope in resource.scope_spans for span in scope.spans]
json.dump({"gauges": gauges, "spans": spans}, sys.stdout)`

it("OTLP's protobuf messages hold the metrics and a span for each step and episode", async () => {
  const collector = await listen()
  await Trainer.use(({ steps }) => Stream.runDrain(steps)).pipe(
    Effect.provide(
      Otlp.layer({ url: collector.url, runName: "run" }).pipe(
        Layer.provide(Grpo.layer({ maxSteps: 3 })),
        Layer.provide(mocks())
      )
    ),
    Effect.runPromise
  )
  await collector.close()
  const input = JSON.stringify(collector.requests.map(({ body, path }) => [path, body.toString("base64")]))
  const { gauges, spans } = JSON.parse(execFileSync(python, ["-c", decodeOtlp], { input, encoding: "utf8" }))
  expect(gauges).toMatchObject({ "effect_grpo.step": 3, "effect_grpo.outcome": 0.5, "effect_grpo.endings.finished": 8 })
  expect(["Trainer.step", "playEpisode"].map((name) => spans.filter((span) => span === name).length)).toEqual([3, 24])
})
