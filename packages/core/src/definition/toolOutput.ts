/** From what an author's function gives, or throws, to a result. */
import { Option, Predicate, Schema } from "effect"
import type { ToolResult } from "../schema/messages.ts"
import { errorResult } from "../episodeRules.ts"

/** What a tool answers. Bare text carries no reward and lets the episode go on. */
export type Output =
  | string
  | { readonly text: string; readonly reward?: number | null | undefined; readonly finished?: boolean | undefined }

const readOutput = Schema.decodeUnknownOption(
  Schema.Struct({
    text: Schema.String,
    // `checkReward` judges it, since a bad one must fail the episode.
    reward: Schema.optional(Schema.Any),
    finished: Schema.optional(Schema.Boolean)
  }),
  // A misspelt `reward` would score 0 without a word.
  { onExcessProperty: "error" }
)

export const toResult = (output: Output): ToolResult =>
  Option.match(readOutput(Predicate.isString(output) ? { text: output } : output), {
    onSome: ({ finished = false, reward = null, text }) => ({ text, reward, finished, isError: false }),
    onNone: () => errorResult("The tool must return text, or { text, reward, finished }.")
  })

/** What answers a reply: the user's next turn, with or without a reward, or the grade that ends the episode. */
export type ReplyOutput =
  | Output
  | { readonly text?: string | undefined; readonly reward?: number | null | undefined; readonly finished: true }

export const toReplyResult = (output: ReplyOutput): ToolResult => {
  const isGrade = Predicate.isObject(output) && output.finished === true
  const result = toResult((isGrade ? { ...output, text: output.text ?? "" } : output) as Output)
  if (result.isError) return errorResult("onReply must return the user's next turn, or { reward, finished: true }.")
  return result.finished ? result : { ...result, isUserTurn: true }
}
