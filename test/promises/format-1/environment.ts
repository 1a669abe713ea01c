/** The environment of the run beside this. Its tasks are part of that run's record. */
import { Schema } from "effect"
import { Definition } from "effect-grpo"

export default Definition.make({
  name: "desk",
  splits: { train: [{ number: 0 }, { number: 1 }, { number: 2 }, { number: 3 }] },
  prompt: () => "notify",
  tools: (tool) => [
    tool({
      name: "notify",
      description: "",
      input: Schema.Struct({ person: Schema.String }),
      handler: ({ person }) => ({ text: "", reward: Number(person === "Alice"), finished: true })
    })
  ]
})
