/** The jobs themselves, for one run. */
import { gradientPart, isEvaluation, messageOf } from "@effect-grpo/core/internal"
import { type GroupPlan, Groups, Learner } from "@effect-grpo/core"
import { Context, Deferred, Effect, Layer, Predicate, Scope } from "effect"
import { modelFingerprint, environmentFingerprint } from "../fingerprint.ts"
import { type Answer, type JobError, type JobKind, type Request, Unfit } from "../wire/jobs.ts"

/** A job's scope lasts until the driver drops it. */
export type Work = {
  readonly [Kind in JobKind]: (request: Request<Kind>) => Effect.Effect<Answer<Kind>, JobError, Scope.Scope>
}

export interface WorkOptions {
  readonly groupsAtOnce: number
  readonly layer: (run: Request<"SetUp">) => Layer.Layer<Groups | Learner, unknown>
}

interface Loaded {
  readonly groups: Groups["Service"]
  readonly learner: Learner["Service"]
  readonly described: Answer<"Describe">
  readonly setUp: Answer<"SetUp">
  /** Since it was last asked. */
  readonly busySeconds: Effect.Effect<number | undefined>
}

const unfit = (error: unknown): Unfit =>
  new Unfit({
    message: `${messageOf(error)}${Predicate.hasProperty(error, "remedy") ? ` ${String(error.remedy)}` : ""}`
  })

const load = Effect.fnUntraced(function* (
  { groupsAtOnce, layer }: WorkOptions,
  run: Request<"SetUp">
): Effect.fn.Return<Loaded, unknown, Scope.Scope> {
  yield* Effect.logInfo(`Setting up a run of ${run.model}.`)
  const services = yield* Layer.build(Layer.fresh(layer(run)))
  const groups = Context.get(services, Groups)
  const learner = Context.get(services, Learner)
  const { chat, description, rewards } = groups
  const heldOutTasks = groups.heldOutTasks && (yield* groups.heldOutTasks)
  const described = { description, chat, rewards, tasks: yield* groups.tasks, heldOutTasks }
  const { busySeconds = Effect.undefined } = groups
  let reported = (yield* busySeconds) ?? 0
  return {
    groups,
    learner,
    described,
    busySeconds: Effect.map(busySeconds, (total) => {
      const before = reported
      reported = total ?? 0
      return total === undefined ? undefined : total - before
    }),
    setUp: { groupsAtOnce, model: yield* modelFingerprint(learner), environment: environmentFingerprint(described) }
  }
})

const play = Effect.fnUntraced(function* ({ groups }: Loaded, plan: GroupPlan) {
  yield* Effect.logInfo(`Playing group ${plan.group} of ${isEvaluation(plan) ? "an evaluation" : `step ${plan.step}`}.`)
  const { logprobGap, trajectories } = (yield* groups.play([plan]))[0]!
  return { trajectories, logprobGap }
})

/** What the run needs is built by the first `SetUp`, and lasts until the scope closes. */
export const makeWork = Effect.fnUntraced(function* (options: WorkOptions): Effect.fn.Return<Work, never, Scope.Scope> {
  const scope = yield* Effect.scope
  const loaded = yield* Deferred.make<Loaded, Unfit>()
  const ready = Deferred.await(loaded)
  let isLoading = false
  let adapter: { readonly version: number | undefined; readonly files: ReadonlyMap<string, Uint8Array> } = {
    version: undefined,
    files: new Map()
  }

  const requireVersion = (version: number): Effect.Effect<void, Unfit> =>
    Effect.suspend(() =>
      adapter.version === version
        ? Effect.void
        : Effect.fail(new Unfit({ message: `It holds version ${adapter.version} of the adapter, and not ${version}.` }))
    )

  /** By step, the latest job that pins its adapter. */
  const pins = new Map<number, object>()

  const requirePin = (step: number): Effect.Effect<void, Unfit> =>
    Effect.suspend(() =>
      pins.has(step) ? Effect.void : Effect.fail(new Unfit({ message: `It holds no adapter for step ${step}.` }))
    )

  const withKnown = (changed: Request<"Load">["files"]): ReadonlyMap<string, Uint8Array> =>
    new Map(Object.entries(changed).map(([name, bytes]) => [name, bytes ?? adapter.files.get(name)!]))

  /** Checked again at the end, since nothing that an adapter's change overlapped may count. */
  const under = Effect.fnUntraced(function* <A extends object>(
    version: number,
    require: typeof requireVersion,
    work: (loaded: Loaded) => Effect.Effect<A, JobError, Scope.Scope>
  ) {
    yield* require(version)
    const loaded = yield* ready
    const answer = yield* Effect.scoped(work(loaded))
    yield* require(version)
    return { ...answer, version, busySeconds: yield* loaded.busySeconds }
  })

  return {
    SetUp: Effect.fnUntraced(function* (run) {
      if (!isLoading) {
        isLoading = true
        // In the run's scope, so that it goes on while the driver is out of touch.
        yield* load(options, run).pipe(
          Effect.mapError(unfit),
          Effect.catchDefect((defect) => Effect.fail(unfit(defect))),
          Effect.provideService(Scope.Scope, yield* Scope.fork(scope)),
          Deferred.into(loaded),
          Effect.forkIn(scope)
        )
      }
      return (yield* ready).setUp
    }),

    Describe: () => Effect.map(ready, ({ described }) => described),

    Load: Effect.fnUntraced(function* ({ files: changed, version }) {
      const { learner } = yield* ready
      const files = withKnown(changed)
      adapter = { ...adapter, version: undefined }
      yield* Effect.mapError(learner.restore(files), unfit)
      adapter = { version, files }
      return null
    }),

    Pin: Effect.fnUntraced(function* ({ files, step }) {
      const { pin } = (yield* ready).groups
      if (pin === undefined) return yield* new Unfit({ message: "Its Groups cannot play with an earlier adapter." })
      yield* Effect.mapError(pin(step, withKnown(files)), unfit)
      const own = {}
      pins.set(step, own)
      yield* Effect.addFinalizer(() => Effect.sync(() => pins.get(step) === own && pins.delete(step)))
      return null
    }),

    Play: ({ plan, version }) => under(version, requireVersion, (loaded) => play(loaded, plan)),

    PlayPinned: ({ plan, version }) => under(version, requirePin, (loaded) => play(loaded, plan)),

    Gradient: ({ version, ...objective }) =>
      under(version, requireVersion, ({ learner }) =>
        Effect.map(gradientPart(learner, { _tag: "Grpo", ...objective }), ({ values, ...sums }) => ({
          ...sums,
          values: values ? new Uint8Array(values.buffer, values.byteOffset, values.byteLength) : null
        }))
      )
  }
})
