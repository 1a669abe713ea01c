/** An environment on an ORS server. */
import {
  Environment,
  type EnvironmentError,
  type Episode,
  type GroupReward,
  InputError,
  type Message,
  NotScorable,
  type RewardInput,
  type ToolResult
} from "@effect-grpo/core"
import { anyReasoningMarker, count, notScorable, promptOf, withoutReasoning } from "@effect-grpo/core/internal"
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
        const prompt = session.messages ? promptOf(yield* session.messages) : { prompt: yield* session.prompt }
        return { ...prompt, ...binding.bind(session, fixed ?? (yield* discovery.sessionTools(session))) }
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
          ),
        scoreGroup: Effect.fnUntraced(function* ({ index }, played) {
          const session = yield* client.openSession({ envName, split, index })
          return yield* session.scoreGroup?.(played) ?? notScorable("this client cannot score groups")
        }, Effect.scoped)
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

/** Reasoning goes in a block of its own, which a server's judge leaves out unless it asks for it. */
const attemptOf = ({ messages, promptMessages = 1 }: RewardInput): ReadonlyArray<Message> =>
  messages.slice(promptMessages).map((message) => {
    if (message.role !== "assistant") return message
    const content = withoutReasoning(message.content)
    const reasoning = message.content
      .slice(0, message.content.length - content.length)
      .replaceAll(anyReasoningMarker, "")
      .trim()
    return { ...message, content, reasoning }
  })

/** The server's `score_group` as a part of `Reward.layerWeighted`. It fails unless the server announces that route. */
export const judge: Effect.Effect<GroupReward, EnvironmentError | InputError, Discovery> = Effect.gen(function* () {
  if (!(yield* (yield* Discovery).scoresGroups ?? Effect.succeed(false))) {
    return yield* new InputError({
      message: "The environment's server does not announce supports_score_group, so it cannot be the judge.",
      remedy: "Implement score_group there, or name a model with --judge MODEL --judge-url URL."
    })
  }
  return (episodes, { environment }) =>
    Effect.catch(
      environment.scoreGroup?.(episodes[0]!.task, episodes.map(attemptOf)) ??
        Effect.fail(notScorable("it scores no groups")),
      ({ message }) => Effect.succeed(new NotScorable({ reason: `the environment's judge failed. ${message}` }))
    )
})
