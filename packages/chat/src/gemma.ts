/** Where Gemma 4's templates differ from the others, beside their calls. */
import { Result } from "effect"
import type { Render } from "./turn.ts"

/** The model writes it after its calls, and the results follow. */
export const gemmaCallEnd = "<|tool_response>"

const openThought = "<|channel>thought\n"

type Encoded = Readonly<Record<string, unknown>>

/** Where neither a call nor a result has an id, the template takes them to match, and gives the result the call's name. */
export const withCallIds = (message: Encoded): Encoded =>
  Array.isArray(message.tool_calls)
    ? { ...message, tool_calls: message.tool_calls.map((call: Encoded) => ({ ...call, id: "call" })) }
    : message

/** Some revisions open the reasoning for the model, but only after a result. It is left to open its own in every turn. */
export const withoutOpenThought =
  (render: Render): Render =>
  (...conversation) =>
    Result.map(render(...conversation), (text) =>
      text.endsWith(openThought) ? text.slice(0, -openThought.length) : text
    )
