/** What the example shows. Results go to stdout; progress, logs and failures go to stderr. */
import * as NodeRuntime from "@effect/platform-node/NodeRuntime"
import * as NodeServices from "@effect/platform-node/NodeServices"
import { Cause, Clock, Console, Effect, Layer, Logger, Schema } from "effect"
import { CliConfig, CliError, Command, Flag, GlobalFlag } from "effect/cli"
import { Progress, type StepResult, withCleanShutdown } from "effect-grpo"

/** A flag with a default, which its help states. */
export const setting = <A>(flag: Flag.Flag<A>, fallback: A, help: string): Flag.Flag<A> =>
  flag.pipe(Flag.withDescription(`${help} (default: ${String(fallback)})`), Flag.withDefault(fallback))

const columns = ["outcome", "reward", "reward_std", "tools/call_frequency", "loss", "grad_norm", "step_time"]

/** A step in which every episode failed has no reward or loss. */
const cell = (value: number | undefined): string => value?.toFixed(3) ?? "-"

export const printMetrics = (steps: ReadonlyArray<StepResult>): Effect.Effect<void> => {
  const header = ["step", ...columns]
  const rows = steps.map(({ metrics, step }) => [String(step), ...columns.map((name) => cell(metrics[name]))])
  const lines = [header, ...rows].map((row) => row.map((text, at) => text.padStart(Math.max(7, header[at]!.length))))
  return Console.log(
    `\n${lines.map((line) => line.join("  ")).join("\n")}\n\n` +
      "outcome is the benchmark's score. reward adds a bonus for each call, for demonstration only."
  )
}

export const printPrompt = (steps: ReadonlyArray<StepResult>): Effect.Effect<void> => {
  const episode = steps.flatMap(({ trajectories }) => trajectories).findLast(({ messages }) => messages.length > 0)
  if (episode === undefined) return Effect.void
  // The text is the server's, and a terminal would obey its control codes.
  const prompt = episode.messages[0]!.content.replaceAll(/[^\P{Cc}\n\t]/gu, "")
  return Console.log(`\nThe prompt of task ${episode.task.index}:\n\n${prompt}\n`)
}

/** A line at the start, one at the end, and at most one in five seconds between them. */
const ProgressLines = Layer.succeed(Progress, {
  track: Effect.fnUntraced(function* ({ label, total, unit }) {
    yield* Console.error(label)
    let shownAt = yield* Clock.currentTimeMillis
    return Effect.fnUntraced(function* (done: number, remark?: string) {
      const now = yield* Clock.currentTimeMillis
      if (done < total && now - shownAt < 5000) return
      shownAt = now
      const amount = unit === "bytes" ? `${Math.floor((100 * done) / total)}%` : `${done}/${total} ${unit}`
      yield* Console.error(`${label} ${amount}${remark === undefined ? "" : `: ${remark}`}`)
    })
  })
})

const isExplained = Schema.is(
  Schema.Struct({ message: Schema.String, remedy: Schema.String, logs: Schema.optional(Schema.Array(Schema.String)) })
)

const explain = (cause: Cause.Cause<unknown>): Effect.Effect<void> => {
  const error = Cause.squash(cause)
  // The flag parser prints its own errors.
  if (Cause.hasInterruptsOnly(cause) || CliError.isCliError(error)) return Effect.void
  return Console.error(
    isExplained(error) ? [...(error.logs ?? []), error.message, error.remedy].join("\n") : Cause.pretty(cause)
  )
}

export const runMain = <Name extends string, Input, Parent, E>(
  command: Command.Command<Name, Input, Parent, E>
): void =>
  Command.run(command, { version: "" }).pipe(
    withCleanShutdown,
    Effect.tapCause(explain),
    Effect.provide([
      NodeServices.layer,
      CliConfig.layer({ builtIns: [GlobalFlag.Help, GlobalFlag.LogLevel] }),
      Layer.succeed(Logger.LogToStderr, true),
      ProgressLines
    ]),
    NodeRuntime.runMain({ disableErrorReporting: true })
  )
