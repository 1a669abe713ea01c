import { expect, it } from "@effect/vitest"
import { ConfigProvider, Effect, Layer, Stream } from "effect"
import { Trainer } from "effect-grpo"
import { Mlflow, Otlp, TensorBoard } from "effect-grpo/report"
import { MockTrainer } from "effect-grpo/testing"
import { readdirSync, rmSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { logsOf, outage, temporaryFolder } from "../../train/test/support.ts"
import { listen } from "./support.ts"

const serving = (answer?: Parameters<typeof listen>[0]) =>
  Effect.acquireRelease(
    Effect.promise(() => listen(answer)),
    ({ close }) => Effect.promise(close)
  )

const mlflow = (path: string): [number, unknown] => [
  200,
  path.includes("get-by-name") ? { experiment: { experiment_id: "1" } } : { run: { info: { run_id: "r" } } }
]

const watch = (tracker, options: MockTrainer.Options = {}, env = {}, goOn = () => true) =>
  Trainer.use(({ steps }) =>
    Stream.runCollect(Stream.tap(steps, () => Effect.repeat(Effect.sleep(30), { until: goOn })))
  ).pipe(
    Effect.provide(Layer.provide(tracker, MockTrainer.layer(options))),
    Effect.provide(ConfigProvider.layer(ConfigProvider.fromUnknown(env)))
  )

const bodies = (server: Awaited<ReturnType<typeof listen>>, end: string) =>
  server.requests
    .filter(({ path, status }) => path.endsWith(end) && status === 200)
    .map(({ body }) => JSON.parse(String(body)))

it.live("MLflow gets every step once, though its first answers are errors, and then how the run ended", () =>
  Effect.gen(function* () {
    let batches = 0
    const server = yield* serving((path) => (path.endsWith("log-batch") && ++batches === 2 ? [503, {}] : mlflow(path)))
    const metrics = [0, 1, 2].map((outcome) => ({ outcome, "rewards/a@b/mean": 1 }))
    // A batch that is still under way when the run ends would be sent again.
    const [error, logs] = yield* logsOf(
      Effect.flip(
        watch(Mlflow.layer({ url: server.url, runName: "a" }), { metrics, error: outage }, {}, () => batches >= 2)
      )
    )
    expect(error).toBe(outage)
    expect(batches).toBe(5)
    expect(String(logs)).not.toContain("lacks the end")
    const sent = bodies(server, "log-batch").flatMap((batch) => batch.metrics ?? [])
    expect(sent.map(({ key, step }) => `${step} ${key}`)).toEqual(
      [1, 2, 3].flatMap((step) => [`${step} outcome`, `${step} rewards/a_b/mean`])
    )
    expect(bodies(server, "runs/update")).toMatchObject([{ status: "FAILED" }])
  })
)

it.live("a token is sent, and is in no warning even if the server echoes it", () =>
  Effect.gen(function* () {
    const server = yield* serving(() => [401, { message: "bad token hunter22" }])
    const [steps, logs] = yield* logsOf(
      watch(Mlflow.layer({ url: server.url, runName: "a" }), {}, { MLFLOW_TRACKING_TOKEN: "hunter22" })
    )
    expect(steps).toHaveLength(3)
    expect(server.requests[0]!.authorization).toBe("Bearer hunter22")
    expect(logs.at(-1)).toContain("lacks the end of this run")
    expect(String(logs)).not.toContain("hunter22")
  })
)

it.live.each([Mlflow, Otlp])("a tracker that never answers holds up no step (%#)", (tracker) =>
  Effect.gen(function* () {
    const server = yield* Effect.promise(() => listen(() => undefined))
    const closeAtLast = ({ step }) => (step === 3 ? Effect.promise(server.close) : Effect.sleep(50))
    const [, logs] = yield* Trainer.use(({ steps }) => Stream.runForEach(steps, closeAtLast)).pipe(
      Effect.provide(Layer.provide(tracker.layer({ url: server.url, runName: "a" }), MockTrainer.layer())),
      logsOf
    )
    expect(server.requests.length).toBeGreaterThan(0)
    expect(String(logs)).toContain(server.url)
  })
)

it.live("OTLP gets the last step's gauges, with the headers of the standard variable", () =>
  Effect.gen(function* () {
    const server = yield* serving()
    const env = { OTEL_EXPORTER_OTLP_HEADERS: "a=b, Authorization=Basic%20eA==" }
    yield* watch(Otlp.layer({ url: `${server.url}/`, runName: "a", encoding: "json" }), {}, env)
    const { metrics } = bodies(server, "/v1/metrics").at(-1).resourceMetrics[0].scopeMetrics[0]
    const gauges = Object.fromEntries(metrics.map(({ gauge, name }) => [name, gauge.dataPoints[0].asDouble]))
    expect(gauges).toMatchObject({ "effect_grpo.step": 3, "effect_grpo.outcome": 1 })
    expect(server.requests[0]!.authorization).toBe("Basic eA==")
  })
)

it.live.each(["localhost:5000", "http://me:hunter22@127.0.0.1:1", "http://127.0.0.1:1/?key=hunter22"])(
  "%s is refused at the start",
  (url) =>
    Effect.gen(function* () {
      for (const tracker of [Mlflow, Otlp]) {
        const error = yield* Effect.flip(watch(tracker.layer({ url, runName: "a" })))
        expect(error).toMatchObject({ _tag: "InputError" })
        expect(JSON.stringify(error)).not.toContain("hunter22")
      }
    })
)

it.live("TensorBoard refuses a folder that it cannot make, leaves no empty one, and never ends a run", () =>
  Effect.gen(function* () {
    const root = yield* temporaryFolder
    yield* watch(TensorBoard.layer(join(root, "a/b")), { metrics: [] })
    expect(readdirSync(root)).toEqual([])

    const removing = () => (rmSync(join(root, "a"), { recursive: true, force: true }), true)
    const [steps, logs] = yield* logsOf(watch(TensorBoard.layer(join(root, "a")), {}, {}, removing))
    expect([steps.length, logs]).toEqual([3, [expect.stringContaining("Training goes on")]])

    writeFileSync(join(root, "file"), "")
    expect(yield* Effect.flip(watch(TensorBoard.layer(join(root, "file/a"))))).toMatchObject({ _tag: "InputError" })
  })
)
