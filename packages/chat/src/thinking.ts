/** Thinking on or off. A template ignores a variable that it does not know, so the prompt is checked for the effect. */
import { Result } from "effect"
import type { Templates } from "./files.ts"
import * as Format from "./Format.ts"
import { type Rendered, unusable } from "./turn.ts"

/** The format with thinking as asked. A model that never thinks can have it off, and one that always does, on. */
export const makeFormat = (
  templates: Templates,
  variables: Readonly<Record<string, unknown>>,
  thinking: boolean | undefined,
  isFormer = false
): Rendered<Format.Format> =>
  Result.gen(function* () {
    if (thinking === undefined) return yield* Format.make(templates, variables, isFormer)
    if ((variables.enable_thinking ?? thinking) !== thinking)
      return yield* unusable("The option thinking contradicts the variable enable_thinking.", "Give only one of them.")

    const on = yield* Format.make(templates, { ...variables, enable_thinking: true }, isFormer)
    const off = yield* Format.make(templates, { ...variables, enable_thinking: false }, isFormer)
    const [onPrompt, offPrompt] = yield* Result.all(
      [on, off].map(({ prompt }) => prompt([{ role: "user", content: "?" }], []))
    )
    if (onPrompt !== offPrompt || thinking === on.opensReasoning) return thinking ? on : off
    return yield* unusable(
      `The chat template has no way to turn thinking ${thinking ? "on" : "off"}.`,
      "Leave thinking unset, or use a model that has both modes, such as Qwen3.5."
    )
  })
