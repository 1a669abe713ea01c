/** Checks a run's settings. They are declared in `core`. */
import { InputError } from "@effect-grpo/core"
import type { optimizerSettings } from "@effect-grpo/core/internal"
import { describeIssue } from "@effect-grpo/core/internal"
import { Effect, Schema } from "effect"

export const defaultEpochs = 3

export type OptimizerSettings = Schema.Struct.Type<typeof optimizerSettings> & { readonly maxSteps: number }

/** Fills in the defaults. A name that is not a setting is refused, since ignoring it would change the run silently. */
export const resolve = <S extends Schema.Decoder<unknown> & { readonly fields: Schema.Struct.Fields }>(
  schema: S,
  settings: unknown
): Effect.Effect<S["Type"], InputError> =>
  Schema.decodeUnknownEffect(schema)(settings, { onExcessProperty: "error" }).pipe(
    Effect.mapError((error) => {
      const issue = describeIssue(error)
      return new InputError({
        message: `Invalid setting ${issue}.`,
        remedy: /^[^.]*: no such name$/.test(issue)
          ? `Use one of: ${Object.keys(schema.fields).join(", ")}.`
          : "Correct the setting."
      })
    })
  )
