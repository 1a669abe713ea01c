/** A conversation with the local model, which may use an episode's tools. Its tokens only grow, as in training. */
import {
  type AgentError,
  Chat,
  type EnvironmentError,
  type Episode,
  type MalformedCall,
  type Message,
  Policy,
  type ToolCall,
  type ToolResult,
  type Truncation
} from "@effect-grpo/core"
import { errorResult, isWellFormed, sampleTurn, samplingOf, shorten } from "@effect-grpo/core/internal"
import { Effect, Queue, type Scope, Semaphore, Stream } from "effect"
import { randomInt } from "node:crypto"

/** How the model is asked. */
export interface Options extends Truncation {
  readonly system?: string | undefined
  /** Its tools are offered, and run. */
  readonly episode?: Pick<Episode, "call" | "tools"> | undefined
  /** 0 takes the likeliest token. Default: 1, as in training. */
  readonly temperature?: number | undefined
  /** Default: a random one. */
  readonly seed?: number | undefined
  /** In one turn. Default: 4096. */
  readonly maxTokens?: number | undefined
  /** Rounds of calls in answer to one message. Default: 30. */
  readonly maxToolCallingIterations?: number | undefined
  /** The most characters of one result that the model sees. Default: 16,000. */
  readonly maxToolResultLength?: number | undefined
}

/** A part of the answer to one message. The last is `End`. */
export type Event =
  | { readonly _tag: "Reasoning" | "Text"; readonly text: string }
  | { readonly _tag: "Call"; readonly call: ToolCall | MalformedCall }
  | { readonly _tag: "Result"; readonly result: ToolResult }
  | { readonly _tag: "End"; readonly ending: "replied" | "finished" | "token_limit" | "turn_limit" }

/** One conversation. */
export interface ChatSession {
  /** Messages are answered one at a time. */
  readonly send: (text: string) => Stream.Stream<Event, AgentError | EnvironmentError>
}

/** The conversation holds its sequence until the scope closes. */
export const make = Effect.fnUntraced(function* (
  options: Options = {}
): Effect.fn.Return<ChatSession, never, Chat | Policy | Scope.Scope> {
  const { episode, maxTokens = 4096, seed = randomInt(2 ** 32), system, temperature = 1 } = options
  const { maxToolCallingIterations = 30, maxToolResultLength = 16_000 } = options
  const [chat, tools] = [yield* Chat, episode?.tools ?? []]
  const sequence = yield* (yield* Policy).open({ seed, step: 0, group: 0, episode: 0 })
  const oneAtATime = yield* Semaphore.make(1)
  let unseen: Array<Message> = system === undefined ? [] : [{ role: "system", content: system }]
  /** What the sequence lacks to end its last turn. Undefined before the first. */
  let turnEnd: ReadonlyArray<number> | undefined

  const answer = Effect.fnUntraced(function* (text: string, emit: (event: Event) => void) {
    for (let round = 0; ; round++) {
      const messages: ReadonlyArray<Message> = round === 0 ? [...unseen, { role: "user", content: text }] : unseen
      yield* sequence.append(
        turnEnd ? turnEnd.concat(yield* chat.continuation(messages, tools)) : yield* chat.prompt(messages, tools)
      )
      ;[unseen, turnEnd] = [[], chat.stopTokens.slice(0, 1)]
      const turn = yield* sampleTurn(chat, sequence, {
        maxTokens,
        ...samplingOf({ ...options, temperature }),
        tools,
        onDelta: (delta) => {
          if (delta.reasoning) emit({ _tag: "Reasoning", text: delta.reasoning })
          if (delta.text) emit({ _tag: "Text", text: delta.text })
        }
      })
      if (!turn.stopped) return "token_limit"
      turnEnd = []
      if (!episode || turn.calls.length === 0) return "replied"
      if (round === maxToolCallingIterations) return "turn_limit"
      for (const call of turn.calls) {
        emit({ _tag: "Call", call })
        const result = isWellFormed(call) ? yield* episode.call(call) : errorResult(call.problem)
        emit({ _tag: "Result", result })
        unseen.push({ role: "tool", name: call.name, content: shorten(result.text, maxToolResultLength) })
        if (result.finished) return "finished"
      }
    }
  }, oneAtATime.withPermits(1))

  return {
    send: (text) =>
      Stream.callback<Event, AgentError | EnvironmentError>((queue) =>
        answer(text, (event) => Queue.offerUnsafe(queue, event)).pipe(
          Effect.flatMap((ending) => Queue.offer(queue, { _tag: "End", ending })),
          Queue.into(queue)
        )
      )
  }
})
