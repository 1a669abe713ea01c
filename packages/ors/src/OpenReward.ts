/** An environment on an ORS server. */
import { Environment, type EnvironmentError, type Episode, type InputError, type ToolResult } from "@effect-grpo/core"
import { count, notScorable } from "@effect-grpo/core/internal"
import { Effect, Exit, Layer, Scope } from "effect"
import { Binding } from "./Binding.ts"
import type { ClientOptions } from "./client/settings.ts"
import { Discovery, type DiscoveryOptions } from "./Discovery.ts"
import { Endpoint } from "./Endpoint.ts"
import { OrsClient } from "./OrsClient.ts"

/** How an episode is set up, and when it does not count. */
export interface EpisodeOptions {
  /** How many sessions to try before an episode fails. Default: 3. */
  readonly setupAttempts?: number | undefined
  /** Sees each result. A reason, such as "the grader timed out", makes the episode `failed` instead of scored. */
  readonly notScorable?: ((result: ToolResult) => string | false | null | undefined) | undefined
}

/** The options of Discovery, the client and the episodes together. */
export interface Options extends DiscoveryOptions, ClientOptions, EpisodeOptions {}

/** A new session would meet these again. */
const isLasting = ({ reason }: EnvironmentError): boolean => reason === "Unauthorized" || reason === "TooLarge"

/** In a scope that closes at once if this fails, and otherwise with the caller's. */
const releasedOnFailure = <A, E>(effect: Effect.Effect<A, E, Scope.Scope>): Effect.Effect<A, E, Scope.Scope> =>
  Effect.flatMap(Effect.flatMap(Effect.scope, Scope.fork), (scope) =>
    Effect.tapError(Scope.provide(effect, scope), (error) => Scope.close(scope, Exit.fail(error)))
  )

const vetted = (episode: Episode, judge: EpisodeOptions["notScorable"]): Episode => {
  if (judge === undefined) return episode
  const { call, submit } = episode
  const vet = (result: ToolResult): Effect.Effect<void, EnvironmentError> => {
    const why = judge(result)
    return why ? Effect.fail(notScorable(why)) : Effect.void
  }
  return {
    ...episode,
    call: (one) => Effect.tap(call(one), vet),
    submit: submit && ((reply) => Effect.tap(submit(reply), vet))
  }
}

/** The `Environment` alone, for a program that replaces one of the services beneath it. */
export const layerEnvironment = (
  options: EpisodeOptions = {}
): Layer.Layer<Environment, InputError, Endpoint | OrsClient | Discovery | Binding> =>
  Layer.effect(
    Environment,
    Effect.gen(function* () {
      const attempts = yield* count("setupAttempts", options.setupAttempts ?? 3)
      const endpoint = yield* Endpoint
      const client = yield* OrsClient
      const discovery = yield* Discovery
      const binding = yield* Binding
      const { envName, split } = discovery

      const setUp = Effect.fnUntraced(function* (
        index: number
      ): Effect.fn.Return<Episode, EnvironmentError, Scope.Scope> {
        // First, so that a probe never waits for a place on the server that this episode holds.
        const fixed = yield* discovery.fixedTools
        const session = yield* client.openSession({ envName, split, index })
        const prompt = yield* session.prompt
        return { prompt, ...binding.bind(session, fixed ?? (yield* discovery.sessionTools(session))) }
      }, releasedOnFailure)

      return Environment.of({
        description: { ...endpoint.description, ...discovery.description },
        tasks: discovery.tasks,
        open: ({ index }) =>
          setUp(index).pipe(
            Effect.tapError(({ message }) => Effect.logDebug(`A set-up of task ${index} failed. ${message}`)),
            Effect.retry({ times: attempts - 1, until: isLasting }),
            Effect.map((episode) => vetted(episode, options.notScorable)),
            Effect.withSpan("OpenReward.open", { attributes: { index } })
          )
      })
    })
  )

/** An ORS server as the `Environment`. It contacts the server when it is built. */
export const layer = (
  options: Options = {}
): Layer.Layer<Environment | Discovery, EnvironmentError | InputError, Endpoint> =>
  layerEnvironment(options).pipe(
    Layer.provideMerge(
      Discovery.layer({ ...options, probeDeadline: options.probeDeadline ?? options.deadlines?.setup })
    ),
    Layer.provide([OrsClient.layer(options), Binding.layer()])
  )
