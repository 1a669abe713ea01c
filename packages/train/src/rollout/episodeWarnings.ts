/** Warnings of an environment that goes wrong in a way that only the model is told of, or nobody. Each is given once. */
import type { CompletedTrajectory, PlaySettings, Trajectory } from "@effect-grpo/core"
import { quote } from "@effect-grpo/core/internal"
import { Effect, type Scope } from "effect"
import { isCompleted } from "./outcomes.ts"

/** A tool is judged by so many of its latest calls, once it has had the least. A shorter run judges it at its end. */
const callsJudged = { latest: 100, least: 8, atTheEnd: 2 }

/** How `Definition`, Effect AI, the ORS client and the official servers refuse arguments, which is the model's fault. */
const badArguments = /^(?:Invalid (?:arguments|parameters)|The call (?:was refused|is too large)|Tool input validation)/

/** The model's calls that reached a tool. A malformed one is not among its turn's `toolCalls`. */
const callsRun = ({ calls, messages, tools }: CompletedTrajectory): Trajectory["calls"] => {
  const offered = new Set(tools.map(({ name }) => name))
  const wellFormed = new Set(
    messages
      .flatMap((message) => (message.role === "assistant" ? (message.toolCalls ?? []) : []))
      .map(({ name }) => name)
  )
  return calls.filter(
    ({ isError, name, text }) => offered.has(name) && wellFormed.has(name) && !(isError && badArguments.test(text))
  )
}

const discardedRewards = ({ automaticCalls, calls, outcome, task }: CompletedTrajectory): string | undefined => {
  const rewards = [...calls, ...automaticCalls].flatMap(({ reward }) => reward ?? [])
  if (rewards.filter((reward) => reward !== 0).length <= Number(outcome !== 0)) return undefined
  return (
    `An episode of task ${task.index} earned the rewards ${quote(rewards.join(", "))}, and only the last counts as its outcome. ` +
    "Add them up with --outcome sum, or say that the last is meant with --outcome last."
  )
}

/** The result takes episodes as they end, and holds nothing of them. */
export const makeEpisodeWarnings = Effect.fnUntraced(function* ({
  outcome
}: Pick<PlaySettings, "outcome">): Effect.fn.Return<
  (episodes: ReadonlyArray<Trajectory>) => Effect.Effect<void>,
  never,
  Scope.Scope
> {
  let watchesRewards = outcome === undefined
  const tools = new Map<string, { errors: Array<boolean>; lastError: string; isWarned: boolean }>()

  const judgeTools = Effect.fnUntraced(function* (least: number) {
    for (const [name, tool] of tools) {
      const [failed, calls] = [tool.errors.filter(Boolean).length, tool.errors.length]
      if (tool.isWarned || calls < least || 2 * failed <= calls) continue
      tool.isWarned = true
      yield* Effect.logWarning(
        `The tool ${quote(name)} gave an error in ${failed} of its last ${calls} calls: ${tool.lastError}`
      )
    }
  })
  yield* Effect.addFinalizer(() => judgeTools(callsJudged.atTheEnd))

  return Effect.fnUntraced(function* (episodes) {
    for (const episode of episodes.filter(isCompleted)) {
      const warning = watchesRewards && discardedRewards(episode)
      if (warning) {
        watchesRewards = false
        yield* Effect.logWarning(warning)
      }
      for (const { isError, name, text } of callsRun(episode)) {
        const tool = tools.get(name) ?? { errors: [], lastError: "", isWarned: false }
        if (tool.errors.push(isError) > callsJudged.latest) tool.errors.shift()
        if (isError) tool.lastError = quote(text)
        tools.set(name, tool)
      }
    }
    yield* judgeTools(callsJudged.least)
  })
})
