import { InputError } from "@effect-grpo/core"
import { Effect, Schema } from "effect"

/** Also refuses a name that is not a setting. `subject` starts the message, and `more` ends the list of settings. */
export const checkOptions = (
  subject: string,
  schema: Schema.Decoder<unknown> & { readonly fields: Schema.Struct.Fields },
  options: unknown,
  more = ""
): Effect.Effect<unknown, InputError> =>
  Effect.mapError(
    Schema.decodeUnknownEffect(schema)(options, { onExcessProperty: "error" }),
    ({ message }) =>
      new InputError({
        message: `${subject} is not valid: ${message.replaceAll(/\s+/g, " ")}`,
        remedy: `Correct it. The settings are ${Object.keys(schema.fields).join(", ")}${more}.`
      })
  )
