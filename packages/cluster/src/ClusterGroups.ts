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
import { isEvaluation, milliseconds, RolloutBatch, samplingOf } from "@effect-grpo/core/internal"
import { Deferred, type Duration, Effect, Layer, type Redacted, Semaphore, Struct } from "effect"
import { randomUUID } from "node:crypto"
import { connect } from "./database.ts"
import { makeSnapshots } from "./driver/adapter.ts"
import type { DriverContext, Member } from "./driver/supervise.ts"
import { dispatch } from "./driver/dispatch.ts"
import { Pool } from "./driver/Pool.ts"
import { watchWorkers } from "./driver/watchWorkers.ts"
import { sumInOrder } from "./driver/sum.ts"
import { layerDriver } from "./runners.ts"
import { modelFingerprint, type Fingerprint } from "./fingerprint.ts"
import type { Answer } from "./wire/jobs.ts"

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
    run: { ...Struct.pick(learner.info, ["model", "revision", "lora"]), settings: options.settings ?? {} },
    model: yield* modelFingerprint(learner),
    pool: new Pool(),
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
  return { pool: context.pool, described, noUsableWorker }
})

const make = Effect.fnUntraced(function* (options: Options) {
  const learner = yield* Learner
  const { described, noUsableWorker, pool } = yield* connectWorkers(options, learner)
  const snapshot = makeSnapshots(learner)
  /** The worker that played a group still has its activations, which spare the gradient a forward pass. */
  const players = new WeakMap<Group, Member>()

  const play = Effect.fn("Groups.play")(function* (plans: ReadonlyArray<GroupPlan>) {
    const adapter = yield* snapshot
    return yield* Effect.forEach(
      plans,
      Effect.fnUntraced(function* (plan) {
        const { answer, member } = yield* dispatch(pool, adapter, {
          kind: "Play",
          request: { plan },
          name: nameOf(plan)
        })
        const group: Group = { ...plan, trajectories: answer.trajectories }
        players.set(group, member)
        yield* warnOfFailures(group, member)
        return group
      }),
      { concurrency: "unbounded" }
    )
  }, Effect.raceFirst(noUsableWorker))

  const gradient: Groups["Service"]["gradient"] = Effect.fn("Groups.gradient")(function* (groups, advantages, options) {
    yield* RolloutBatch.requireSampledTokens(groups)
    const adapter = yield* snapshot
    const work = RolloutBatch.rowsByGroup(groups, advantages, options)
      .map((rows, at) => ({ group: groups[at]!, rows }))
      .filter(({ rows }) => rows.length > 0)
    const { values, ...sums } = yield* sumInOrder(work, ({ group, rows }, room) =>
      dispatch(pool, adapter, {
        kind: "Gradient",
        request: { rows, ...samplingOf(group.settings), loss: options.loss },
        name: `The gradient of ${nameOf(group).toLowerCase()}`,
        // After an update it has them no longer.
        preferred: options.stale ? undefined : players.get(group),
        beforeFetching: room
      }).pipe(Effect.map(({ answer }) => answer))
    ).pipe(Effect.raceFirst(noUsableWorker))
    return { ...sums, handle: yield* learner.replication.importGradient(values) }
  })

  const { heldOutTasks, tasks } = described
  return Groups.of({
    ...described,
    tasks: Effect.succeed(tasks),
    heldOutTasks: heldOutTasks && Effect.succeed(heldOutTasks),
    play,
    gradient
  })
})

/** The tasks, the chat and the rewards are the workers', so building it waits for the first worker. */
export const layer = (
  options: Options
): Layer.Layer<Groups, ModelFormatError | ClusterError | InputError | ModelFilesError, Learner> =>
  Layer.effect(Groups, make(options))
