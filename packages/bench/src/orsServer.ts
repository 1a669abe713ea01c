/** The twin of `peers/ors_server.py`, in a process of its own as that is. Prints its URL, then serves. */
import { Definition } from "@effect-grpo/core"
import { OrsServer } from "@effect-grpo/ors"
import * as NodeRuntime from "@effect/platform-node/NodeRuntime"
import { Console, Effect, Schema } from "effect"

const work = Definition.tool({
  name: "work",
  description: "Wait, then answer with so many characters.",
  input: Schema.Struct({ seconds: Schema.Finite, size: Schema.Int }),
  handler: ({ seconds, size }) => Effect.as(Effect.sleep(1000 * seconds), "x".repeat(size))
})

OrsServer.serve(Definition.make({ name: "bench", splits: { train: [{}] }, prompt: () => "Work.", tools: [work] })).pipe(
  Effect.flatMap(({ url }) => Console.log(url)),
  Effect.andThen(Effect.never),
  Effect.scoped,
  NodeRuntime.runMain
)
