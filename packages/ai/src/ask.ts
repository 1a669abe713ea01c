/** A conversation without tools, with a model that is not the one in training. */
import { type Agent, type AgentError, LanguageModelError, type Message, type SampleKey } from "@effect-grpo/core"
import { withoutReasoning } from "@effect-grpo/core/internal"
import { Effect, Option, type Scope } from "effect"

/** Takes the new messages, and gives the answer's text. */
export type Ask = (messages: ReadonlyArray<Message>) => Effect.Effect<string, AgentError>

const noAnswer = (why: string): LanguageModelError =>
  new LanguageModelError({
    reason: "Unavailable",
    message: `The language model gave no answer: ${why}.`,
    remedy: "Check its server's log."
  })

export const openConversation = Effect.fnUntraced(function* (
  agent: Agent["Service"],
  key: SampleKey,
  maxCompletionLength: number
): Effect.fn.Return<Ask, AgentError, Scope.Scope> {
  // Some hosted models take no other temperature.
  const sampling = { temperature: 1, maxCompletionLength, maxToolResultLength: maxCompletionLength }
  const conversation = yield* agent.open({ key, tools: [], ...sampling })
  return Effect.fnUntraced(
    function* (messages) {
      const turn = yield* conversation.next(messages)
      if (Option.isNone(turn) || turn.value.clipped) return yield* noAnswer("it ran out of tokens")
      return withoutReasoning(turn.value.content)
    },
    Effect.timeoutOrElse({ duration: "10 minutes", orElse: () => noAnswer("ten minutes passed") })
  )
})
