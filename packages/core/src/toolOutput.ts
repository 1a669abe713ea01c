/** From what an author's function gives, or throws, to a result. */
import { Predicate, Schema } from "effect"
import type { ToolResult } from "./conversation.ts"
import { errorResult } from "./episodeRules.ts"

/** What a tool answers. Bare text carries no reward and lets the episode go on. */
export type Output =
  | string
  | { readonly text: string; readonly reward?: number | null | undefined; readonly finished?: boolean | undefined }

const isFullOutput = Schema.is(
  Schema.Struct({
    text: Schema.String,
    reward: Schema.optional(Schema.NullOr(Schema.Finite)),
    finished: Schema.optional(Schema.Boolean)
  })
)

export const toResult = (output: Output): ToolResult => {
  const full = Predicate.isString(output) ? { text: output } : output
  return isFullOutput(full)
    ? { text: full.text, reward: full.reward ?? null, finished: full.finished ?? false, isError: false }
    : errorResult("The tool must return text, or { text, reward, finished } with a finite reward.")
}
