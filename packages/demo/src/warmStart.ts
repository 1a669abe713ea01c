/** Demonstrations that teach the call syntax and nothing about the answer: everyone on a ticket is notified once. */
import { Environment, type EnvironmentError, Json, type Message, type Task } from "@effect-grpo/core"
import type { Sft } from "@effect-grpo/train"
import { Effect, type Scope } from "effect"

const demonstrate = Effect.fnUntraced(function* (
  task: Task
): Effect.fn.Return<ReadonlyArray<Sft.Conversation>, EnvironmentError, Environment | Scope.Scope> {
  const { call, prompt, tools } = yield* (yield* Environment).open(task)
  const read = { name: "read", arguments: Json.object({}) }
  const { text } = yield* call(read)
  const opening: ReadonlyArray<Message> = [
    { role: "user", content: prompt },
    { role: "assistant", content: "", toolCalls: [read] },
    { role: "tool", name: read.name, content: text }
  ]
  return Array.from(text.matchAll(/: (\w+)/g), ([, person]) => ({
    tools,
    messages: [
      ...opening,
      { role: "assistant", content: "", toolCalls: [{ name: "notify", arguments: Json.object({ person }) }] }
    ]
  }))
}, Effect.scoped)

/** From the first `tickets` tasks. */
export const demonstrations = Effect.fnUntraced(function* (
  tickets: number
): Effect.fn.Return<ReadonlyArray<Sft.Conversation>, EnvironmentError, Environment> {
  const tasks = yield* (yield* Environment).tasks
  return (yield* Effect.forEach(tasks.slice(0, tickets), demonstrate)).flat()
})
