/** When a run is checkpointed, and how it returns to a checkpoint. */
import {
  type Checkpoint,
  type ModelFormatError,
  type ComputeError,
  Learner,
  RunStore,
  RunStoreError
} from "@effect-grpo/core"
import { Clock, Effect, Option, Schema, type Scope } from "effect"
import type { OptimizerSettings } from "./settings.ts"

/** A run between two steps. `state` is its method's. */
export interface RunState<State> {
  readonly step: number
  readonly skippedUpdates: number
  readonly state: State
}

/**
 * Runs what takes the learner and the store to the next step, and saves a checkpoint if one is due. It cannot be
 * interrupted, so the model in memory, the saved adapter and the logs always stand at the same step.
 */
export type Atomically<State> = <A extends RunState<State>, E, R>(
  commit: Effect.Effect<A, E, R>
) => Effect.Effect<A, E | ComputeError | RunStoreError, R>

/** The part of a state that is too large for JSON. */
export interface StateFiles<State> {
  readonly of: (state: State) => Checkpoint["files"]
  readonly into: (state: State, files: Checkpoint["files"]) => State
}

/** What a checkpoint keeps of a method's state. */
export interface StateFormat<State> {
  /** It must give plain JSON. */
  readonly state: Schema.Codec<State, unknown>
  readonly stateFiles?: StateFiles<State> | undefined
}

/** Sets a state's files apart from the learner's. */
const prefix = "trainer."

/** Steps can take minutes each, so `saveSteps` alone could put a night's work at risk. */
const longestGapMilliseconds = 10 * 60_000

export const restore = Effect.fnUntraced(function* <State>(
  { files, state, step }: Checkpoint,
  { state: schema, stateFiles }: StateFormat<State>
): Effect.fn.Return<RunState<State>, ModelFormatError | ComputeError | RunStoreError, Learner> {
  const saved = Schema.decodeUnknownOption(Schema.Struct({ skippedUpdates: Schema.Int, state: schema }))(state)
  if (Option.isNone(saved)) {
    const message = `The checkpoint of step ${step} does not hold this trainer's state.`
    return yield* new RunStoreError({
      reason: "Damaged",
      message,
      remedy: "Resume with the command that began the run."
    })
  }
  const own = new Map(
    [...files].flatMap(([name, bytes]) => (name.startsWith(prefix) ? [[name.slice(prefix.length), bytes]] : []))
  )
  yield* (yield* Learner).restore(new Map([...files].filter(([name]) => !name.startsWith(prefix))))
  yield* Effect.logInfo(`Resuming after step ${step}.`)
  return { step, ...saved.value, ...(stateFiles && { state: stateFiles.into(saved.value.state, own) }) }
})

/** When the scope closes, for whatever reason, the last whole step is checkpointed if the device and the disk allow. */
export const makeCheckpointer = Effect.fnUntraced(function* <State>(
  start: RunState<State>,
  { state: schema, stateFiles }: StateFormat<State>,
  isSaved: boolean,
  { maxSteps, saveSteps, saveTotalLimit }: OptimizerSettings
): Effect.fn.Return<Atomically<State>, ComputeError | RunStoreError, Learner | RunStore | Scope.Scope> {
  const learner = yield* Learner
  const store = yield* RunStore
  let saved = { step: start.step, time: yield* Clock.currentTimeMillis }
  let unsaved: RunState<State> | undefined

  const save = Effect.fn("Trainer.checkpoint")(function* ({ skippedUpdates, step, ...own }: RunState<State>) {
    const state = yield* Effect.orDie(Schema.encodeEffect(schema)(own.state))
    const files = new Map(yield* learner.state)
    for (const [name, bytes] of stateFiles?.of(own.state) ?? []) files.set(prefix + name, bytes)
    yield* store.saveCheckpoint({ step, state: { skippedUpdates, state }, files }, saveTotalLimit)
    saved = { step, time: yield* Clock.currentTimeMillis }
  })

  const saveOnLeaving = (current: RunState<State>): Effect.Effect<void> =>
    Effect.catch(save(current), ({ message }) =>
      Effect.logWarning(`Step ${current.step} has no checkpoint, so the run resumes after ${saved.step}. ${message}`)
    )

  if (!isSaved) yield* save(start)
  yield* Effect.addFinalizer(() => (unsaved ? saveOnLeaving(unsaved) : Effect.void))

  return Effect.fnUntraced(function* (commit) {
    // A commit that fails may leave the learner a step ahead of the logs.
    unsaved = undefined
    const current = yield* commit
    const isOverdue = (yield* Clock.currentTimeMillis) - saved.time >= longestGapMilliseconds
    if (current.step % saveSteps === 0 || current.step === maxSteps || isOverdue) yield* save(current)
    else unsaved = current
    return current
  }, Effect.uninterruptible)
})
