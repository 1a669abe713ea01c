/** An agent that has its own loop and tools, and reaches the model through OpenAI's API. See `docs/agents.md`. */
import {
  Agent,
  Chat,
  type ComputeError,
  EnvironmentError,
  InputError,
  Json,
  Policy,
  type Task,
  type Trajectory
} from "@effect-grpo/core"
import { listen } from "@effect-grpo/core/httpServer"
import {
  makeScrub,
  messageOf,
  milliseconds,
  quote,
  runEventually,
  sha256,
  startWatchdog
} from "@effect-grpo/core/internal"
import { Cause, Context, Deferred, type Duration, Effect, Formatter, Layer, Result, type Scope } from "effect"
import { randomBytes } from "node:crypto"
import { type Access, runCommand } from "./agent/command.ts"
import { makeCompleter, type PlayOptions } from "./agent/completer.ts"
import { History } from "./agent/History.ts"
import { playedOf } from "./agent/trajectory.ts"
import type { Completer } from "./api/Completer.ts"
import { makeRoutes } from "./api/routes.ts"

/** What an agent is given for one episode. */
export interface Input {
  /** The task's row. */
  // oxlint-disable-next-line typescript/no-explicit-any
  readonly task: Readonly<Record<string, any>>
  readonly baseURL: string
  /** The episode's own. It stops working when the episode ends. */
  readonly apiKey: string
  readonly model: string
  /** Aborts when the episode ends, as at its deadline. */
  readonly signal: AbortSignal
}

/** Plays one episode, and gives its reward. */
export type AgentFunction = (input: Input) => number | PromiseLike<number> | Effect.Effect<number, unknown>

/** What the agent is told, and how long it has. */
export interface Options {
  /** The name that it is given for the model. Default: "effect-grpo". */
  readonly model?: string | undefined
  /** For one episode. Default: 30 minutes. */
  readonly timeout?: Duration.Input | undefined
}

/** Where a command runs, besides. */
export interface CommandOptions extends Options {
  /** Default: this process's folder. */
  readonly cwd?: string | undefined
}

/** It fails with the rest of a sentence that begins "The agent". */
type Run = (task: Task, access: Access) => Effect.Effect<number, string, Scope.Scope>

const make = Effect.fnUntraced(function* (
  run: Run,
  { model = "effect-grpo", timeout = "30 minutes" }: Options
): Effect.fn.Return<Agent["Service"], InputError, Chat | Policy | Scope.Scope> {
  const services = Context.pick(Chat, Policy)(yield* Effect.context<Chat | Policy>())
  const duration = yield* milliseconds("The agent's timeout", timeout)
  /** By the digest of their key, so that the time of a look-up says nothing of the keys. */
  const episodes = new Map<string, Completer>()
  const { routes } = yield* makeRoutes(model, (key) => episodes.get(sha256(key)))
  const baseURL = `${yield* listen({}, routes)}/v1`

  let hasWarned = false
  const onOverride = (fields: ReadonlyArray<string>): Effect.Effect<void> => {
    if (hasWarned || fields.length === 0) return Effect.void
    hasWarned = true
    return Effect.logWarning(
      `The agent sets ${fields.join(" and ")}. The run's own sampling settings are used instead.`
    )
  }

  const play = Effect.fnUntraced(function* (
    task: Task,
    options: PlayOptions
  ): Effect.fn.Return<Trajectory, ComputeError> {
    const [history, apiKey] = [new History(), `sk-${randomBytes(24).toString("hex")}`]
    // The device's failure is not the agent's, whatever that makes of a 500.
    const broken = yield* Deferred.make<never, ComputeError>()
    const reward = yield* Effect.gen(function* () {
      const completer = yield* makeCompleter(history, options, {
        onOverride,
        onComputeError: (error) => Deferred.fail(broken, error)
      })
      yield* Effect.acquireRelease(
        Effect.sync(() => episodes.set(sha256(apiKey), completer)),
        () => Effect.sync(() => episodes.delete(sha256(apiKey)))
      )
      return yield* run(task, { baseURL, apiKey, model }).pipe(
        Effect.timeoutOrElse({ duration, orElse: () => Effect.fail(`did not end in ${duration / 1000} seconds`) }),
        Effect.filterOrFail(
          () => history.exchanges.length > 0,
          () => "gave a reward without an answer from the model that it was given"
        ),
        Effect.result,
        Effect.raceFirst(Deferred.await(broken))
      )
    }).pipe(Effect.scoped, Effect.provideContext(services))

    const played = playedOf(task, history)
    if (Result.isSuccess(reward)) return { ...played, ending: "finished", outcome: reward.success }
    const error = new EnvironmentError({
      reason: "NotScorable",
      message: `The agent ${quote(makeScrub([apiKey])(reward.failure))}`.replace(/(?<![.!?…])$/, "."),
      remedy:
        "Have the agent use the base URL and key that it is given, and end with a number, whatever the model wrote."
    })
    return { ...played, ending: "failed", outcome: null, error }
  })

  const playsWholeEpisodes = new InputError({
    message: "This agent plays whole episodes, and cannot take single turns.",
    remedy: "Use ChatAgent.layer for an environment's episodes, a judge or a simulated user."
  })
  return { chat: (yield* Chat).description, open: () => Effect.fail(playsWholeEpisodes), play }
})

const runFunction = (agent: AgentFunction): Run =>
  Effect.fnUntraced(function* (task, access) {
    const input = { ...access, task: Json.toPlain(task.spec) as Input["task"], signal: yield* Effect.abortSignal }
    const reward: unknown = yield* Effect.catchCause(
      runEventually(() => agent(input)),
      (cause) =>
        Cause.hasInterruptsOnly(cause) ? Effect.interrupt : Effect.fail(`threw: ${messageOf(Cause.squash(cause))}`)
    )
    return Number.isFinite(reward)
      ? (reward as number)
      : yield* Effect.fail(`gave ${Formatter.format(reward)}, which is not a finite number`)
  })

/** A function in this process. Of the `Environment`, only its tasks are used. */
export const layer = (agent: AgentFunction, options: Options = {}): Layer.Layer<Agent, InputError, Chat | Policy> =>
  Layer.effect(Agent, make(runFunction(agent), options))

/** A shell's command, with the row as JSON on its input, and `OPENAI_BASE_URL`, `OPENAI_API_KEY` and `OPENAI_MODEL`. */
export const layerCommand = (
  command: string,
  { cwd, ...options }: CommandOptions = {}
): Layer.Layer<Agent, InputError, Chat | Policy> =>
  Layer.effect(
    Agent,
    Effect.flatMap(startWatchdog(), (watchdog) =>
      make((task, access) => runCommand({ command, cwd }, task, access, watchdog), options)
    )
  )
