import { Report } from "@effect-grpo/report"
import { Effect } from "effect"
import { Argument, Command } from "effect/cli"
import { maybe, text } from "../flags.ts"
import { print } from "../output.ts"

export const report = Command.make(
  "report",
  {
    folder: Argument.String("dir").pipe(Argument.withDescription("A run folder")),
    compare: Argument.String("other").pipe(
      Argument.withDescription("More runs, to draw beside it"),
      Argument.atLeast(0)
    ),
    to: maybe(text("to", "FILE"), "Where to write the page (default: DIR/report.html)")
  },
  ({ folder, ...options }) => Effect.flatMap(Report.write(folder, options), print)
).pipe(Command.withDescription("Write a run's curves and episodes as one HTML file, and print its path"))
