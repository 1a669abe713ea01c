/** Cuts long tool results. Both ends are kept, since a program's error comes last. */
import type { Message } from "@effect-grpo/core"
import { Effect } from "effect"

type Messages = ReadonlyArray<Message>

const marker = (missing: number): string => `\n[... ${missing} characters cut ...]\n`

/** Moves a cut off the middle of a surrogate pair. */
const boundary = (text: string, at: number): number => ((text.codePointAt(at - 1) ?? 0) > 0xffff ? at - 1 : at)

/** Keeps about `kept` characters, and marks the gap. A text that the marker would not shorten stays whole. */
export const shorten = (text: string, kept: number): string => {
  if (text.length <= kept + marker(text.length - kept).length) return text
  const from = boundary(text, Math.ceil(0.75 * kept))
  const to = boundary(text, text.length - Math.floor(0.25 * kept))
  return text.slice(0, from) + marker(to - from) + text.slice(to)
}

export const shortenResults = (messages: Messages, kept: number): Messages =>
  messages.map((message) =>
    message.role === "tool" ? { ...message, content: shorten(message.content, kept) } : message
  )

/** Results must leave the model half of the tokens that remain, or this many if that is fewer. */
const tokensForATurn = 512

export interface Fitted {
  readonly shown: Messages
  readonly tokens: ReadonlyArray<number>
}

/**
 * As much of each result as `budget` characters and `room` tokens allow. The longest results give way first. If the
 * markers alone take too much, it gives those.
 */
export const fitResults = Effect.fnUntraced(function* <E>(
  messages: Messages,
  budget: number,
  room: number,
  encode: (messages: Messages) => Effect.Effect<ReadonlyArray<number>, E>
): Effect.fn.Return<Fitted, E> {
  const allowed = room - Math.min(tokensForATurn, Math.ceil(room / 2))
  const keeping = (kept: number): Effect.Effect<Fitted, E> => {
    const shown = shortenResults(messages, kept)
    return Effect.map(encode(shown), (tokens) => ({ shown, tokens }))
  }
  const whole = yield* keeping(budget)
  if (whole.tokens.length <= allowed) return whole

  let best = yield* keeping(0)
  let [low, high] = [0, Math.min(budget, Math.max(...messages.map(({ content }) => content.length)))]
  while (high - low > 1) {
    const middle = (low + high) >>> 1
    const tried = yield* keeping(middle)
    if (tried.tokens.length <= allowed) [low, best] = [middle, tried]
    else high = middle
  }
  return best
})
