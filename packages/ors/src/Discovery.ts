import { EnvironmentError, InputError, type Task, type ToolSpec } from "@effect-grpo/core"
import { checkSelection, isIndex, milliseconds, quote, type TaskSelection } from "@effect-grpo/core/internal"
import { Array as Arr, Context, Duration, Effect, Layer, Predicate, Result } from "effect"
import type { Toolset } from "./client/replies.ts"
import type { Session } from "./client/session.ts"
import { type DiscoveryReport, probeAll, strictError, warnings } from "./discovery/probes.ts"
import { cacheSuccess, taskSource } from "./discovery/tasks.ts"
import { OrsClient } from "./OrsClient.ts"

export interface DiscoveryOptions extends TaskSelection {
  /** Default: the server's first environment. */
  readonly envName?: string | undefined
  /** Default: true. When false, only the shared tools are offered. */
  readonly discoverTaskTools?: boolean | undefined
  /** Offer this task's tools in every episode, instead of each task's own. */
  readonly taskToolsDiscoveryIndex?: number | undefined
  /** Default: false. When true, a failed probe is an error instead of a warning. */
  readonly strictDiscovery?: boolean | undefined
  /** For one probe, set-up included. Default: 5 minutes. */
  readonly probeDeadline?: Duration.Input | undefined
}

type Answer<A> = Effect.Effect<A, EnvironmentError>

/** The tasks and tools of one split of one environment. */
export class Discovery extends Context.Service<
  Discovery,
  {
    readonly envName: string
    readonly split: string
    /** The settings, for the run's record. */
    readonly description: Readonly<Record<string, unknown>>
    /** The chosen tasks. Only they are fetched. */
    readonly tasks: Answer<ReadonlyArray<Task>>
    /** Any one task of the split, chosen or not. */
    readonly task: (index: number) => Answer<Task>
    readonly sharedTools: Answer<ReadonlyArray<ToolSpec>>
    /** Whether the server announces a `score_group` route. */
    readonly scoresGroups?: Answer<boolean> | undefined
    /** The shared tools and those of the session's task; only the shared ones on a server that cannot list more. */
    readonly sessionTools: (session: Session) => Answer<Toolset>
    /** What every episode is offered, or undefined when each lists its own with `sessionTools`. */
    readonly fixedTools: Answer<Toolset | undefined>
    /** What short probe sessions find, and which of them failed. Episodes do not use this. */
    readonly report: Answer<DiscoveryReport>
    /** The report's tools. */
    readonly tools: Answer<ReadonlyArray<ToolSpec>>
  }
>()("effect-grpo/Discovery") {
  /** Contacts the server once, so that a wrong URL or name fails before anything else starts. */
  static readonly layer = (
    options: DiscoveryOptions = {}
  ): Layer.Layer<Discovery, EnvironmentError | InputError, OrsClient> => Layer.effect(Discovery, make(options))
}

const chooseEnvironment = (names: ReadonlyArray<string>, wanted: string | undefined): Answer<string> => {
  const name = wanted === undefined ? names[0] : names.find((name) => name.toLowerCase() === wanted.toLowerCase())
  if (name !== undefined) return Effect.succeed(name)
  return Effect.fail(
    new EnvironmentError({
      reason: "NotFound",
      message: `The server has no environment${wanted === undefined ? "" : ` "${wanted}"`}.`,
      remedy: names.length === 0 ? "Give the server an environment." : `Choose one of: ${quote(names.join(", "))}.`
    })
  )
}

const probeTooSlow = (deadline: number): EnvironmentError =>
  new EnvironmentError({
    reason: "Setup",
    message: `A probe for a task's tools took more than ${Duration.format(Duration.millis(deadline))}.`,
    remedy: "Read the environment server's log, or raise probeDeadline."
  })

const make = Effect.fnUntraced(function* (
  options: DiscoveryOptions
): Effect.fn.Return<Discovery["Service"], EnvironmentError | InputError, OrsClient> {
  const { discoverTaskTools = true, indices, numTasks, split = "train", taskToolsDiscoveryIndex: probeIndex } = options
  yield* checkSelection(options)
  if (probeIndex !== undefined && !isIndex(probeIndex)) {
    const remedy = "Give a whole number, counting from 0."
    return yield* new InputError({ message: `taskToolsDiscoveryIndex is ${probeIndex}.`, remedy })
  }
  const deadline = yield* milliseconds("probeDeadline", options.probeDeadline ?? "5 minutes")
  const client = yield* OrsClient
  const names = yield* client.environments
  const envName = names === undefined ? (options.envName ?? "") : yield* chooseEnvironment(names, options.envName)
  const shared = yield* cacheSuccess(client.tools(envName))
  if (names === undefined) yield* shared
  const { checkIndex, count, task, tasks } = yield* taskSource(client, envName, split, options)

  const warnOnce = yield* Effect.cached(
    Effect.logWarning("The server has no /task_tools route, so only the shared tools are offered.")
  )
  const sessionTools = (session: Session): Answer<Toolset> =>
    Effect.filterOrElse(session.tools, Predicate.isNotUndefined, () => Effect.andThen(warnOnce, shared))
  const probe = (index: number): Answer<Toolset> =>
    checkIndex(index).pipe(
      Effect.andThen(client.openSession({ envName, split, index })),
      // `openreward` lists tools without waiting for the set-up, and skips the teardown of one that is cut short.
      Effect.tap((session) => session.prompt),
      Effect.flatMap(sessionTools),
      Effect.timeoutOrElse({ duration: deadline, orElse: () => probeTooSlow(deadline) }),
      Effect.scoped
    )
  const fixedProbe = probeIndex === undefined ? undefined : yield* cacheSuccess(probe(probeIndex))

  const sharedTools = Effect.map(shared, ({ tools }) => tools)
  const probed = probeIndex === undefined ? [...new Set(indices ?? [0])].sort((a, b) => a - b) : [probeIndex]
  const report = yield* cacheSuccess(
    Effect.gen(function* () {
      const tools = yield* sharedTools
      const total = discoverTaskTools ? yield* Effect.result(count) : Result.succeed(0)
      const found = yield* probeAll(tools, Result.getOrNull(total) === 0 ? [] : probed, (index) =>
        Effect.map(Effect.andThen(Effect.fromResult(total), fixedProbe ?? probe(index)), (toolset) => toolset.tools)
      )
      if (options.strictDiscovery && Arr.isReadonlyArrayNonEmpty(found.failures))
        return yield* strictError(found.failures)
      for (const warning of warnings(found)) yield* Effect.logWarning(warning)
      return found
    })
  )

  return {
    envName,
    split,
    description: { envName, split, numTasks, indices, discoverTaskTools, taskToolsDiscoveryIndex: probeIndex },
    tasks,
    task,
    sharedTools,
    scoresGroups: Effect.map(shared, ({ scoresGroups = false }) => scoresGroups),
    sessionTools,
    fixedTools: discoverTaskTools ? (fixedProbe ?? Effect.undefined) : shared,
    report,
    tools: Effect.map(report, ({ tools }) => tools)
  }
})
