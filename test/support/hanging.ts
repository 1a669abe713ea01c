/** An environment of four tasks. While the file `$HANG` exists, the tool of the last hangs. It reports on stderr. */
import { Effect } from "effect"
import { Definition } from "effect-grpo"
import { existsSync } from "node:fs"

const say = (line: string) => Effect.sync(() => console.error(line))

export default Definition.make({
  name: "hanging",
  splits: { train: [0, 1, 2, 3].map((index) => ({ index })) },
  setup: () => Effect.acquireRelease(say("opened"), () => say("closed")),
  prompt: () => "Go.",
  tools: (tool) => [
    tool({
      name: "work",
      description: "",
      handler: (_, { task }) =>
        task.index === 3 && existsSync(process.env.HANG!)
          ? Effect.andThen(say("hanging"), Effect.never)
          : Effect.as(Effect.sleep(task.index === 2 ? 1000 : 0), { text: "", reward: 1, finished: true })
    })
  ]
})
