import { EnvironmentError, InputError, Json, type Task, type ToolSpec } from "@effect-grpo/core"
import { Context, Effect, Layer, Semaphore } from "effect"
import { OrsClient, type Session } from "./OrsClient.ts"
import { checkSelection, isIndex, noSuchSplit, noSuchTask, type TaskSelection } from "@effect-grpo/core/internal"

export interface DiscoveryOptions extends TaskSelection {
  /** Default: the server's first environment. */
  readonly envName?: string | undefined
  /** Default: true. When false, only the shared tools are offered. */
  readonly discoverTaskTools?: boolean | undefined
  /** Offer this task's tools in every episode, instead of each task's own. */
  readonly taskToolsDiscoveryIndex?: number | undefined
}

type Answer<A> = Effect.Effect<A, EnvironmentError>
type Tools = ReadonlyArray<ToolSpec>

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
    readonly sharedTools: Answer<Tools>
    /** The shared tools and those of the session's task. */
    readonly sessionTools: (session: Session) => Answer<Tools>
    /** What every episode is offered, or undefined when each lists its own with `sessionTools`. */
    readonly fixedTools: Answer<Tools | undefined>
    /** The discovered tools: those of short probe sessions, merged by name. Episodes do not use this. */
    readonly tools: Answer<Tools>
  }
>()("effect-grpo/Discovery") {
  /** Contacts the server once, so that a wrong URL or name fails before anything else starts. */
  static readonly layer = (
    options: DiscoveryOptions = {}
  ): Layer.Layer<Discovery, EnvironmentError | InputError, OrsClient> => Layer.effect(Discovery, make(options))
}

const concurrentTaskRequests = 8
const concurrentProbes = 4

/** Runs `effect` until it has succeeded once. Unlike `Effect.cached`, it does not remember a failure. */
const once = <A, E>(effect: Effect.Effect<A, E>): Effect.Effect<A, E> => {
  let known: Effect.Effect<A> | undefined
  const remember = (value: A): Effect.Effect<A> => (known = Effect.succeed(value))
  return Semaphore.makeUnsafe(1).withPermit(Effect.suspend(() => known ?? Effect.flatMap(effect, remember)))
}

const chooseEnvironment = (names: ReadonlyArray<string>, wanted: string | undefined): Answer<string> => {
  const name = wanted === undefined ? names[0] : names.find((name) => name.toLowerCase() === wanted.toLowerCase())
  if (name !== undefined) return Effect.succeed(name)
  return Effect.fail(
    new EnvironmentError({
      reason: "NotFound",
      message: `The server has no environment${wanted === undefined ? "" : ` "${wanted}"`}.`,
      remedy: names.length === 0 ? "Give the server an environment." : `Choose one of: ${names.join(", ")}.`
    })
  )
}

/** The first spec of each name wins. */
const mergeByName = Effect.fnUntraced(function* (specs: Tools): Effect.fn.Return<Tools> {
  const merged = new Map<string, ToolSpec>()
  const conflicts = new Set<string>()
  for (const spec of specs) {
    const first = merged.get(spec.name)
    if (first === undefined) merged.set(spec.name, spec)
    else if (Json.stringify(first.inputSchema) !== Json.stringify(spec.inputSchema)) conflicts.add(spec.name)
  }
  for (const name of conflicts) yield* Effect.logWarning(`Tasks give "${name}" different schemas; the first is kept.`)
  return [...merged.values()]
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
  const client = yield* OrsClient
  const envName = yield* chooseEnvironment(yield* client.environments, options.envName)

  // A server says only "Invalid split", so a refusal is worth one more request to name the valid ones.
  const explainSplit = (refusal: EnvironmentError): Answer<never> =>
    Effect.matchEffect(client.splits(envName), {
      onFailure: () => refusal,
      onSuccess: (splits) => (splits.includes(split) ? refusal : noSuchSplit(split, splits))
    })
  const isRefusal = (error: EnvironmentError): boolean => error.reason === "Refused"
  const count = once(Effect.catchIf(client.numTasks(envName, split), isRefusal, explainSplit))
  const checkIndex = (index: number): Answer<void> =>
    Effect.flatMap(count, (total) => (isIndex(index) && index < total ? Effect.void : noSuchTask(split, index, total)))

  const task = (index: number): Answer<Task> =>
    checkIndex(index).pipe(
      Effect.andThen(client.task({ envName, split, index })),
      Effect.map((spec) => ({ index, spec }))
    )
  const tasksAt = (chosen: ReadonlyArray<number>): Answer<ReadonlyArray<Task>> =>
    Effect.forEach(chosen, task, { concurrency: concurrentTaskRequests })
  const firstTasks = (limit: number): Answer<ReadonlyArray<Task>> =>
    Effect.flatMap(count, (total) => tasksAt(Array.from({ length: Math.min(limit, total) }, (_, at) => at)))
  const allTasks = client.tasks(envName, split).pipe(
    Effect.map((specs) => specs.map((spec, index) => ({ index, spec }))),
    Effect.catchIf(isRefusal, () => firstTasks(Infinity))
  )

  const sharedTools = once(client.tools(envName))
  const sessionTools = (session: Session): Answer<Tools> => session.tools
  const probe = (index: number): Answer<Tools> =>
    checkIndex(index).pipe(
      Effect.andThen(client.openSession({ envName, split, index })),
      Effect.flatMap(sessionTools),
      Effect.scoped
    )
  const fixedProbe = probeIndex === undefined ? undefined : once(probe(probeIndex))

  const skipOnFailure = (probing: Answer<Tools>): Effect.Effect<Tools> =>
    Effect.catch(probing, (error) =>
      Effect.as(Effect.logWarning(`A probe for task tools failed. ${error.message}`), [])
    )
  const discovered = Effect.gen(function* () {
    const shared = yield* sharedTools
    const probes = fixedProbe ? [fixedProbe] : [...new Set(indices ?? [0])].sort((a, b) => a - b).map(probe)
    const found = yield* Effect.forEach(probes, skipOnFailure, { concurrency: concurrentProbes })
    const probed = yield* mergeByName(found.flat())
    return [...probed, ...shared.filter(({ name }) => !probed.some((spec) => spec.name === name))]
  })

  return {
    envName,
    split,
    description: { envName, split, numTasks, indices, discoverTaskTools, taskToolsDiscoveryIndex: probeIndex },
    tasks: once(indices ? tasksAt(indices) : numTasks === undefined ? allTasks : firstTasks(numTasks)),
    task,
    sharedTools,
    sessionTools,
    fixedTools: discoverTaskTools ? (fixedProbe ?? Effect.undefined) : sharedTools,
    tools: discoverTaskTools ? once(discovered) : sharedTools
  }
})
