/** A chat as it is shown: the replies on stdout, and reasoning, calls and results on stderr. */
import { harmless, shorten } from "@effect-grpo/core/internal"
import type { ChatSession } from "@effect-grpo/serve"
import { Effect } from "effect"
import { styleText } from "node:util"
import { harmlessJson, write } from "./output.ts"

const shownOfResult = 2000

const cutShort: Partial<Record<string, string>> = {
  token_limit: "The reply was cut short, by --max-tokens or the end of the context.",
  turn_limit: "The model was stopped after too many rounds of calls."
}

export const makeTranscript = (): ((event: ChatSession.Event) => Effect.Effect<void>) => {
  const { stderr, stdout } = process
  /** The stream whose last line has not been ended. */
  let open: NodeJS.WriteStream | undefined
  const show = Effect.fnUntraced(function* (stream?: NodeJS.WriteStream, text: string = "") {
    if (open && open !== stream) yield* write(open, "\n")
    open = stream
    if (stream) yield* write(stream, stream === stdout ? harmless(text) : styleText("dim", harmless(text), { stream }))
  })
  const line = (text: string): Effect.Effect<void> =>
    Effect.all([show(), show(stderr, text), show()], { discard: true })

  return (event) => {
    switch (event._tag) {
      case "Text":
        return show(stdout, event.text)
      case "Reasoning":
        return show(stderr, event.text)
      case "Call":
        return line(
          `call: ${event.call.name} ${"arguments" in event.call ? harmlessJson(event.call.arguments) : "(malformed)"}`
        )
      case "Result": {
        const { isError, reward, text } = event.result
        return line(
          `${isError ? "error" : "result"}: ${shorten(text, shownOfResult)}${reward === null ? "" : ` (reward ${reward})`}`
        )
      }
      case "End":
        return Effect.andThen(show(), cutShort[event.ending] ? Effect.logWarning(cutShort[event.ending]) : Effect.void)
    }
  }
}
