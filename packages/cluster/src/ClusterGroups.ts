/** `Groups` on the workers of a cluster. This process is the driver: it keeps the adapter and the optimiser. */
import {
  type ModelFormatError,
  type ClusterError,
  type Group,
  type GroupPlan,
  Groups,
  InputError,
  Learner,
  type ModelFilesError
} from "@effect-grpo/core"
import { isEvaluation, makeGradientByGroup, milliseconds, RolloutBatch } from "@effect-grpo/core/internal"
import { Deferred, type Duration, Effect, Layer, type Redacted, Semaphore, Struct } from "effect"
import { randomUUID } from "node:crypto"
import { connect } from "./database.ts"
import { makeSnapshots, type Snapshot } from "./driver/adapter.ts"
import type { DriverContext, Member } from "./driver/supervise.ts"
import { dispatch } from "./driver/dispatch.ts"
import { Pool } from "./driver/Pool.ts"
import { watchWorkers } from "./driver/watchWorkers.ts"
import { layerDriver } from "./runners.ts"
import { modelFingerprint, type Fingerprint } from "./fingerprint.ts"
import { type Answer, floatsOf } from "./wire/jobs.ts"

/** Which cluster to drive, and what to tell its workers. */
export interface Options {
  /** The cluster's PostgreSQL. Without a password in it, that of `PGPASSWORD` is used. */
  readonly url: Redacted.Redacted
  /** How long a worker may be silent before its groups go to others. Default: 30 seconds. */
  readonly lease?: Duration.Input | undefined
  /** Plain JSON for the workers' `layer`. It is not encrypted, so keep secrets out. */
  readonly settings?: Readonly<Record<string, unknown>> | undefined
}

const transfersAtOnce = 8

const leaseOf = Effect.fnUntraced(function* ({ lease = "30 seconds" }: Options): Effect.fn.Return<number, InputError> {
  const time = yield* milliseconds("The cluster's lease", lease)
  if (time >= 1000 && time <= 3_600_000) return time
  return yield* new InputError({
    message: `The cluster's lease is ${time / 1000} s.`,
    remedy: "Give one of 1 to 3600 seconds."
  })
})

/** Checks the options and the database at once. A Layer does so only after the model is loaded. */
export const validate = (options: Options): Effect.Effect<void, ClusterError | InputError> =>
  Effect.scoped(Effect.all([leaseOf(options), connect(options.url)], { discard: true }))

const nameOf = (plan: GroupPlan): string =>
  `Group ${plan.group} of ${isEvaluation(plan) ? "the evaluation" : `step ${plan.step}`}`

/** Their own warnings are in the worker's log. */
const warnOfFailures = (group: Group, { address }: Member): Effect.Effect<void> => {
  const errors = group.trajectories.flatMap((trajectory) => (trajectory.ending === "failed" ? trajectory.error : []))
  return errors.length === 0
    ? Effect.void
    : Effect.logWarning(
        `${nameOf(group)}: ${errors.length} of ${group.size} episodes failed on the worker at ${address}. ${errors[0]!.message}`
      )
}

/** Gathers workers until the scope closes. It returns when the first is ready, and has said what it plays. */
const connectWorkers = Effect.fnUntraced(function* (options: Options, learner: Learner["Service"]) {
  const lease = yield* leaseOf(options)
  const database = yield* connect(options.url)

  const first = yield* Deferred.make<{ readonly fingerprint: Fingerprint; readonly described: Answer<"Describe"> }>()
  const asking = yield* Semaphore.make(1)
  let epochs = 0
  const context: DriverContext = {
    driver: randomUUID(),
    lease,
    run: { ...Struct.pick(learner.info, ["model", "revision", "lora", "quantize"]), settings: options.settings ?? {} },
    model: yield* modelFingerprint(learner),
    pool: new Pool(),
    gradientPool: new Pool(),
    transfers: yield* Semaphore.make(transfersAtOnce),
    nextEpoch: () => ++epochs,
    environment: Effect.fnUntraced(function* (link, fingerprint) {
      if (!Deferred.isDoneUnsafe(first))
        yield* Deferred.succeed(first, { fingerprint, described: yield* link.ask("Describe", null) })
      return (yield* Deferred.await(first)).fingerprint
    }, asking.withPermits(1))
  }
  const runners = yield* Layer.build(layerDriver(database, lease))
  const noUsableWorker = Deferred.await(yield* Effect.provideContext(watchWorkers(context, database.name), runners))
  const { described } = yield* Effect.raceFirst(Deferred.await(first), noUsableWorker)
  return { ...Struct.pick(context, ["pool", "gradientPool"]), described, noUsableWorker }
})

const make = Effect.fnUntraced(function* (options: Options) {
  const learner = yield* Learner
  const { described, gradientPool, noUsableWorker, pool } = yield* connectWorkers(options, learner)
  const snapshots = makeSnapshots(learner)
  const pinned = new Map<number, Snapshot>()
  /** The worker that played a group still has its activations, which spare the gradient a forward pass. */
  const players = new WeakMap<Group, Member>()
  let busySeconds: number | undefined

  const countBusyTime = ({ busySeconds: more }: Pick<Answer<"Play">, "busySeconds">): void => {
    if (more !== undefined) busySeconds = (busySeconds ?? 0) + more / Math.max(1, pool.size)
  }

  const playGroup = Effect.fnUntraced(function* (plan: GroupPlan) {
    const own = pinned.get(plan.step)
    const job = { kind: own ? "PlayPinned" : "Play", request: { plan }, name: nameOf(plan) } as const
    const { answer, member } = yield* dispatch(pool, own ?? (yield* snapshots.present), job)
    const { logprobGap, trajectories } = answer
    const group: Group = { ...plan, trajectories, ...(logprobGap !== undefined && { logprobGap }) }
    countBusyTime(answer)
    players.set(group, member)
    yield* warnOfFailures(group, member)
    return group
  })

  const play: Groups["Service"]["play"] = (plans, onGroup = () => Effect.void) =>
    Effect.forEach(plans, (plan) => Effect.tap(playGroup(plan), onGroup), { concurrency: "unbounded" }).pipe(
      Effect.raceFirst(noUsableWorker),
      Effect.withSpan("Groups.play")
    )

  const pin: Groups["Service"]["pin"] = Effect.fnUntraced(function* (step, files) {
    pinned.set(step, yield* snapshots.pin(step, files))
    yield* Effect.addFinalizer(() => Effect.sync(() => pinned.delete(step)))
  })

  // A gradient that is early waits on its worker.
  const byGroup = makeGradientByGroup(
    learner,
    0,
    Effect.fnUntraced(function* ({ group, isFresh, objective, room }) {
      const { answer } = yield* dispatch(gradientPool, yield* snapshots.present, {
        kind: "Gradient",
        request: Struct.omit(objective, ["_tag"]),
        name: `The gradient of ${nameOf(group).toLowerCase()}`,
        // After an update it has them no longer.
        preferred: isFresh ? players.get(group) : undefined,
        beforeFetching: room
      })
      countBusyTime(answer)
      return { ...answer, values: answer.values ? floatsOf(answer.values) : undefined }
    })
  )

  const gradient: Groups["Service"]["gradient"] = Effect.fn("Groups.gradient")(function* (groups, advantages, options) {
    yield* RolloutBatch.requireSampledTokens(groups)
    return yield* Effect.raceFirst(byGroup.gradient(groups, advantages, options), noUsableWorker)
  })

  const { heldOutTasks, tasks } = described
  return Groups.of({
    ...described,
    tasks: Effect.succeed(tasks),
    heldOutTasks: heldOutTasks && Effect.succeed(heldOutTasks),
    play,
    pin,
    gradient,
    startGradient: byGroup.startGradient,
    busySeconds: Effect.sync(() => busySeconds)
  })
})

/** The tasks, the chat and the rewards are the workers', so building it waits for the first worker. */
export const layer = (
  options: Options
): Layer.Layer<Groups, ModelFormatError | ClusterError | InputError | ModelFilesError, Learner> =>
  Layer.effect(Groups, make(options))
