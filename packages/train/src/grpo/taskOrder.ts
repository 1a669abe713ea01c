/** The endless order in which a run takes its tasks. */
import type { Task } from "@effect-grpo/core"
import { Array, Effect } from "effect"
import { shuffledEpochs } from "../data/order.ts"

/** A mix's tasks by environment, in their order. Without a mix there is one list. */
export const byEnvironment = (tasks: ReadonlyArray<Task>): ReadonlyArray<ReadonlyArray<Task>> => [
  ...Map.groupBy(tasks, ({ source }) => source?.name).values()
]

/**
 * Each environment of a mix has its own epochs. They take turns evenly: the k-th task of one with weight w is due at
 * (k + ½) / w, so any stretch of the run is within a task or two of the weights.
 */
export const taskOrder = (
  tasks: ReadonlyArray<Task>,
  seed: number
): ((start: number, count: number) => Effect.Effect<Array<Task>>) => {
  const lists = byEnvironment(tasks)
  if (lists.length === 1) return shuffledEpochs(tasks, seed)
  const members = lists.map((own) => ({ weight: own[0]!.source?.weight ?? 1, taken: 0, at: shuffledEpochs(own, seed) }))
  const due = ({ taken, weight }: (typeof members)[number]): number => (taken + 0.5) / weight
  const turns: Array<readonly [member: (typeof members)[number], position: number]> = []
  return (start, count) =>
    Effect.suspend(() => {
      while (turns.length < start + count) {
        const next = members.reduce((first, other) => (due(other) < due(first) ? other : first))
        turns.push([next, next.taken++])
      }
      const chosen = Effect.forEach(turns.slice(start, start + count), ([member, position]) => member.at(position, 1))
      return Effect.map(chosen, Array.flatten)
    })
}
