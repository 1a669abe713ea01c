/**
 * A small environment: read a shelf's stock, then order what is missing.
 * Serve it with `effect-grpo serve examples/environment.ts`, or run it in process with `Definition.layer`.
 */
import { Schema } from "effect"
import { Definition } from "effect-grpo"

export default Definition.make({
  name: "restock",
  splits: {
    train: [
      { item: "bolts", stock: 3, target: 10 },
      { item: "nails", stock: 8, target: 12 },
      { item: "hinges", stock: 0, target: 5 }
    ],
    test: [{ item: "screws", stock: 4, target: 6 }]
  },
  setup: () => ({ counted: false }),
  prompt: (task) => `Order enough ${task.item} to have exactly ${task.target}.`,

  // Every task offers these.
  tools: (tool) => [
    tool({
      name: "order",
      description: "Place the order. This ends the task.",
      input: Schema.Struct({ quantity: Schema.Int }),
      handler: ({ quantity }, { state, task }) => ({
        text: `Ordered ${quantity}.`,
        reward: state.counted && task.stock + quantity === task.target ? 1 : 0,
        finished: true
      })
    })
  ],

  // Each task adds its own: count_bolts, count_nails and so on.
  taskTools: (task, tool) => [
    tool({
      name: `count_${task.item}`,
      description: `Count the ${task.item} in stock.`,
      handler: (_, { state }) => {
        state.counted = true
        return String(task.stock)
      }
    })
  ]
})
