/** From what an author's function gives, or throws, to a result. */
import { Option, Predicate, Schema } from "effect"
import type { ToolResult } from "./schema/messages.ts"
import { errorResult } from "./episodeRules.ts"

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
