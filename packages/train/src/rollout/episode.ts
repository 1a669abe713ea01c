/** One episode: sample, parse, call, append. */
import { errorResult, samplingOf, shortenResults } from "@effect-grpo/core/internal"
import {
  Agent,
  type AgentError,
  type AgentTurn,
  type CompletedTrajectory,
  Environment,
  type EnvironmentError,
  type Episode,
  type FailedTrajectory,
  type MalformedCall,
  type Message,
  type PlaySettings,
  type SampleKey,
  type Task,
  type ToolCall,
  type ToolSpec,
  type Trajectory,
  type Transcript
} from "@effect-grpo/core"
import { Effect, Option, Result, type Scope } from "effect"
import { checkReplyTool, handIn } from "./reply.ts"

type Answered = Trajectory["calls"][number]

/** A session whose opening began before its episode did. */
export interface EarlySession {
  /** Takes the place of `Environment.open`, once. */
  readonly open: Effect.Effect<Episode, EnvironmentError, Scope.Scope>
  /** Whether a session that had not waited might have been spared this failure. */
  readonly mayBeStale: (error: EnvironmentError) => boolean
}

/** What has happened so far. It outlives the loop, so that a failed episode still shows how far it got. */
interface Log {
  readonly messages: Array<Message>
  /** What has come since the model's last turn, whole. */
  unseen: Array<Message>
  readonly calls: Array<Answered>
  readonly automaticCalls: Array<Answered>
  /** The last reward that the environment gave. */
  outcome: number
  tools: ReadonlyArray<ToolSpec>
  transcript: Transcript
  clipped: boolean
}

const isWellFormed = (call: ToolCall | MalformedCall): call is ToolCall => !("problem" in call)

const assistantMessage = ({ calls, content }: AgentTurn): Message => {
  const toolCalls = calls.filter(isWellFormed)
  return toolCalls.length === 0 ? { role: "assistant", content } : { role: "assistant", content, toolCalls }
}

const runTurns = Effect.fnUntraced(function* (
  task: Task,
  episode: Episode,
  key: SampleKey,
  settings: PlaySettings,
  log: Log
): Effect.fn.Return<CompletedTrajectory["ending"], AgentError | EnvironmentError, Agent | Scope.Scope> {
  const { maxCompletionLength, maxToolCallingIterations, maxToolResultLength, onReply } = settings
  yield* checkReplyTool(onReply, task, episode)
  const conversation = yield* (yield* Agent).open({
    key,
    tools: episode.tools,
    ...samplingOf(settings),
    maxCompletionLength,
    maxToolResultLength
  })
  log.tools = episode.tools
  log.unseen.push({ role: "user", content: episode.prompt })

  const record = (list: Array<Answered>, call: Answered): void => {
    list.push(call)
    log.outcome = call.reward ?? log.outcome
  }

  let rounds = 0
  let nudges = 0
  while (true) {
    const next = yield* conversation.next(log.unseen)
    if (Option.isNone(next)) return "token_limit"
    const turn = next.value
    log.messages.push(...(turn.shown ?? log.unseen), assistantMessage(turn))
    log.unseen = []
    log.transcript = yield* conversation.transcript
    log.clipped = turn.clipped

    if (turn.clipped) return "token_limit"
    // As in TRL, the model has one more turn after its last round, in which it can only reply.
    const mayCall = rounds !== maxToolCallingIterations
    if (turn.calls.length === 0) {
      if (yield* handIn(episode, turn.content, onReply, (call) => record(log.automaticCalls, call))) return "finished"
      if (onReply.action !== "nudge" || nudges === onReply.limit || !mayCall) return "replied"
      nudges++
      log.unseen.push({ role: "user", content: onReply.message })
      continue
    }
    if (!mayCall) return "turn_limit"

    rounds++
    for (const call of turn.calls) {
      const result = isWellFormed(call) ? yield* episode.call(call) : errorResult(call.problem)
      record(log.calls, { ...result, name: call.name })
      log.unseen.push({ role: "tool", name: call.name, content: result.text })
      if (result.finished) return "finished"
    }
  }
})

export const asFailed = (
  played: Omit<Trajectory, "ending" | "outcome">,
  error: FailedTrajectory["error"]
): Effect.Effect<FailedTrajectory> =>
  Effect.as(Effect.logWarning(`An episode of task ${played.task.index} failed, and is left out: ${error.message}`), {
    ...played,
    ending: "failed",
    outcome: null,
    error
  })

/**
 * Plays one episode, and closes its session and its sequence however it ends. If an early session may have gone stale,
 * the episode starts over in a new one, since the prompt can differ from one session to the next.
 */
export const playEpisode: (
  task: Task,
  place: Omit<SampleKey, "seed">,
  settings: PlaySettings,
  early?: EarlySession
) => Effect.Effect<Trajectory, AgentError, Agent | Environment> = Effect.fn("playEpisode")(
  function* (task, place, settings, early) {
    yield* Effect.annotateCurrentSpan(place)
    const log: Log = {
      messages: [],
      unseen: [],
      calls: [],
      automaticCalls: [],
      outcome: 0,
      tools: [],
      transcript: { tokens: [], mask: [], logprobs: [] },
      clipped: false
    }
    const open = early?.open ?? (yield* Environment).open(task)
    const ending = yield* open.pipe(
      Effect.flatMap((episode) => runTurns(task, episode, { seed: settings.seed, ...place }, settings, log)),
      Effect.scoped,
      Effect.map(Result.succeed),
      Effect.catchTags({
        EnvironmentError: (error) => Effect.succeed(Result.fail<FailedTrajectory["error"]>(error)),
        LanguageModelError: (error) =>
          error.reason === "Unauthorized" ? Effect.fail(error) : Effect.succeed(Result.fail(error))
      })
    )
    if (Result.isFailure(ending) && ending.failure._tag === "EnvironmentError" && early?.mayBeStale(ending.failure)) {
      yield* Effect.logInfo(
        `A prefetched session of task ${task.index} failed, so its episode starts over: ${ending.failure.message}`
      )
      return yield* playEpisode(task, place, settings)
    }

    const { outcome, transcript, unseen, ...rest } = log
    const messages = [...rest.messages, ...shortenResults(unseen, settings.maxToolResultLength)]
    const played = { task, ...rest, ...transcript, messages }

    if (Result.isFailure(ending)) return yield* asFailed(played, ending.failure)
    return { ...played, ending: ending.success, outcome }
  }
)
