/** The jobs themselves, for one run. */
import { isEvaluation, messageOf } from "@effect-grpo/core/internal"
import { type Gradient, Groups, Learner } from "@effect-grpo/core"
import { Context, Deferred, Effect, Layer, Predicate, Scope, Struct } from "effect"
import { modelFingerprint, environmentFingerprint } from "../fingerprint.ts"
import { type Answer, type JobError, type JobKind, type Request, Unfit } from "../wire/jobs.ts"

export type Work = { readonly [Kind in JobKind]: (request: Request<Kind>) => Effect.Effect<Answer<Kind>, JobError> }

export interface WorkOptions {
  readonly groupsAtOnce: number
  readonly layer: (run: Request<"SetUp">) => Layer.Layer<Groups | Learner, unknown>
}

interface Loaded {
  readonly groups: Groups["Service"]
  readonly learner: Learner["Service"]
  readonly described: Answer<"Describe">
  readonly setUp: Answer<"SetUp">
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
  return {
    groups,
    learner,
    described,
    setUp: { groupsAtOnce, model: yield* modelFingerprint(learner), environment: environmentFingerprint(described) }
  }
})

const valuesOf = (learner: Learner["Service"], gradient: Gradient): Effect.Effect<Uint8Array | null, JobError> =>
  Effect.map(learner.replication.exportGradient(gradient), (values) =>
    values.every((value) => value === 0) ? null : new Uint8Array(values.buffer, values.byteOffset, values.byteLength)
  )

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

  /** Checked again at the end, since nothing that an adapter's change overlapped may count. */
  const under = <A extends object>(
    version: number,
    work: (loaded: Loaded) => Effect.Effect<A, JobError, Scope.Scope>
  ): Effect.Effect<A & { readonly version: number }, JobError> =>
    requireVersion(version).pipe(
      Effect.andThen(Effect.flatMap(ready, work)),
      Effect.scoped,
      Effect.tap(requireVersion(version)),
      Effect.map((answer) => ({ ...answer, version }))
    )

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
      const files = new Map(Object.entries(changed).map(([name, bytes]) => [name, bytes ?? adapter.files.get(name)!]))
      adapter = { ...adapter, version: undefined }
      yield* Effect.mapError(learner.restore(files), unfit)
      adapter = { version, files }
      return null
    }),

    Play: ({ plan, version }) =>
      under(
        version,
        Effect.fnUntraced(function* ({ groups }) {
          yield* Effect.logInfo(
            `Playing group ${plan.group} of ${isEvaluation(plan) ? "an evaluation" : `step ${plan.step}`}.`
          )
          return { trajectories: (yield* groups.play([plan]))[0]!.trajectories }
        })
      ),

    Gradient: ({ version, ...objective }) =>
      under(
        version,
        Effect.fnUntraced(function* ({ learner }) {
          const gradient = yield* learner.gradient({ _tag: "Grpo", ...objective })
          return { ...Struct.omit(gradient, ["handle"]), values: yield* valuesOf(learner, gradient) }
        })
      )
  }
})
