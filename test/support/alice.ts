/** One call, which pays for the same name on every task. */
import { Schema } from "effect"
import { Definition } from "effect-grpo"

export default Definition.make({
  name: "alice",
  splits: { train: [0, 1, 2, 3, 4, 5].map((number) => ({ number })) },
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
