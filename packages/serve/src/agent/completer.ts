/** Answers one episode's requests, with the run's random numbers, and keeps every exchange. */
import { type Agent, Chat, type ComputeError, Policy, type Sequence } from "@effect-grpo/core"
import { hash32, sampleTurn, samplingOf } from "@effect-grpo/core/internal"
import { Effect, Exit, Record, Scope } from "effect"
import { toApiError, tooLong } from "../api/ApiError.ts"
import { type Completer, type Completion, toChoice } from "../api/Completer.ts"
import type { ChatRequest } from "../api/request.ts"
import { type Exchange, type History, tokensOf } from "./History.ts"

export type PlayOptions = Parameters<NonNullable<Agent["Service"]["play"]>>[1]

interface Open {
  readonly sequence: Sequence
  readonly close: Effect.Effect<void>
}

export interface Listeners {
  /** Is told of the client's sampling settings that the run's take the place of. */
  readonly onOverride: (fields: ReadonlyArray<string>) => Effect.Effect<void>
  readonly onComputeError: (error: ComputeError) => Effect.Effect<unknown>
}

/** The request's sampling fields that differ from the run's, by their names in the API. */
const overridden = (
  { otherSampling, temperature, truncation }: ChatRequest,
  run: PlayOptions
): ReadonlyArray<string> => {
  const pairs = {
    temperature: [temperature, run.temperature],
    top_p: [truncation.topP, run.topP ?? 1],
    top_k: [truncation.topK, run.topK ?? 0],
    min_p: [truncation.minP, run.minP ?? 0]
  }
  return [
    ...Object.keys(Record.filter(pairs, ([asked, own]) => asked !== undefined && asked !== own)),
    ...otherSampling
  ]
}

/** Its sequences close with the scope. */
export const makeCompleter = Effect.fnUntraced(function* (
  history: History,
  options: PlayOptions,
  { onComputeError, onOverride }: Listeners
): Effect.fn.Return<Completer, never, Chat | Policy | Scope.Scope> {
  const [chat, policy, episode] = [yield* Chat, yield* Policy, yield* Effect.scope]
  const repeats = new Map<string, number>()
  let [asked, sampling] = [0, 0]
  /** The sequence of the last exchange stays open, for the request that will most likely come next. */
  let idle: (Open & { readonly after: Exchange }) | undefined

  const openAfter = Effect.fnUntraced(function* (parent: Exchange | undefined) {
    const kept = idle
    idle = undefined
    if (kept && kept.after === parent) return { ...kept, before: [] }
    // Holding on to it could make this episode wait for its own memory.
    if (kept) yield* kept.close
    const scope = yield* Scope.fork(episode)
    const sequence = yield* Scope.provide(policy.open(options.key), scope)
    return { sequence, close: Scope.close(scope, Exit.void), before: tokensOf(parent) }
  })

  return Effect.fnUntraced(function* (request) {
    const { stop, tools } = request
    yield* onOverride(overridden(request, options))
    const { digest, messages, parent } = history.place(request.messages, tools)
    const added = yield* Effect.mapError((parent ? chat.continuation : chat.prompt)(messages, tools), toApiError)
    const isCut = parent && !chat.stopTokens.includes(parent.turn.tokens.at(-1)!)
    const given = isCut ? [chat.stopTokens[0]!, ...added] : added
    const promptTokens = tokensOf(parent).length + given.length
    if (promptTokens >= policy.contextLength) return yield* tooLong(`${promptTokens} tokens`, policy.contextLength)

    // A request's random numbers follow from what it asks, and from how often that has been asked.
    const question = `${digest} ${request.seed} ${request.maxTokens} ${JSON.stringify(stop)}`
    const [repeat, first] = [repeats.get(question) ?? 0, asked]
    repeats.set(question, repeat + request.choices)
    asked += request.choices

    const sample: Completion["sample"] = (choice, onDelta) => {
      const name = `${question} ${repeat + choice}`
      const maxTokens = Math.min(request.maxTokens, options.maxCompletionLength)
      return Effect.acquireUseRelease(
        Effect.suspend(() => (sampling++, openAfter(parent))),
        Effect.fnUntraced(function* ({ before, sequence }) {
          yield* sequence.append([...before, ...given])
          const sampled = yield* sampleTurn(chat, sequence, {
            ...samplingOf(options),
            maxTokens,
            salt: hash32(name),
            tools,
            stop,
            onDelta
          })
          return {
            parent,
            name,
            number: first + choice,
            tools,
            messages,
            given,
            turn: toChoice(sampled, request, name)
          }
        }),
        (open, exit) =>
          Effect.suspend(() => {
            sampling--
            if (Exit.isFailure(exit)) return open.close
            history.add(digest, exit.value)
            if (sampling > 0) return open.close
            idle = { ...open, after: exit.value }
            return Effect.void
          })
      ).pipe(
        Effect.tapErrorTag("ComputeError", onComputeError),
        Effect.mapBoth({ onSuccess: ({ turn }) => turn, onFailure: toApiError })
      )
    }
    return { promptTokens, sample }
  })
})
