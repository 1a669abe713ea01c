/** Sends a run's settings and metrics to an MLflow tracking server, in the background. */
import { type InputError, type RunRecord, type StepResult, Trainer } from "@effect-grpo/core"
import { Array, Cause, Clock, Effect, Exit, Latch, Layer, Schedule, type Scope, Struct } from "effect"
import { FetchHttpClient } from "effect/http"
import { consumedBy, type OnStep } from "./consume.ts"
import { flatten } from "./flatten.ts"
import { baseUrl } from "./trackers/address.ts"
import { measurements } from "./trackers/metrics.ts"
import { type Batch, makeApi, type MlflowApi, type MlflowFault } from "./trackers/mlflowApi.ts"

/** Which server, experiment and run to write to. */
export interface Options {
  readonly url: string
  /** A resumed run continues the experiment's latest run of this name. */
  readonly runName: string
  /** It is created if need be. By default, "effect-grpo". */
  readonly experiment?: string | undefined
}

/** MLflow's limits on one request and on a value. */
const [mostParams, mostMetrics, longestValue] = [100, 1000, 6000]
const longestPauseMilliseconds = 30_000
/** How long the end of a run waits for the server. */
const lastChance = "15 seconds"

const keyOf = (name: string): string => name.replaceAll(/[^\w./ -]/g, "_").slice(0, 250)

const paramsOf = (run: RunRecord): NonNullable<Batch["params"]> =>
  Object.entries(flatten({ ...Struct.omit(run, ["settings"]), ...run.settings })).map(([name, value]) => ({
    key: keyOf(name),
    value: value.slice(0, longestValue)
  }))

const metricsOf = (result: StepResult, timestamp: number): NonNullable<Batch["metrics"]> =>
  measurements(result).flatMap(([step, metrics]) =>
    Object.entries(metrics).map(([name, value]) => ({ key: keyOf(name), value, step, timestamp }))
  )

const statusOf = (exit: Exit.Exit<unknown, unknown>): "FINISHED" | "FAILED" | "KILLED" => {
  if (Exit.isSuccess(exit)) return "FINISHED"
  return Cause.hasInterruptsOnly(exit.cause) ? "KILLED" : "FAILED"
}

const track = Effect.fnUntraced(function* (
  api: MlflowApi,
  { experiment = "effect-grpo", runName, url }: Options,
  trainer: Trainer["Service"]
): Effect.fn.Return<OnStep, never, Scope.Scope> {
  const startTime = yield* Clock.currentTimeMillis
  // The stream is about to fail in the same way.
  const params = yield* Effect.match(trainer.run, { onSuccess: paramsOf, onFailure: () => [] })
  const hasNews = yield* Latch.make()
  const outbox: Array<Batch> = []
  let firstStep: number | undefined
  let id: string | undefined

  const deliver = Effect.gen(function* () {
    if (id === undefined) {
      const run = yield* api.openRun(experiment, runName, firstStep! > 1, startTime)
      if (run.isNew) outbox.unshift(...Array.chunksOf(params, mostParams).map((params) => ({ params })))
      else yield* api.setStatus(run.id, "RUNNING")
      id = run.id
    }
    for (; outbox.length > 0; outbox.shift()) {
      // Sending it again would not help, and would hold up all that follows.
      yield* Effect.catchIf(
        api.log(id, outbox[0]!),
        ({ status }) => status === 400,
        () => Effect.logWarning(`MLflow at ${url} refused some values, which are left out there.`)
      )
    }
    return id
  })

  let failures = 0
  const wait = Effect.fnUntraced(function* ({ reason }: MlflowFault) {
    if (failures++ === 0)
      yield* Effect.logWarning(`MLflow at ${url} ${reason}. Training goes on, and its metrics are sent later.`)
    yield* Effect.sleep(Math.min(longestPauseMilliseconds, 250 * 2 ** failures))
    yield* hasNews.open
  })

  yield* Effect.addFinalizer(
    Effect.fnUntraced(function* (exit) {
      if (firstStep === undefined) return
      const endTime = yield* Clock.currentTimeMillis
      yield* Effect.flatMap(deliver, (run) => api.setStatus(run, statusOf(exit), endTime)).pipe(
        Effect.retry({ times: 3, schedule: Schedule.spaced("300 millis") }),
        Effect.timeout(lastChance),
        Effect.interruptible,
        Effect.catch(() =>
          Effect.logWarning(`MLflow at ${url} lacks the end of this run. The run folder has every step.`)
        )
      )
    })
  )
  yield* hasNews.await.pipe(
    Effect.andThen(hasNews.close),
    Effect.andThen(deliver),
    Effect.matchEffect({ onSuccess: () => Effect.sync(() => (failures = 0)), onFailure: wait }),
    Effect.forever,
    Effect.forkScoped
  )

  return Effect.fnUntraced(function* (result) {
    firstStep ??= result.step
    for (const metrics of Array.chunksOf(metricsOf(result, yield* Clock.currentTimeMillis), mostMetrics))
      outbox.push({ metrics })
    yield* hasNews.open
  })
})

/** While the server is down, training goes on and the metrics wait for it. */
export const layer = (options: Options): Layer.Layer<Trainer, InputError, Trainer> =>
  Layer.effect(
    Trainer,
    Effect.gen(function* () {
      const url = yield* baseUrl(
        "MLflow",
        options.url,
        "MLFLOW_TRACKING_TOKEN, or MLFLOW_TRACKING_USERNAME and _PASSWORD"
      )
      const api = yield* makeApi(url)
      return yield* consumedBy((trainer) => track(api, { ...options, url }, trainer))
    })
  ).pipe(Layer.provide(FetchHttpClient.layer))
