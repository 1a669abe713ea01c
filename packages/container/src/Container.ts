/** An ORS server in containers that last as long as the Layer. */
import type { ContainerError, InputError } from "@effect-grpo/core"
import { Endpoint, makeScrub, resolveCredentials, secretValues } from "@effect-grpo/core/internal"
import { Array as Arr, Effect, Layer, type Scope } from "effect"
import { registerCleanup } from "./Cleanup.ts"
import { Engine } from "./engine/Engine.ts"
import { findEngine } from "./engine/find.ts"
import { provideImage } from "./image.ts"
import { launch, type Plan } from "./launch.ts"
import { type Options, resolveOptions } from "./options.ts"
import { Pool } from "./Pool.ts"
import { supervise } from "./supervise.ts"

export { type EngineInfo, findEngine } from "./engine/find.ts"
export type { Options }

/** A log's tail can begin inside a secret of several lines. */
const withItsLines = (secret: string): ReadonlyArray<string> => [
  secret,
  ...secret.split("\n").filter((line) => line.length >= 16)
]

const make = Effect.fn("Container.start")(function* (
  options: Options
): Effect.fn.Return<Endpoint["Service"], ContainerError | InputError, Scope.Scope> {
  const settings = yield* resolveOptions(options)
  const credentials = yield* resolveCredentials(options)
  const { command, version } = yield* findEngine(options.engine)
  const secrets = [...secretValues(credentials), ...Object.values(settings.secretVariables)]
  const engine = new Engine(command, makeScrub(secrets.flatMap(withItsLines)))

  const imageId = yield* provideImage(engine, options)
  const cleanup = yield* registerCleanup(engine)
  const plan: Plan = { engine, settings, cleanup, imageId, apiKey: credentials.apiKey, keep: options.keep ?? false }
  const stem = options.name ?? `effect-grpo-${cleanup.runId.slice(0, 8)}`
  const names = settings.replicas === 1 ? [stem] : Arr.makeBy(settings.replicas, (at) => `${stem}-${at + 1}`)
  const started = yield* Effect.forEach(names, (name) => launch(plan, name), { concurrency: "unbounded" })

  const pool = new Pool(settings)
  for (const [at, name] of names.entries())
    yield* Effect.forkScoped(supervise(plan, pool, name, started[at]!), { startImmediately: true })
  const hidden = Object.values(options.secretVariables ?? {})
  return {
    description: {
      image: options.image,
      imageId,
      engine: `${command} ${version}`,
      containerIds: started.map(({ id }) => id)
    },
    lease: (task) => Effect.map(pool.lease(task), ({ isGone, url }) => ({ ...credentials, hidden, isGone, url }))
  }
})

/** Pulls the image, starts its containers and waits until they are healthy. They are removed however the Layer ends. */
export const layerEndpoint = (options: Options): Layer.Layer<Endpoint, ContainerError | InputError> =>
  Layer.effect(Endpoint, make(options))
