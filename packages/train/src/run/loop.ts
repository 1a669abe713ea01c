/** What every way of training shares: the run's record, the optimiser step, checkpoints and progress. */
import {
  type ModelFormatError,
  type ComputeError,
  type EvaluationSummary,
  type Gradient,
  type InputError,
  Learner,
  type Metrics,
  Progress,
  type RunRecord,
  RunStore,
  type RunStoreError,
  type StepResult
} from "@effect-grpo/core"
import { Duration, Effect, Record, type Schema, type Scope, Stream } from "effect"
import { makeCheckpointer, restore, type RunState } from "./checkpointing.ts"
import { isOpenEnded, learningRateAt } from "./schedule.ts"
import { incidentalSettings, type OptimizerSettings } from "./settings.ts"

/** A step's work, short of the update. Without a gradient the adapter and the optimiser stay as they are. */
export interface Prepared<State> extends Pick<StepResult, "metrics" | "trajectories"> {
  readonly gradient?: (Gradient & { readonly normaliser: number }) | undefined
  /** For the next step. */
  readonly state: State
}

export interface Method<State, E> {
  readonly run: RunRecord & { readonly settings: OptimizerSettings }
  /** All that one step hands to the next, which must be plain JSON. */
  readonly state: Schema.Decoder<State>
  readonly initial: State
  /** The loss compares the adapter with the one that the run began with. */
  readonly usesReference?: boolean
  readonly prepare: (step: number, state: State) => Effect.Effect<Prepared<State>, E, Scope.Scope>
  /** Runs and records whatever evaluation is due after so many steps. */
  readonly evaluate?: (steps: number) => Effect.Effect<ReadonlyArray<EvaluationSummary>, E>
}

export const timed = <A, E, R>(effect: Effect.Effect<A, E, R>): Effect.Effect<[seconds: number, result: A], E, R> =>
  Effect.map(Effect.timed(effect), ([duration, result]) => [Duration.toSeconds(duration), result])

const update = Effect.fnUntraced(function* (
  gradient: NonNullable<Prepared<unknown>["gradient"]>,
  learningRate: number,
  settings: OptimizerSettings
): Effect.fn.Return<Metrics, ComputeError | InputError, Learner> {
  const [seconds, { gradNorm }] = yield* timed(
    (yield* Learner).apply(gradient, {
      normaliser: gradient.normaliser,
      learningRate,
      maxGradNorm: settings.maxGradNorm,
      beta1: settings.adamBeta1,
      beta2: settings.adamBeta2,
      epsilon: settings.adamEpsilon,
      weightDecay: settings.weightDecay
    })
  )
  return {
    loss: gradient.loss / gradient.normaliser,
    grad_norm: gradNorm,
    entropy: gradient.entropy / gradient.tokens,
    "time/update": seconds
  }
})

const remark = ({ loss, outcome }: Metrics): string =>
  [outcome !== undefined && `outcome ${outcome.toFixed(2)}`, loss !== undefined && `loss ${loss.toFixed(4)}`]
    .filter(Boolean)
    .join(", ") || "no update"

/** Updates the adapter, and stores the step. */
const commit = Effect.fnUntraced(function* <State>(
  before: RunState<State>,
  [seconds, { gradient, state, trajectories, ...prepared }]: readonly [number, Prepared<State>],
  settings: OptimizerSettings
): Effect.fn.Return<RunState<State> & StepResult, ComputeError | InputError | RunStoreError, Learner | RunStore> {
  const store = yield* RunStore
  const step = before.step + 1
  const learningRate = learningRateAt(step, settings)
  const updated = gradient ? yield* update(gradient, learningRate, settings) : {}
  const isSkipped = gradient !== undefined && !Number.isFinite(updated.grad_norm)
  if (isSkipped) yield* Effect.logWarning(`The gradient of step ${step} is not finite, so its update was skipped.`)
  const skippedUpdates = before.skippedUpdates + Number(isSkipped)
  const all: Metrics = {
    ...updated,
    learning_rate: learningRate,
    skipped_updates: skippedUpdates,
    step_time: seconds + (updated["time/update"] ?? 0),
    ...prepared.metrics
  }
  const result = { step, metrics: Record.filter(all, (value) => Number.isFinite(value)), trajectories }
  yield* store.saveAdapter(yield* (yield* Learner).adapterFiles)
  yield* store.recordStep(result)
  return { ...result, skippedUpdates, state }
})

/** Records or resumes the run, then for each step prepares it, updates the adapter, and stores both. */
export const trainingLoop = <State, E>(
  method: Method<State, E>
): Stream.Stream<StepResult, E | ModelFormatError | ComputeError | InputError | RunStoreError, Learner | RunStore> =>
  Effect.gen(function* () {
    const { evaluate = () => Effect.succeed([]), prepare, run } = method
    const { settings } = run
    const learner = yield* Learner
    const store = yield* RunStore

    const checkpoint = yield* store.begin(run, [...incidentalSettings, ...(isOpenEnded(settings) ? ["maxSteps"] : [])])
    let current: RunState<State> = { step: 0, skippedUpdates: 0, state: method.initial }
    if (checkpoint) current = yield* restore(checkpoint, method.state)
    else yield* Effect.andThen(learner.resetOptimizer, method.usesReference ? learner.fixReference : Effect.void)
    yield* store.saveAdapter(yield* learner.adapterFiles)
    const checkpointer = yield* makeCheckpointer(current, checkpoint !== undefined, settings)

    const earlier = [...(yield* evaluate(current.step))]
    const report = yield* (yield* Progress).track({
      label: run.method.toUpperCase(),
      total: settings.maxSteps,
      unit: "steps"
    })

    const takeStep = Effect.fn("Trainer.step")(function* (step: number) {
      yield* Effect.annotateCurrentSpan({ step })
      const prepared = yield* timed(prepare(step, current.state))
      const { metrics, trajectories, ...next } = yield* checkpointer.advance(commit(current, prepared, settings))
      current = next
      yield* report(step, remark(metrics))
      return { step, metrics, trajectories }
    }, Effect.scoped)

    return Stream.mapEffect(
      Stream.range(current.step + 1, settings.maxSteps),
      Effect.fnUntraced(function* (step) {
        const result: StepResult = yield* takeStep(step)
        const evaluations = [...earlier.splice(0), ...(yield* evaluate(step))]
        return evaluations.length > 0 ? { ...result, evaluations } : result
      })
    )
  }).pipe(Stream.unwrap)
