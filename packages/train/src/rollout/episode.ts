/** One episode: sample, parse, call, append. */
import {
  assistantMessage,
  checkReward,
  errorResult,
  isWellFormed,
  messagesOf,
  quote,
  samplingOf,
  shortenResults
} from "@effect-grpo/core/internal"
import {
  Agent,
  type AgentError,
  type CompletedTrajectory,
  Environment,
  EnvironmentError,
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
import { Effect, Exit, identity, Option, Predicate, Result, Scope } from "effect"
import { timedCall } from "../run/diagnostics.ts"
import { waitingFor, warnOnce } from "./monitor.ts"
import { checkReplyTool, handIn } from "./reply.ts"

type Answered = Trajectory["calls"][number]

/** A session whose opening began before its episode did. */
export interface EarlySession {
  /** Takes the place of `Environment.open`, once. */
  readonly open: Effect.Effect<Episode, EnvironmentError, Scope.Scope>
  /** Whether a session that had not waited might have been spared this failure. */
  readonly mayBeStale: (error: EnvironmentError) => boolean
}

/** A trajectory, with what its reward must know of its episode. */
export interface PlayedEpisode extends Pick<Episode, "dir"> {
  readonly trajectory: Trajectory
  readonly ungraded: boolean
}

/** What has happened so far. It outlives the loop, so that a failed episode still shows how far it got. */
interface Log {
  readonly messages: Array<Message>
  /** What has come since the model's last turn, whole. */
  unseen: Array<Message>
  readonly calls: Array<Answered>
  readonly automaticCalls: Array<Answered>
  promptMessages?: number
  outcome: number
  tools: ReadonlyArray<ToolSpec>
  transcript: Transcript
  clipped: boolean
}

const notRun = (call: ToolCall | MalformedCall): Answered =>
  isWellFormed(call)
    ? { name: call.name, text: "", reward: null, finished: false, isError: false }
    : { name: call.name, ...errorResult(call.problem) }

/** What an episode says of itself. A spread would miss the getters of a class. */
export const partsOf = ({ dir, endsAtCalls, messages, prompt, tools, ungraded }: Episode): Omit<Episode, "call"> => ({
  dir,
  endsAtCalls,
  messages,
  prompt,
  tools,
  ungraded
})

/** Whatever the environment, a call is timed, a slow one is shown and a reward is a number. */
const watched = (episode: Episode, { call, submit } = episode): Episode => ({
  ...partsOf(episode),
  call: (one) =>
    (episode.tools.some(({ name }) => name === one.name) ? timedCall(one.name, call(one)) : call(one)).pipe(
      waitingFor(`the tool ${quote(one.name)}`),
      Effect.flatMap((result) => checkReward(one.name, result))
    ),
  submit:
    submit && ((reply) => Effect.flatMap(waitingFor("the grader")(submit(reply)), (result) => checkReward("", result)))
})

const runTurns = Effect.fnUntraced(function* (
  task: Task,
  episode: Episode,
  key: SampleKey,
  settings: PlaySettings,
  log: Log
): Effect.fn.Return<CompletedTrajectory["ending"], AgentError | EnvironmentError, Agent | Scope.Scope> {
  const { maxCompletionLength, maxToolCallingIterations, maxToolResultLength, onReply } = settings
  yield* checkReplyTool(onReply, task, episode)
  const agent = yield* Agent
  const waitingForModel = agent.model === undefined ? identity : waitingFor(`the model ${agent.model}`)
  const conversation = yield* agent.open({
    key,
    tools: episode.tools,
    ...samplingOf(settings),
    maxCompletionLength,
    maxToolResultLength
  })
  log.tools = episode.tools
  log.unseen.push(...messagesOf(episode, settings.system))
  if (log.unseen.length > 1) log.promptMessages = log.unseen.length

  const record = (list: Array<Answered>, call: Answered): void => {
    list.push(call)
    if (Predicate.isNumber(call.reward)) log.outcome = call.reward + (settings.outcome === "sum" ? log.outcome : 0)
  }

  let rounds = 0
  let nudges = 0
  while (true) {
    const next = yield* waitingForModel(conversation.next(log.unseen))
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
      const answer = yield* handIn(episode, turn.content, onReply, (call) => record(log.automaticCalls, call))
      if (answer?.finished) return "finished"
      if (answer?.isUserTurn) {
        log.unseen.push({ role: "user", content: answer.text })
        continue
      }
      if (onReply.action !== "nudge" || nudges === onReply.limit || !mayCall) return "replied"
      nudges++
      log.unseen.push({ role: "user", content: onReply.message })
      continue
    }
    if (episode.endsAtCalls) {
      log.calls.push(...turn.calls.map(notRun))
      return "finished"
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

type Failure = Pick<FailedTrajectory, "error" | "promptError">

/** A prompt that the model cannot be given is its task's fault, and no reason to end the run. */
const unusablePrompt = ({ index }: Task, promptError: NonNullable<Failure["promptError"]>): Failure => ({
  promptError,
  error: new EnvironmentError({
    reason: promptError._tag === "ContextOverflow" ? "TooLarge" : "Setup",
    message: `Task ${index} is left out. ${promptError.message}`,
    remedy: promptError.remedy
  })
})

/**
 * Plays one episode, and closes its sequence and its session however it ends; only a session whose folder the reward
 * will need lasts as long as the scope. If an early session may have gone stale, the episode starts over in a new one,
 * since the prompt can differ from one session to the next.
 */
export const playEpisode: (
  task: Task,
  place: Omit<SampleKey, "seed">,
  settings: PlaySettings,
  early?: EarlySession
) => Effect.Effect<PlayedEpisode, AgentError, Agent | Environment | Scope.Scope> = Effect.fn("playEpisode")(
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
    const failing = (failure: Failure): Effect.Effect<Result.Result<never, Failure>> =>
      Effect.succeed(Result.fail(failure))
    const session = yield* Scope.fork(yield* Effect.scope)
    let about: Omit<PlayedEpisode, "trajectory"> = { ungraded: false }
    const ending = yield* Scope.provide(open, session).pipe(
      waitingFor(`the set-up of task ${task.index}`, "a set-up"),
      Effect.flatMap((episode) => {
        about = { dir: episode.dir, ungraded: episode.ungraded ?? (episode.tools.length === 0 && !episode.submit) }
        return Effect.scoped(runTurns(task, watched(episode), { seed: settings.seed, ...place }, settings, log))
      }),
      Effect.onExit((exit) => (Exit.isSuccess(exit) && about.dir ? Effect.void : Scope.close(session, exit))),
      Effect.map(Result.succeed),
      Effect.catchTag(["ContextOverflow", "ChatError"], (error) =>
        log.messages.length === 0 ? failing(unusablePrompt(task, error)) : Effect.fail(error)
      ),
      Effect.catchTags({
        EnvironmentError: (error) => failing({ error }),
        LanguageModelError: (error) => (error.reason === "Unauthorized" ? Effect.fail(error) : failing({ error }))
      })
    )
    const { error, promptError } = Result.getOrElse(Result.flip(ending), (): Partial<Failure> => ({}))
    if (error?._tag === "EnvironmentError" && !promptError && early?.mayBeStale(error)) {
      yield* Effect.logInfo(
        `A prefetched session of task ${task.index} failed, so its episode starts over: ${error.message}`
      )
      return yield* playEpisode(task, place, settings)
    }

    const { outcome, transcript, unseen, ...rest } = log
    const messages = [...rest.messages, ...shortenResults(unseen, settings.maxToolResultLength)]
    const played = { task, ...rest, ...transcript, messages }

    if (Result.isSuccess(ending)) return { ...about, trajectory: { ...played, ending: ending.success, outcome } }
    if (!promptError) return { ...about, trajectory: yield* asFailed(played, ending.failure.error) }
    yield* warnOnce(error!.message, `${error!.message} ${promptError.remedy}`)
    return { ...about, trajectory: { ...played, ending: "failed", outcome: null, ...ending.failure } }
  }
)
