/** Results go to stdout. Progress, logs and failures go to stderr. */
import { Json, Progress } from "@effect-grpo/core"
import { harmless, unicodeEscape } from "@effect-grpo/core/internal"
import { Cause, Effect, Formatter, Layer, Logger, Predicate, Schema } from "effect"
import { CliError, CliOutput } from "effect/cli"
import { clearLine, textProgress } from "./progress.ts"

/** JSON leaves DEL and the C1 controls as they are, and a terminal obeys some of those. */
export const harmlessJson = (value: unknown): string => Json.stringify(value).replaceAll(/\p{Cc}/gu, unicodeEscape)

/** Waits until the text is written, so that a pipe receives all of it before the process exits. */
export const write = (stream: NodeJS.WriteStream, text: string): Effect.Effect<void> =>
  Effect.callback((resume) => void stream.write(text, () => resume(Effect.void)))

export const print = (line: string): Effect.Effect<void> =>
  Effect.suspend(() => {
    // On a terminal, a result would otherwise continue the line of progress.
    if (process.stdout.isTTY && process.stderr.isTTY) process.stderr.write(clearLine)
    return write(process.stdout, `${line}\n`)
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

/** The parser's default answers a bad flag with the whole help text, on stdout. */
const presenter: CliOutput.Presenter = {
  present: (event) =>
    event._tag === "InvalidInvocation"
      ? Effect.sync(() => {
          for (const { message } of event.errors)
            notify(message.replaceAll(/\s*\n\s*/g, " ").replace(" Did you mean this?", ". Did you mean:"))
          notify(`See ${event.commandPath.join(" ")} --help.`)
        })
      : CliOutput.defaultPresenter.present(event)
}

export const Console: Layer.Layer<never> = Layer.mergeAll(
  CliOutput.layerPresenter(presenter),
  Logger.layer([logger]),
  Layer.succeed(Progress, textProgress(process.stderr))
)

const isExplained = Schema.is(
  Schema.Struct({
    _tag: Schema.String,
    message: Schema.String,
    remedy: Schema.String,
    logs: Schema.optional(Schema.Array(Schema.String))
  })
)

/** A typed error is two lines, after a container's log if it has one. Anything else is a fault of ours, so it keeps its stack. */
export const reportFailure = (cause: Cause.Cause<unknown>): Effect.Effect<void> =>
  Effect.sync(() => {
    const error = Cause.squash(cause)
    // The parser's errors have been presented already.
    if (Cause.hasInterruptsOnly(cause) || CliError.isCliError(error)) return
    if (!isExplained(error)) return notify(Cause.pretty(cause))
    for (const line of error.logs ?? []) notify(`log | ${line}`)
    notify(`${error._tag}: ${error.message}\n${error.remedy}`)
  })
