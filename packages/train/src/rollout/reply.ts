/** What a turn without a call does. */
import {
  type EnvironmentError,
  type Episode,
  InputError,
  Json,
  type OnReply,
  type Task,
  type Trajectory
} from "@effect-grpo/core"
import { notScorable, quote, withoutReasoning } from "@effect-grpo/core/internal"
import { Effect } from "effect"

/** A wrong name fails before anything is sampled, and not at the first reply, which may be many steps away. */
export const checkReplyTool = (onReply: OnReply, task: Task, { tools }: Episode): Effect.Effect<void, InputError> => {
  const names = tools.map(({ name }) => name)
  if (onReply.action !== "call" || names.includes(onReply.tool)) return Effect.void
  return Effect.fail(
    new InputError({
      message: `A reply is set to call "${onReply.tool}", which task ${task.index} does not offer.`,
      remedy:
        names.length === 0
          ? "The task has no tools, so let a reply end the episode."
          : `Choose one of: ${quote(names.join(", "))}.`
    })
  )
}

/**
 * Makes the calls that a reply causes, and says whether they finished the episode. An environment that grades replies
 * has the first word. The model never sees these results, so an error in one is not its fault, and fails the episode.
 */
export const handIn = Effect.fnUntraced(function* (
  episode: Episode,
  reply: string,
  onReply: OnReply,
  record: (call: Trajectory["automaticCalls"][number]) => void
): Effect.fn.Return<boolean, EnvironmentError> {
  if (episode.submit) {
    const graded = yield* episode.submit(withoutReasoning(reply))
    record({ ...graded, name: "" })
    if (graded.isError) return yield* notScorable(`the grader gave an error: ${graded.text}`)
    if (graded.finished) return true
  }
  if (onReply.action !== "call") return false
  const name = onReply.tool
  const result = yield* episode.call({ name, arguments: Json.fromPlain(onReply.arguments) as Json.JsonObject })
  record({ ...result, name })
  if (result.isError) return yield* notScorable(`the call of ${name} for a reply gave an error: ${result.text}`)
  return result.finished
})
