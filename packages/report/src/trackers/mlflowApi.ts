/** The few calls of MLflow's REST API that a tracker needs. */
import { sha256 } from "@effect-grpo/core/internal"
import { Config, Data, Effect, Option, Redacted, Schema } from "effect"
import { HttpClient, HttpClientRequest, HttpClientResponse } from "effect/http"

/** `reason` holds nothing that the server wrote, which could echo a credential. */
export class MlflowFault extends Data.TaggedError("MlflowFault")<{
  readonly reason: string
  readonly status?: number
}> {}

export interface Batch {
  readonly params?: ReadonlyArray<{ readonly key: string; readonly value: string }>
  readonly metrics?: ReadonlyArray<{
    readonly key: string
    readonly value: number
    readonly step: number
    readonly timestamp: number
  }>
}

export interface MlflowApi {
  /** With `continues`, the latest run of that name is taken up again, if there is one. */
  readonly openRun: (
    experiment: string,
    name: string,
    continues: boolean,
    time: number
  ) => Effect.Effect<{ readonly id: string; readonly isNew: boolean }, MlflowFault>
  readonly log: (id: string, batch: Batch) => Effect.Effect<unknown, MlflowFault>
  readonly setStatus: (
    id: string,
    status: "RUNNING" | "FINISHED" | "FAILED" | "KILLED",
    time?: number
  ) => Effect.Effect<unknown, MlflowFault>
}

const Run = Schema.Struct({ info: Schema.Struct({ run_id: Schema.String }) })
const Experiment = Schema.Struct({ experiment_id: Schema.String })
const nameTag = "effect_grpo_name"

const variable = (name: string): Effect.Effect<Redacted.Redacted | undefined> =>
  Effect.map(Effect.option(Config.Redacted(name)), Option.getOrUndefined)

/** From the variables that MLflow's own client reads, in its order. */
const authorise = Effect.gen(function* () {
  const user = yield* variable("MLFLOW_TRACKING_USERNAME")
  const password = yield* variable("MLFLOW_TRACKING_PASSWORD")
  const token = yield* variable("MLFLOW_TRACKING_TOKEN")
  return (request: HttpClientRequest.HttpClientRequest): HttpClientRequest.HttpClientRequest => {
    if (user && password) return HttpClientRequest.basicAuth(request, Redacted.value(user), password)
    return token ? HttpClientRequest.bearerToken(request, token) : request
  }
})

export const makeApi = Effect.fnUntraced(function* (
  url: string
): Effect.fn.Return<MlflowApi, never, HttpClient.HttpClient> {
  const client = (yield* HttpClient.HttpClient).pipe(
    HttpClient.mapRequest(HttpClientRequest.prependUrl(`${url}/api/2.0/mlflow/`)),
    HttpClient.mapRequest(yield* authorise)
  )
  const send = <A>(
    request: HttpClientRequest.HttpClientRequest,
    reply: Schema.Codec<A, unknown>
  ): Effect.Effect<A, MlflowFault> =>
    Effect.gen(function* () {
      const response = yield* Effect.mapError(
        client.execute(request),
        () => new MlflowFault({ reason: "cannot be reached" })
      )
      const { status } = response
      if (status !== 200) return yield* new MlflowFault({ reason: `answered with status ${status}`, status })
      return yield* Effect.mapError(
        HttpClientResponse.schemaBodyJson(reply)(response),
        () => new MlflowFault({ reason: "did not answer as MLflow does" })
      )
    }).pipe(
      Effect.timeoutOrElse({
        duration: "30 seconds",
        orElse: () => Effect.fail(new MlflowFault({ reason: "does not answer" }))
      }),
      Effect.withTracerEnabled(false)
    )
  const post = <A>(path: string, body: object, reply: Schema.Codec<A, unknown>): Effect.Effect<A, MlflowFault> =>
    send(HttpClientRequest.bodyJsonUnsafe(HttpClientRequest.post(path), body), reply)

  const experimentOf = (name: string): Effect.Effect<typeof Experiment.Type, MlflowFault> =>
    send(
      HttpClientRequest.get("experiments/get-by-name", { urlParams: { experiment_name: name } }),
      Schema.Struct({ experiment: Experiment })
    ).pipe(
      Effect.map(({ experiment }) => experiment),
      Effect.catchIf(
        ({ status }) => status === 404,
        () => post("experiments/create", { name }, Experiment)
      )
    )

  return {
    openRun: Effect.fnUntraced(function* (experiment, name, continues, time) {
      const { experiment_id } = yield* experimentOf(experiment)
      // A digest needs no quoting in a filter.
      const value = sha256(name)
      const search = { experiment_ids: [experiment_id], filter: `tags.${nameTag} = '${value}'`, max_results: 1 }
      const { runs = [] } = continues
        ? yield* post("runs/search", search, Schema.Struct({ runs: Schema.optional(Schema.Array(Run)) }))
        : {}
      if (runs[0]) return { id: runs[0].info.run_id, isNew: false }
      const fresh = { experiment_id, run_name: name, start_time: time, tags: [{ key: nameTag, value }] }
      return { id: (yield* post("runs/create", fresh, Schema.Struct({ run: Run }))).run.info.run_id, isNew: true }
    }),
    log: (run_id, batch) => post("runs/log-batch", { run_id, ...batch }, Schema.Unknown),
    setStatus: (run_id, status, end_time) => post("runs/update", { run_id, status, end_time }, Schema.Unknown)
  }
})
