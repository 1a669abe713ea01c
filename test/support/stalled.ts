/** An environment whose episodes never start. It says on stderr when one is waiting, and when it is released. */
import { Effect } from "effect"
import { Definition } from "effect-grpo"

const say = (line: string) => Effect.sync(() => console.error(line))

export default Definition.make({
  name: "stalled",
  splits: { train: [{}] },
  setup: () => Effect.andThen(say("waiting"), Effect.never).pipe(Effect.ensuring(say("released"))),
  prompt: () => "Wait.",
  tools: []
})
