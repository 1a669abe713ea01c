/** The loop around a step, which every way of training shares: the run's record, checkpoints, evaluations and progress. */
import {
  type ComputeError,
  type EvaluationSummary,
  Learner,
  type Metrics,
  type ModelFormatError,
  Progress,
  type RunRecord,
  RunStore,
  type RunStoreError,
  type StepResult
} from "@effect-grpo/core"
import { aboutSetting, type Declared, settingsByMethod } from "@effect-grpo/core/internal"
import { Clock, Effect, Record, type Scope, Stream } from "effect"
import { makeMonitor } from "../rollout/monitor.ts"
import { type Atomically, makeCheckpointer, restore, type RunState, type StateFormat } from "./checkpointing.ts"
import { isOpenEnded } from "./schedule.ts"
import type { OptimizerSettings } from "./settings.ts"

type Recorded<State> = RunState<State> & StepResult

type Done<State> = Pick<StepResult, "metrics" | "trajectories"> & { readonly update: Metrics; readonly state: State }

/** What the loop gives a step. */
export interface Step<State> {
  /** From 1. */
  readonly number: number
  /** From the step before. */
  readonly state: State
  /** Saves the adapter and logs the step. `update` are the optimiser's metrics, and `state` is for the next step. */
  readonly record: (done: Done<State>) => Effect.Effect<Recorded<State>, ComputeError | RunStoreError>
  readonly atomically: Atomically<State>
}

/** The same step, with something added to what it records. */
export const withRecord = <State>(
  step: Step<State>,
  add: (done: Done<State>) => Effect.Effect<Done<State>>
): Step<State> => ({
  ...step,
  record: (done) => Effect.flatMap(add(done), step.record)
})

export interface Method<State, E, R> extends StateFormat<NoInfer<State>> {
  readonly run: RunRecord & { readonly settings: OptimizerSettings }
  readonly initial: NoInfer<State>
  /** See `RunStore.begin`. */
  readonly formerData?: Effect.Effect<string> | undefined
  /** The loss compares the adapter with the one that the run began with. */
  readonly usesReference?: boolean
  readonly step: (step: Step<State>) => Effect.Effect<Recorded<State>, E, R | Scope.Scope>
  /** Runs and records whatever evaluation is due after so many steps. */
  readonly evaluate?: (
    steps: number
  ) => Effect.Effect<ReadonlyArray<EvaluationSummary>, NoInfer<E>, NoInfer<R> | RunStore>
}

/** GRPO's loss is about 0 whatever is learned, so it is shown only for a step without episodes. */
const remark = ({ loss, outcome }: Metrics): string => {
  if (outcome !== undefined) return `outcome ${outcome.toFixed(2)}${loss === undefined ? ", no update" : ""}`
  return loss === undefined ? "no update" : `loss ${loss.toFixed(4).replace(/^-(?=[0.]+$)/, "")}`
}

const mayChange = ({ method, settings }: Method<unknown, never, never>["run"]): ReadonlyArray<string> => [
  ...Object.keys(
    Record.filter(settingsByMethod[method] as Declared, (field) => aboutSetting(field).mayChange === true)
  ),
  ...(isOpenEnded(settings) ? ["maxSteps"] : [])
]

/** Begins or resumes the run, and takes its steps. */
export const trainingLoop = <State, E, R>(
  method: Method<State, E, R>
): Stream.Stream<StepResult, E | ModelFormatError | ComputeError | RunStoreError, R | Learner | RunStore> =>
  Effect.gen(function* () {
    const { evaluate = () => Effect.succeed([]), run } = method
    const { settings } = run
    const learner = yield* Learner
    const store = yield* RunStore

    const checkpoint = yield* store.begin(run, mayChange(run), method.formerData)
    let current: RunState<State> = { step: 0, skippedUpdates: 0, state: method.initial }
    if (checkpoint) current = yield* restore<State>(checkpoint, method)
    else yield* Effect.andThen(learner.resetOptimizer, method.usesReference ? learner.fixReference : Effect.void)
    yield* store.saveAdapter(yield* learner.adapterFiles)
    const atomically = yield* makeCheckpointer<State>(current, method, checkpoint !== undefined, settings)

    let report: ((done: number, remark?: string) => Effect.Effect<void>) | undefined
    let lastRemark: string | undefined
    const monitored = makeMonitor((waiting) => report?.(current.step, waiting ?? lastRemark) ?? Effect.void)
    const earlier = [...(yield* monitored(evaluate(current.step)))]
    report = yield* (yield* Progress).track({
      label: run.method.toUpperCase(),
      total: settings.maxSteps,
      unit: "steps"
    })

    const takeStep = Effect.fn("Trainer.step")(function* (step: number) {
      yield* Effect.annotateCurrentSpan({ step })
      const began = yield* Clock.monotonicTimeNanos
      const record: Step<State>["record"] = Effect.fnUntraced(function* ({ metrics, state, trajectories, update }) {
        const isSkipped = !Number.isFinite(update.grad_norm ?? 0)
        if (isSkipped)
          yield* Effect.logWarning(`The gradient of step ${step} is not finite, so its update was skipped.`)
        const skippedUpdates = current.skippedUpdates + Number(isSkipped)
        const seconds = Number((yield* Clock.monotonicTimeNanos) - began) / 1e9
        const all = { ...update, skipped_updates: skippedUpdates, step_time: seconds, ...metrics }
        const result = { step, metrics: Record.filter(all, (value) => Number.isFinite(value)), trajectories }
        yield* store.saveAdapter(yield* learner.adapterFiles)
        yield* store.recordStep(result)
        return { ...result, skippedUpdates, state }
      })
      const { metrics, trajectories, ...next } = yield* method.step({
        number: step,
        state: current.state,
        record,
        atomically
      })
      current = next
      lastRemark = remark(metrics)
      yield* report(step, lastRemark)
      return { step, metrics, trajectories }
    }, Effect.scoped)

    return Stream.mapEffect(
      Stream.range(current.step + 1, settings.maxSteps),
      Effect.fnUntraced(function* (step) {
        const result: StepResult = yield* takeStep(step)
        const evaluations = [...earlier.splice(0), ...(yield* evaluate(step))]
        return evaluations.length > 0 ? { ...result, evaluations } : result
      }, monitored)
    )
  }).pipe(Stream.unwrap)
