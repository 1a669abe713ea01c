/**
 * Shaped like Toolathlon Gym: its four tools, a workspace of its own in each prompt, and a grade only from
 * `claim_done`. A task is passed by looking at the shelf and printing the task's word. No code is run.
 */
import { Effect, Schema } from "effect"
import { randomBytes } from "node:crypto"
import { Definition } from "../../../packages/core/src/index.ts"

export interface Session {
  readonly task: number
  readonly workspace: string
  hasLooked: boolean
  code: string
  isOpen: boolean
}

const tasks = ["plum", "pear", "plum", "pear", "fig", "fig"].map((word, id) => ({ id, word }))

/** Each session is added to `sessions` as it opens. */
export const gym = (sessions: Array<Session> = []) =>
  Definition.make({
    name: "toolathlongym",
    splits: { train: tasks },
    setup: ({ id }) =>
      Effect.acquireRelease(
        Effect.sync(() => {
          const workspace = `/work/${randomBytes(4).toString("hex")}`
          const session: Session = { task: id, workspace, hasLooked: false, code: "", isOpen: true }
          sessions.push(session)
          return session
        }),
        (session) => Effect.sync(() => (session.isOpen = false))
      ),
    prompt: ({ word }, { workspace }) => `You work in ${workspace}\nLook at the shelf and print ${word}`,
    tools: (tool) => [
      tool({
        name: "claim_done",
        description: "Hand in the work.",
        handler: (_, { state, task }) => {
          const passed = state.hasLooked && state.code.includes(task.word)
          return { text: passed ? "PASS" : "FAIL", reward: passed ? 1 : 0, finished: true }
        }
      }),
      tool({
        name: "python_execute",
        description: "Take some Python.",
        input: Schema.Struct({ code: Schema.String }),
        handler: ({ code }, { state }) => {
          state.code += code
          return "ran"
        }
      })
    ],
    taskTools: (_, tool) => [
      tool({
        name: "get_tool_details",
        description: "Explain an entry of the catalog.",
        input: Schema.Struct({ name: Schema.String }),
        handler: ({ name }) => (name === "shelf.look" ? "row" : "unknown")
      }),
      tool({
        name: "call_tool",
        description: "Use an entry of the catalog.",
        input: Schema.Struct({ name: Schema.String, arguments: Schema.Record(Schema.String, Schema.Json) }),
        handler: ({ arguments: { row }, name }, { state }) => {
          if (name !== "shelf.look" || row !== 1) return "unknown"
          state.hasLooked = true
          return "fruit"
        }
      })
    ]
  })
