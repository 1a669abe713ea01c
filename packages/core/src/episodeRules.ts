/** What holds for every environment, whether it runs in this process or behind a server. */
import { Duration, Effect, Formatter, Latch } from "effect"
import type { ToolResult, ToolSpec } from "./schema/messages.ts"
import type { Episode } from "./Environment.ts"
import { EnvironmentError, InputError } from "./errors.ts"
import { quote } from "./redaction.ts"

/** Which tasks of an environment to use. */
export interface TaskSelection {
  /** Default: `train`. */
  readonly split?: string | undefined
  /** The first so many tasks, or all of them if there are fewer. */
  readonly numTasks?: number | undefined
  /** Exactly these tasks, in this order. */
  readonly indices?: ReadonlyArray<number> | undefined
  /** Default: true. When false, a task's `spec` is empty. */
  readonly includeMetadata?: boolean | undefined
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
    remedy: known.length === 0 ? "Give the environment a split." : `Choose one of: ${quote(known.join(", "))}.`
  })

export const noSuchTask = (split: string, index: number, count: number): EnvironmentError =>
  new EnvironmentError({
    reason: "NotFound",
    message: `The split "${split}" has no task ${index}.`,
    remedy: count === 0 ? "Choose a split that has tasks." : `Choose an index from 0 to ${count - 1}.`
  })

export const notScorable = (why: string): EnvironmentError =>
  new EnvironmentError({
    reason: "NotScorable",
    message: `The episode cannot be scored: ${quote(why)}`,
    remedy: "Check the grader. Such an episode is left out of training."
  })

export const badReward = (tool: string, reward: unknown): EnvironmentError =>
  new EnvironmentError({
    reason: "NotScorable",
    message: `${tool ? `The tool ${quote(tool)}` : "The grader"} gave the reward ${quote(Formatter.format(reward))}, which is not a finite number.`,
    remedy: "Make it give a finite number, or no reward. Such an episode is left out of training."
  })

/** Such a reward is the environment's fault, so it fails the episode, and the model is never told. */
export const checkReward = (tool: string, result: ToolResult): Effect.Effect<ToolResult, EnvironmentError> =>
  Number.isFinite(result.reward ?? 0) ? Effect.succeed(result) : Effect.fail(badReward(tool, result.reward))

/** A result that tells the model why its call did nothing. */
export const errorResult = (text: string): ToolResult => ({ text, reward: null, finished: false, isError: true })

/**
 * Lets calls through to `send` one at a time, in the order they were made, only for an offered tool, and never after
 * `finished`. ORS servers enforce none of this, so a second submission could otherwise replace the first one's score.
 * `callUnlisted` is for a tool that the model is not offered.
 */
export const guardCalls = (
  tools: ReadonlyArray<ToolSpec>,
  send: Episode["call"]
): { readonly call: Episode["call"]; readonly callUnlisted: Episode["call"] } => {
  const names = tools.map((tool) => tool.name)
  let finished = false
  // A chain and not a semaphore, which does not promise to wake its waiters in order.
  let last: Effect.Effect<void> = Effect.void
  const inTurn =
    (run: Episode["call"]): Episode["call"] =>
    (call) =>
      Effect.acquireUseRelease(
        Effect.sync(() => {
          const turn = { earlier: last, done: Latch.makeUnsafe() }
          last = turn.done.await
          return turn
        }),
        Effect.fnUntraced(function* ({ earlier }) {
          yield* earlier
          if (finished) return { ...errorResult("The episode has finished."), finished }
          const result = yield* run(call)
          finished = result.finished
          return result
        }),
        ({ done, earlier }) => Effect.forkDetach(Effect.andThen(earlier, done.open), { startImmediately: true })
      )
  const unknown = (name: string): Effect.Effect<ToolResult> =>
    Effect.succeed(errorResult(`Unknown tool "${name}". Tools: ${names.join(", ") || "none"}.`))
  return {
    call: inTurn((call) => (names.includes(call.name) ? send(call) : unknown(call.name))),
    callUnlisted: inTurn(send)
  }
}

/** What the model is told of a call that was given up. */
export const timedOut = (tool: string, deadline: number): Effect.Effect<ToolResult> =>
  Effect.as(
    Effect.logWarning(
      `The tool ${quote(tool)} timed out after ${Duration.format(Duration.millis(deadline))}. --tool-timeout (deadlines.call) sets that limit.`
    ),
    errorResult("The tool timed out. It may still be running.")
  )

/** The limits on an environment that no ORS server runs. */
export interface Deadlines {
  /** For a call or a reply. */
  readonly call?: Duration.Input | undefined
  readonly setup?: Duration.Input | undefined
}

export const setupTimedOut = (deadline: number, what = "the episode"): EnvironmentError =>
  new EnvironmentError({
    reason: "Setup",
    message: `The set-up of ${what} timed out after ${Duration.format(Duration.millis(deadline))}.`,
    remedy: "Find what it waits for, or raise --setup-timeout (deadlines.setup)."
  })

export const within = <A, E, R>(
  deadline: number,
  effect: Effect.Effect<A, E, R>,
  orElse: (deadline: number) => Effect.Effect<A, E>
): Effect.Effect<A, E, R> =>
  deadline === Infinity ? effect : Effect.timeoutOrElse(effect, { duration: deadline, orElse: () => orElse(deadline) })
