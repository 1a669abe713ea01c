/** The bundled environment: read a ticket, and notify its owner. Picking anyone who is on the ticket scores 1/3. */
import { Definition } from "@effect-grpo/core"
import { Schema } from "effect"
import { testTickets, trainTickets } from "./tickets.ts"

/** Its splits are `train` and `test`, which have no person in common. */
export const helpdesk: Definition.Definition = Definition.make({
  name: "helpdesk",
  splits: { train: trainTickets, test: testTickets },
  prompt: () => "Read the ticket, then notify its owner.",
  tools: (tool) => [
    tool({
      name: "notify",
      description: "Notify a person.",
      input: Schema.Struct({ person: Schema.String }),
      handler: ({ person }, { task }) => ({
        text: `Notified ${person}.`,
        reward: person === task.owner ? 1 : 0,
        finished: true
      })
    })
  ],
  taskTools: (task, tool) => [tool({ name: "read", description: "Read the ticket.", handler: () => task.text })]
})
