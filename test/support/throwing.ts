/** A program in which a timer throws. */
import { NodeRuntime } from "@effect/platform-node"
import { Console, Effect } from "effect"
import { withCleanShutdown } from "effect-grpo"

Effect.callback(() => {
  setTimeout(() => {
    throw new Error("from a timer")
  })
}).pipe(Effect.ensuring(Console.log("released")), withCleanShutdown, NodeRuntime.runMain)
