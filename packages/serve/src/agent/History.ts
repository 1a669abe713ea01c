/**
 * The exchanges of one episode, as a forest: an exchange's parent is the one that its request extends. So a path from
 * a root is one sequence of tokens, whatever the client has made of their text.
 */
import { Json, type Message, type ToolSpec } from "@effect-grpo/core"
import { sha256, withoutReasoning } from "@effect-grpo/core/internal"
import { Predicate } from "effect"
import type { Choice } from "../api/Completer.ts"
import type { Sent } from "../api/messages.ts"

export interface Exchange {
  readonly parent: Exchange | undefined
  /** Follows from the request alone, so it does not depend on when that came. */
  readonly name: string
  /** How many of the episode's choices were asked for before it. */
  readonly number: number
  readonly tools: ReadonlyArray<ToolSpec>
  /** The messages after the parent's turn, and their tokens. */
  readonly messages: ReadonlyArray<Message>
  readonly given: ReadonlyArray<number>
  readonly turn: Choice
}

/** From the root. */
export const pathTo = (exchange: Exchange | undefined): ReadonlyArray<Exchange> => {
  const path: Array<Exchange> = []
  for (let one = exchange; one; one = one.parent) path.push(one)
  return path.reverse()
}

export const tokensOf = (exchange: Exchange | undefined): ReadonlyArray<number> =>
  pathTo(exchange).flatMap(({ given, turn }) => given.concat(turn.tokens))

/** The same for every spelling of a value: any key order, white space, escapes or form of a number. */
const canonical = (value: Json.Json): string =>
  JSON.stringify(Json.toPlain(value), (_, item: unknown) =>
    Predicate.isObject(item) ? Object.fromEntries(Object.entries(item).sort(([a], [b]) => (a < b ? -1 : 1))) : item
  )

/** Clients drop a turn's reasoning, and trim its text. */
const digestAfter = (before: string, message: Message): string => {
  const parts =
    message.role === "assistant"
      ? [
          withoutReasoning(message.content).trim(),
          message.toolCalls?.map((call) => [call.name, canonical(call.arguments)]) ?? []
        ]
      : [message.content]
  return sha256(JSON.stringify([before, message.role, parts]))
}

export interface Place {
  /** Of the tools and all the messages. */
  readonly digest: string
  readonly parent: Exchange | undefined
  /** The messages after the parent's turn. */
  readonly messages: ReadonlyArray<Message>
}

export class History {
  readonly exchanges: Array<Exchange> = []
  /** By the id of the call. */
  readonly results = new Map<string, string>()
  /** By the digest of their conversation, their own turn included. */
  readonly #byDigest = new Map<string, Array<Exchange>>()

  /** Finds the latest exchange that a request extends, and notes its results. */
  place(sent: ReadonlyArray<Sent>, tools: ReadonlyArray<ToolSpec>): Place {
    let digest = sha256(canonical(Json.fromPlain(tools)))
    let [parent, from] = [undefined as Exchange | undefined, 0]
    for (const [at, { ids, message }] of sent.entries()) {
      digest = digestAfter(digest, message)
      if (message.role === "tool" && !this.results.has(ids[0]!)) this.results.set(ids[0]!, message.content)
      const alike = this.#byDigest.get(digest)
      if (!alike || message.role !== "assistant") continue
      // Turns that read the same may differ in their tokens.
      parent =
        alike.find(({ turn }) => turn.shown.some(({ id }) => id === ids[0])) ??
        alike.find(({ turn }) => turn.reasoning === message.reasoning) ??
        alike.reduce((first, other) => (other.name < first.name ? other : first))
      from = at + 1
    }
    return { digest, parent, messages: sent.slice(from).map(({ message }) => message) }
  }

  /** `digest` is that of the exchange's `Place`. */
  add(digest: string, exchange: Exchange): void {
    const key = digestAfter(digest, { role: "assistant", content: exchange.turn.text, toolCalls: exchange.turn.shown })
    this.#byDigest.set(key, [...(this.#byDigest.get(key) ?? []), exchange])
    this.exchanges.push(exchange)
  }
}
