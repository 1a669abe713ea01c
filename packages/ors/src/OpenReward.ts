/** An environment on an ORS server. */
import { Environment, type EnvironmentError, type InputError } from "@effect-grpo/core"
import { Effect, Layer } from "effect"
import { Binding } from "./Binding.ts"
import { Discovery, type DiscoveryOptions } from "./Discovery.ts"
import { Endpoint } from "./Endpoint.ts"
import { type Deadlines, OrsClient } from "./OrsClient.ts"

export interface Options extends DiscoveryOptions {
  readonly deadlines?: Deadlines | undefined
}

/** The `Environment` alone, for a program that replaces one of the services beneath it. */
export const layerEnvironment: Layer.Layer<Environment, never, Endpoint | OrsClient | Discovery | Binding> =
  Layer.effect(
    Environment,
    Effect.gen(function* () {
      const endpoint = yield* Endpoint
      const client = yield* OrsClient
      const discovery = yield* Discovery
      const binding = yield* Binding
      const { envName, split } = discovery

      return Environment.of({
        description: { ...endpoint.description, ...discovery.description },
        tasks: discovery.tasks,
        open: Effect.fn("OpenReward.open")(function* ({ index }) {
          // First, so that a probe never waits for a place on the server that this episode holds.
          const fixed = yield* discovery.fixedTools
          const session = yield* client.openSession({ envName, split, index })
          const prompt = yield* session.prompt
          const tools = fixed ?? (yield* discovery.sessionTools(session))
          return { prompt, tools, call: binding.bind(session, tools) }
        })
      })
    })
  )

export const layer = (
  options: Options = {}
): Layer.Layer<Environment | Discovery, EnvironmentError | InputError, Endpoint> =>
  layerEnvironment.pipe(
    // Layers are shared by identity, and a program may hold two of these, such as one for each split.
    Layer.fresh,
    Layer.provideMerge(Discovery.layer(options)),
    Layer.provide([OrsClient.layer(options.deadlines), Binding.layer()])
  )
