/** The bundled environment: read a support ticket, and send it to the team that can help. Guessing scores 0.25. */
import { Definition } from "@effect-grpo/core"
import { Schema } from "effect"
import { teams, testTickets, trainTickets } from "./tickets.ts"

export const helpdesk: Definition.Definition = Definition.make({
  name: "helpdesk",
  splits: { train: trainTickets, test: testTickets },
  prompt: () => "Read the ticket, then route it.",
  tools: (tool) => [
    tool({
      name: "route",
      description: "Send it to a team.",
      input: Schema.Struct({ team: Schema.Literals(teams) }),
      handler: ({ team }, { task }) => ({
        text: `Sent to ${team}.`,
        reward: team === task.team ? 1 : 0,
        finished: true
      })
    })
  ],
  taskTools: (task, tool) => [tool({ name: "read", description: "Read the ticket.", handler: () => task.text })]
})
