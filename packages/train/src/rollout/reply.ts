/** What a turn without a call does. */
import {
  type EnvironmentError,
  type Episode,
  InputError,
  Json,
  type OnReply,
  type Task,
  type ToolResult,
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
 * Makes the calls that a reply causes, and gives the result that says how the episode goes on. An environment that
 * answers replies has the first word. An error in such a result is not the model's fault, and fails the episode.
 */
export const handIn = Effect.fnUntraced(function* (
  episode: Episode,
  reply: string,
  onReply: OnReply,
  record: (call: Trajectory["automaticCalls"][number]) => void
): Effect.fn.Return<Pick<ToolResult, "finished" | "isUserTurn" | "text"> | undefined, EnvironmentError> {
  if (episode.submit) {
    const graded = yield* episode.submit(withoutReasoning(reply))
    // A user's turn is in the messages.
    if (!graded.isUserTurn || graded.reward !== null) record({ ...graded, name: "" })
    if (graded.isError) return yield* notScorable(`the grader gave an error: ${graded.text}`)
    if (graded.finished || graded.isUserTurn) return graded
  }
  if (onReply.action !== "call") return undefined
  const name = onReply.tool
  const result = yield* episode.call({ name, arguments: Json.fromPlain(onReply.arguments) as Json.JsonObject })
  record({ ...result, name })
  if (result.isError) return yield* notScorable(`the call of ${name} for a reply gave an error: ${result.text}`)
  return result.finished ? result : undefined
})
