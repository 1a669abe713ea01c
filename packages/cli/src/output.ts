/** Results go to stdout. Progress, logs and failures go to stderr. */
import { Progress } from "@effect-grpo/core"
import { Cause, Effect, Formatter, Layer, Logger, Predicate, Schema } from "effect"
import { CliError } from "effect/cli"
import { stripVTControlCharacters } from "node:util"
import { clearLine, textProgress } from "./progress.ts"

/** Text from a server or a model must not drive the user's terminal. */
export const harmless = (text: string): string => stripVTControlCharacters(text).replaceAll(/[^\P{Cc}\n\t]/gu, "")

/** Waits until the line is written, so that a pipe receives all of it before the process exits. */
export const print = (line: string): Effect.Effect<void> =>
  Effect.callback((resume) => {
    process.stdout.write(`${line}\n`, () => resume(Effect.void))
  })

const notify = (line: string): void => {
  process.stderr.write(`${process.stderr.isTTY ? clearLine : ""}${harmless(line)}\n`)
}

const logger = Logger.make(({ logLevel, message }) => {
  const parts = (Array.isArray(message) ? message : [message]).map((part: unknown) =>
    Predicate.isString(part) ? part : Formatter.format(part)
  )
  notify(`${logLevel === "Warn" ? "warning: " : ""}${parts.join(" ")}`)
})

export const Console: Layer.Layer<never> = Layer.merge(
  Logger.layer([logger]),
  Layer.succeed(Progress, textProgress(process.stderr))
)

const isExplained = Schema.is(Schema.Struct({ _tag: Schema.String, message: Schema.String, remedy: Schema.String }))

/** A typed error is two lines. Anything else is a fault of ours, so it keeps its stack. */
export const reportFailure = (cause: Cause.Cause<unknown>): Effect.Effect<void> =>
  Effect.sync(() => {
    const error = Cause.squash(cause)
    // The parser has printed its own errors, with the usage.
    if (Cause.hasInterruptsOnly(cause) || CliError.isCliError(error)) return
    notify(isExplained(error) ? `${error._tag}: ${error.message}\n${error.remedy}` : Cause.pretty(cause))
  })
