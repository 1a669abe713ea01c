/** What every way of training shares: the run's record, the schedule, the optimiser step and progress. */
import {
  type ComputeError,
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
import { Duration, Effect, type Scope, Stream } from "effect"
import type { OptimizerSettings } from "./settings.ts"

/** A step's work, short of the update. Without a gradient the adapter and the optimiser stay as they are. */
export interface Prepared extends Omit<StepResult, "step"> {
  readonly gradient?: Gradient
}

export type Run = Pick<RunRecord, "method" | "chat" | "environment"> & { readonly settings: OptimizerSettings }

export const timed = <A, E, R>(effect: Effect.Effect<A, E, R>): Effect.Effect<[seconds: number, result: A], E, R> =>
  Effect.map(Effect.timed(effect), ([duration, result]) => [Duration.toSeconds(duration), result])

/** Linear to zero without warm-up: the first step has the whole rate, and the last 1 / `maxSteps` of it. */
const learningRateAt = (step: number, { learningRate, maxSteps }: OptimizerSettings): number =>
  learningRate * ((maxSteps - step + 1) / maxSteps)

/** Both losses are means over the step's trained tokens, which is TRL's `dapo` normaliser. */
const update = Effect.fnUntraced(function* (
  gradient: Gradient,
  learningRate: number,
  settings: OptimizerSettings
): Effect.fn.Return<Metrics, ComputeError | InputError, Learner> {
  const [seconds, { gradNorm }] = yield* timed(
    (yield* Learner).apply(gradient, {
      normaliser: gradient.tokens,
      learningRate,
      maxGradNorm: settings.maxGradNorm,
      beta1: settings.adamBeta1,
      beta2: settings.adamBeta2,
      epsilon: settings.adamEpsilon,
      weightDecay: settings.weightDecay
    })
  )
  return {
    loss: gradient.loss / gradient.tokens,
    grad_norm: gradNorm,
    entropy: gradient.entropy / gradient.tokens,
    "time/update": seconds
  }
})

const remark = ({ loss, outcome }: Metrics): string =>
  [outcome !== undefined && `outcome ${outcome.toFixed(2)}`, loss !== undefined && `loss ${loss.toFixed(4)}`]
    .filter(Boolean)
    .join(", ") || "every episode failed"

/** Records the run, then for each step prepares it, updates the adapter, and stores both. */
export const trainingLoop = <E>(
  run: Run,
  prepare: (step: number) => Effect.Effect<Prepared, E, Scope.Scope>
): Stream.Stream<StepResult, E | ComputeError | InputError | RunStoreError, Learner | RunStore> =>
  Effect.gen(function* () {
    const { method, settings } = run
    const learner = yield* Learner
    const store = yield* RunStore
    const saveAdapter = Effect.flatMap(learner.adapterFiles, store.saveAdapter)

    yield* store.begin({ ...learner.info, ...run })
    yield* learner.resetOptimizer
    yield* saveAdapter
    const report = yield* (yield* Progress).track({
      label: method.toUpperCase(),
      total: settings.maxSteps,
      unit: "steps"
    })

    // Uninterruptible, so that the model in memory, the saved adapter and the logs always stand at the same step.
    const commit = Effect.fnUntraced(function* (step: number, prepared: Prepared, seconds: number) {
      const learningRate = learningRateAt(step, settings)
      const updated = prepared.gradient ? yield* update(prepared.gradient, learningRate, settings) : {}
      const metrics = {
        ...updated,
        learning_rate: learningRate,
        step_time: seconds + (updated["time/update"] ?? 0),
        ...prepared.metrics
      }
      const result: StepResult = { step, metrics, trajectories: prepared.trajectories }
      yield* saveAdapter
      yield* store.recordStep(result)
      return result
    }, Effect.uninterruptible)

    const takeStep = Effect.fn("Trainer.step")(function* (step: number) {
      const [seconds, prepared] = yield* timed(prepare(step))
      const result = yield* commit(step, prepared, seconds)
      yield* report(step, remark(result.metrics))
      return result
    }, Effect.scoped)

    return Stream.mapEffect(Stream.range(1, settings.maxSteps), (step) => takeStep(step))
  }).pipe(Stream.unwrap)
