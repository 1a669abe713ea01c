/** Text that no template touches, encoded as TRL's `SFTTrainer` does it. */
import { ChatError, type TokenRow } from "@effect-grpo/core"
import { Effect } from "effect"
import type { Tokenizer } from "./Tokenizer.ts"

/** A token that spans the end of the prompt holds some of the completion, so it is a target. */
export const encodePlainText =
  (tokenizer: Tokenizer, end: string | undefined) =>
  (prompt: string, completion: string): Effect.Effect<TokenRow, ChatError> => {
    if (end === undefined) {
      const remedy = "Name it as eos_token in tokenizer_config.json."
      return Effect.fail(new ChatError({ reason: "Tokenizer", message: "No token ends a plain text.", remedy }))
    }
    const tokens = tokenizer.encodeDocument(prompt + completion + (completion.endsWith(end) ? "" : end))
    const context = tokenizer.encodeDocument(prompt)
    const first = Math.max(
      1,
      tokens.findIndex((id, at) => id !== context[at])
    )
    return Effect.succeed({ tokens, mask: tokens.map((_, at) => Number(at >= first)) })
  }
