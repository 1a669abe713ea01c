/** Samples one turn, and tells of its text as it comes. */
import { Effect } from "effect"
import type { Chat, Turn } from "./Chat.ts"
import type { ComputeError, InputError } from "./errors.ts"
import type { Sample, SampleOptions, Sequence } from "./Policy.ts"
import type { ToolSpec } from "./schema/messages.ts"
import { beforeFirst, incrementally, splitReasoning, type TurnText, withoutPartial } from "./turnText.ts"

/** What has come since the last one. The text of a token may be held back until it is known to be no call. */
export interface TurnDelta extends TurnText {
  /** Without the one that ends the turn. */
  readonly tokens: ReadonlyArray<{ readonly text: string; readonly logprob: number }>
}

export interface TurnOptions extends Omit<SampleOptions, "stopTokens" | "until"> {
  readonly tools: ReadonlyArray<ToolSpec>
  /** The answer ends before the first of these. The reasoning may hold them. */
  readonly stop?: ReadonlyArray<string> | undefined
  readonly onDelta?: ((delta: TurnDelta) => void) | undefined
}

export interface SampledTurn extends Sample, Turn, TurnText {}

export const sampleTurn = Effect.fnUntraced(function* (
  chat: Chat["Service"],
  sequence: Sequence,
  { onDelta, stop = [], tools, ...options }: TurnOptions
): Effect.fn.Return<SampledTurn, ComputeError | InputError> {
  const { beforeCalls = () => "", decode, opensReasoning, stopTokens } = chat
  const textOf = decode ? incrementally(decode) : (token: number) => chat.parse([token], []).content
  let [content, seen, hasStopped] = ["", 0, false]
  const told = { reasoning: "", text: "" }

  const tell = (now: TurnText, tokens: TurnDelta["tokens"]): void => {
    const added = (part: keyof TurnText): string => {
      const more = now[part].startsWith(told[part]) ? now[part].slice(told[part].length) : ""
      told[part] += more
      return more
    }
    const delta = { reasoning: added("reasoning"), text: added("text"), tokens }
    if (delta.reasoning || delta.text || tokens.length > 0) onDelta?.(delta)
  }

  const until = (token: number, logprob: number): boolean => {
    seen++
    if (stopTokens.includes(token)) return false
    const piece = textOf(token)
    content += piece
    const { reasoning, text } = splitReasoning(decode ? content : "", opensReasoning ?? false, false)
    const answer = beforeFirst(text, stop)
    hasStopped = answer.length < text.length
    tell({ reasoning, text: withoutPartial(tools.length > 0 ? beforeCalls(answer) : answer, stop) }, [
      { text: piece, logprob }
    ])
    return hasStopped
  }

  const isWatched = onDelta !== undefined || stop.length > 0
  const sample = yield* sequence.sample({ ...options, stopTokens, ...(isWatched && { until }) })
  // A `Policy` need not call it.
  if (isWatched) while (seen < sample.tokens.length && !hasStopped) until(sample.tokens[seen]!, sample.logprobs[seen]!)

  const turn = chat.parse(isWatched ? sample.tokens.slice(0, seen) : sample.tokens, tools)
  const isOpen = opensReasoning ?? turn.content.includes("</think>")
  const { reasoning, text } = splitReasoning(turn.content, isOpen, true)
  const whole = { reasoning, text: beforeFirst(text, stop) }
  tell(whole, [])
  return { ...sample, ...turn, ...whole, stopped: sample.stopped || whole.text.length < text.length }
})
