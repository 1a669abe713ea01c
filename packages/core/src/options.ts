/** Checks of numeric options, whose errors name the option. */
import { Duration, Effect, Option } from "effect"
import { InputError } from "./errors.ts"

export const count = (name: string, value: number): Effect.Effect<number, InputError> =>
  Number.isSafeInteger(value) && value > 0
    ? Effect.succeed(value)
    : Effect.fail(new InputError({ message: `${name} is ${value}.`, remedy: "Give a whole number of at least 1." }))

export const milliseconds = (name: string, value: Duration.Input): Effect.Effect<number, InputError> =>
  Effect.fromOption(
    Option.filter(Option.map(Duration.fromInput(value), Duration.toMillis), (time) => time > 0),
    () => new InputError({ message: `${name} is not a time above 0.`, remedy: 'Write it like "30 seconds".' })
  )
