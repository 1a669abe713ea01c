/** Exports a run's metrics and spans to an OpenTelemetry collector over HTTP, in the background. */
import { type InputError, type StepResult, Trainer } from "@effect-grpo/core"
import { variable } from "@effect-grpo/core/internal"
import { Context, Effect, Latch, Layer, Metric, Stream, Tracer } from "effect"
import { FetchHttpClient, HttpClient } from "effect/http"
import { OtlpExporter, OtlpMetrics, OtlpSerialization, OtlpTracer } from "effect/observability"
import { unescape } from "node:querystring"
import { baseUrl } from "./trackers/address.ts"
import { measurements } from "./trackers/metrics.ts"

/** Which collector to export to, and how. */
export interface Options {
  /** The collector, without `/v1/metrics` or `/v1/traces`. */
  readonly url: string
  /** The resource's `effect_grpo.run` attribute. */
  readonly runName: string
  /** By default, protobuf. */
  readonly encoding?: "protobuf" | "json" | undefined
}

const headersVariable = "OTEL_EXPORTER_OTLP_HEADERS"

const readHeaders = Effect.map(variable(headersVariable), (text = "") =>
  Object.fromEntries(
    [...text.matchAll(/([^=,]+)=([^,]*)/g)].map(([, name, value]) => [name!.trim(), unescape(value!.trim())])
  )
)

/** Effect's exporter says nothing when it fails. */
const warningClient = (url: string): Layer.Layer<HttpClient.HttpClient> =>
  Layer.effect(
    HttpClient.HttpClient,
    Effect.gen(function* () {
      const warn = yield* Effect.cached(
        Effect.logWarning(`An export to the OTLP collector at ${url} failed. Training goes on.`)
      )
      return (yield* HttpClient.HttpClient).pipe(
        HttpClient.tap(({ status }) => (status < 300 ? Effect.void : warn)),
        HttpClient.tapError(() => warn)
      )
    })
  ).pipe(Layer.provide(FetchHttpClient.layer))

const exporters = (
  url: string,
  { encoding, runName }: Options,
  headers: Record<string, string>
): Layer.Layer<OtlpExporter.Flusher> => {
  const common = { headers, resource: { serviceName: "effect-grpo", attributes: { "effect_grpo.run": runName } } }
  return Layer.merge(
    OtlpMetrics.layer({ ...common, url: `${url}/v1/metrics` }),
    OtlpTracer.layer({ ...common, url: `${url}/v1/traces` })
  ).pipe(
    Layer.provide([
      encoding === "json" ? OtlpSerialization.layerJson : OtlpSerialization.layerProtobuf,
      warningClient(url)
    ]),
    // A registry of its own, so that two runs in one program do not share gauges.
    Layer.provideMerge(Layer.succeed(Metric.MetricRegistry, new Map()))
  )
}

const setGauges = (result: StepResult): Effect.Effect<void> =>
  Effect.forEach(
    measurements(result).flatMap(([step, metrics]) => Object.entries({ ...metrics, step })),
    ([name, value]) => Metric.update(Metric.gauge(`effect_grpo.${name.replaceAll("/", ".")}`), value),
    { discard: true }
  )

/** Each metric is a gauge that holds the latest step's value. What a collector misses while it is down is not sent again. */
export const layer = (options: Options): Layer.Layer<Trainer, InputError, Trainer> =>
  Layer.effect(
    Trainer,
    Effect.gen(function* () {
      const url = yield* baseUrl("the OTLP collector", options.url, headersVariable)
      const trainer = yield* Trainer
      const steps = Effect.gen(function* () {
        const services = yield* Layer.build(Layer.fresh(exporters(url, options, yield* readHeaders)))
        const hasNews = yield* Latch.make()
        const { flush } = Context.get(services, OtlpExporter.Flusher)
        yield* hasNews.await.pipe(
          Effect.andThen(hasNews.close),
          Effect.andThen(flush),
          Effect.forever,
          Effect.forkScoped
        )
        return trainer.steps.pipe(
          Stream.tap((result) => Effect.andThen(Effect.provideContext(setGauges(result), services), hasNews.open)),
          Stream.provideService(Tracer.Tracer, Context.get(services, Tracer.Tracer))
        )
      })
      return { ...trainer, steps: Stream.unwrap(steps) }
    })
  )
