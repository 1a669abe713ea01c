/** Fetches the chosen tasks of one split, and no others. */
import { EnvironmentError, Json, type Task } from "@effect-grpo/core"
import { isIndex, noSuchSplit, noSuchTask, type TaskSelection } from "@effect-grpo/core/internal"
import { Duration, Effect, Exit } from "effect"
import type { OrsClient } from "../OrsClient.ts"

type Answer<A> = Effect.Effect<A, EnvironmentError>

export interface TaskSource {
  readonly count: Answer<number>
  readonly checkIndex: (index: number) => Answer<void>
  readonly task: (index: number) => Answer<Task>
  readonly tasks: Answer<ReadonlyArray<Task>>
}

/** A failure goes to those who were waiting for it, and is then forgotten. */
export const cacheSuccess = <A, E>(effect: Effect.Effect<A, E>): Effect.Effect<Effect.Effect<A, E>> =>
  Effect.cachedWithTTL(effect, (exit) => (Exit.isSuccess(exit) ? Duration.infinity : 0))

const concurrentRequests = 8
const mostTasks = 10_000_000

/** The server is there, and will not or cannot do this. */
const isRefusal = ({ reason }: EnvironmentError): boolean =>
  ["Refused", "NotFound", "Setup", "TooLarge"].includes(reason)

export const taskSource = Effect.fnUntraced(function* (
  client: OrsClient["Service"],
  envName: string,
  split: string,
  { includeMetadata = true, indices, numTasks }: TaskSelection
): Effect.fn.Return<TaskSource> {
  // A server says only "Invalid split", so a refusal is worth one more request to name the valid ones.
  const explainSplit = (refusal: EnvironmentError): Answer<never> =>
    Effect.matchEffect(client.splits(envName), {
      onFailure: () => refusal,
      onSuccess: (splits) => (splits.includes(split) ? refusal : noSuchSplit(split, splits))
    })
  const count = yield* cacheSuccess(Effect.catchIf(client.numTasks(envName, split), isRefusal, explainSplit))
  const checkIndex = (index: number): Answer<void> =>
    Effect.flatMap(count, (total) => (isIndex(index) && index < total ? Effect.void : noSuchTask(split, index, total)))

  const task = (index: number): Answer<Task> =>
    checkIndex(index).pipe(
      Effect.andThen(includeMetadata ? client.task({ envName, split, index }) : Effect.succeed(Json.object({}))),
      Effect.map((spec) => ({ index, spec }))
    )
  const tasksAt = (chosen: ReadonlyArray<number>): Answer<ReadonlyArray<Task>> =>
    Effect.forEach(chosen, task, { concurrency: concurrentRequests })
  const firstTasks = (limit: number): Answer<ReadonlyArray<Task>> =>
    Effect.flatMap(count, (total) =>
      Math.min(limit, total) <= mostTasks
        ? tasksAt(Array.from({ length: Math.min(limit, total) }, (_, at) => at))
        : new EnvironmentError({
            reason: "TooLarge",
            message: `The split "${split}" has ${total} tasks, and at most ${mostTasks} can be chosen.`,
            remedy: "Choose some with numTasks or indices."
          })
    )
  const wholeList = client.tasks(envName, split).pipe(
    Effect.map((specs) => specs.map((spec, index) => ({ index, spec }))),
    Effect.catchIf(isRefusal, () => firstTasks(Infinity))
  )
  const chosen = (): Answer<ReadonlyArray<Task>> => {
    if (indices !== undefined) return tasksAt(indices)
    return numTasks === undefined && includeMetadata ? wholeList : firstTasks(numTasks ?? Infinity)
  }
  return { count, checkIndex, task, tasks: yield* cacheSuccess(chosen()) }
})
