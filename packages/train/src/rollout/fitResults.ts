/** Cuts a round's results until the model has room for its turn. */
import type { Message } from "@effect-grpo/core"
import { shortenResults } from "@effect-grpo/core/internal"
import { Effect } from "effect"

type Messages = ReadonlyArray<Message>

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
