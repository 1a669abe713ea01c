/** What holds for every environment, whether it runs in this process or behind a server. */
import { Effect, Semaphore } from "effect"
import type { ToolResult, ToolSpec } from "./conversation.ts"
import type { Episode } from "./Environment.ts"
import { EnvironmentError, InputError } from "./errors.ts"

/** Which tasks of an environment to use. */
export interface TaskSelection {
  /** Default: `train`. */
  readonly split?: string | undefined
  /** The first so many tasks, or all of them if there are fewer. */
  readonly numTasks?: number | undefined
  /** Exactly these tasks, in this order. */
  readonly indices?: ReadonlyArray<number> | undefined
}

export const isIndex = (value: number): boolean => Number.isSafeInteger(value) && value >= 0

export const checkSelection = ({ indices, numTasks }: TaskSelection): Effect.Effect<void, InputError> => {
  const refuse = (message: string, remedy: string): Effect.Effect<never, InputError> =>
    Effect.fail(new InputError({ message, remedy }))
  if (numTasks !== undefined && indices !== undefined) {
    return refuse("Both numTasks and indices were given.", "Give one of them, or neither for every task.")
  }
  if (numTasks !== undefined && !(isIndex(numTasks) && numTasks > 0)) {
    return refuse(`numTasks is ${numTasks}.`, "Give a whole number of at least 1.")
  }
  if (indices !== undefined && !(indices.length > 0 && indices.every(isIndex))) {
    return refuse(`indices is [${indices.join(", ")}].`, "Give one or more whole numbers, counting from 0.")
  }
  return Effect.void
}

export const noSuchSplit = (split: string, known: ReadonlyArray<string>): EnvironmentError =>
  new EnvironmentError({
    reason: "NotFound",
    message: `The environment has no split "${split}".`,
    remedy: known.length === 0 ? "Give the environment a split." : `Choose one of: ${known.join(", ")}.`
  })

export const noSuchTask = (split: string, index: number, count: number): EnvironmentError =>
  new EnvironmentError({
    reason: "NotFound",
    message: `The split "${split}" has no task ${index}.`,
    remedy: count === 0 ? "Choose a split that has tasks." : `Choose an index from 0 to ${count - 1}.`
  })

/** A result that tells the model why its call did nothing. */
export const errorResult = (text: string): ToolResult => ({ text, reward: null, finished: false, isError: true })

/**
 * Lets calls through to `send` one at a time, in the order they were made, only for an offered tool, and never after
 * `finished`. ORS servers enforce none of this, so a second submission could otherwise replace the first one's score.
 */
export const guardCalls = (tools: ReadonlyArray<ToolSpec>, send: Episode["call"]): Episode["call"] => {
  const names = tools.map((tool) => tool.name)
  const turn = Semaphore.makeUnsafe(1)
  let finished = false
  return Effect.fnUntraced(function* (call) {
    if (finished) return { ...errorResult("The episode has finished."), finished }
    if (!names.includes(call.name)) {
      return errorResult(`Unknown tool "${call.name}". Tools: ${names.join(", ") || "none"}.`)
    }
    const result = yield* send(call)
    finished = result.finished
    return result
  }, turn.withPermits(1))
}
