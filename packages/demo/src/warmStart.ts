/** Demonstrations that teach the call syntax and nothing about the answer: each ticket goes once to every team. */
import { Environment, type EnvironmentError, Json, type Message, type Task } from "@effect-grpo/core"
import type { Sft } from "@effect-grpo/train"
import { Effect, type Scope } from "effect"
import { teams } from "./tickets.ts"

const demonstrate = Effect.fnUntraced(function* (
  task: Task
): Effect.fn.Return<ReadonlyArray<Sft.Row>, EnvironmentError, Environment | Scope.Scope> {
  const { call, prompt, tools } = yield* (yield* Environment).open(task)
  const read = { name: "read", arguments: Json.object({}) }
  const opening: ReadonlyArray<Message> = [
    { role: "user", content: prompt },
    { role: "assistant", content: "", toolCalls: [read] },
    { role: "tool", name: read.name, content: (yield* call(read)).text }
  ]
  return teams.map((team) => ({
    tools,
    messages: [
      ...opening,
      { role: "assistant", content: "", toolCalls: [{ name: "route", arguments: Json.object({ team }) }] }
    ]
  }))
}, Effect.scoped)

/** From the first `tickets` tasks. */
export const demonstrations = Effect.fnUntraced(function* (
  tickets: number
): Effect.fn.Return<ReadonlyArray<Sft.Row>, EnvironmentError, Environment> {
  const tasks = yield* (yield* Environment).tasks
  return (yield* Effect.forEach(tasks.slice(0, tickets), demonstrate)).flat()
})
