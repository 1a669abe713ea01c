/** Warnings for a run that goes on without learning its task. */
import type { StepResult } from "@effect-grpo/core"
import { Array, Effect, Stream } from "effect"
import { hasMixedOutcomes, isCompleted } from "../rollout/outcomes.ts"
import { watchForCollapse } from "../run/collapse.ts"
import type { Resolved } from "./settings.ts"

interface Symptom {
  /** How many steps must show it. */
  readonly patience: number
  /** A run that is too short for that is warned at its end. */
  readonly warnsShortRuns: boolean
  /** True if the step shows it, false if the step refutes it, and undefined if the step says nothing. */
  readonly test: (episodes: StepResult["trajectories"]) => boolean | undefined
  readonly warning: (steps: string) => string
}

const symptoms = ({ passThreshold }: Resolved): ReadonlyArray<Symptom> => [
  {
    patience: 10,
    warnsShortRuns: false,
    test: (episodes) => !episodes.filter(isCompleted).some(({ outcome }) => outcome >= passThreshold),
    warning: (steps) =>
      `No episode has passed in the last ${steps}: none had an outcome of ${passThreshold} or more. ` +
      "Check with eval that the model can solve some tasks. If it cannot, warm-start it with sft or use easier tasks."
  },
  {
    patience: 5,
    warnsShortRuns: true,
    test: (episodes) => {
      if (Object.values(Array.groupBy(episodes, ({ group }) => String(group))).some(hasMixedOutcomes)) return false
      return episodes.some(({ advantage }) => Math.abs(advantage) > 1e-3) || undefined
    },
    warning: (steps) =>
      `Reward shaping is the only signal: in ${steps}, rewards differed within a group and outcomes never did. ` +
      "The model is learning the shaping, not the task. Dynamic sampling drops such groups."
  }
]

const mostMasked = 0.1

const maskedWarning = (step: number, share: number, { importanceBounds: [low, high] }: Resolved): string =>
  `In step ${step}, ${Math.round(100 * share)}% of the tokens were masked, since their probability had changed by a ` +
  `ratio outside ${low} to ${high} since they were sampled. Lower --max-staleness or --learning-rate.`

/** Each warning comes again whenever its run of steps has doubled. */
export const warnIfNotLearning = <E, R>(
  steps: Stream.Stream<StepResult, E, R>,
  settings: Resolved
): Stream.Stream<StepResult, E, R> =>
  Stream.suspend(() => {
    const watches = symptoms(settings).map((symptom) => ({ ...symptom, count: 0, warnedAt: 0, isRefuted: false }))
    let [withoutUpdate, overMasked] = [0, 0]
    const hasCollapsed = watchForCollapse("outcome", settings)
    return Stream.tap(
      steps,
      Effect.fnUntraced(function* (result) {
        const { step, trajectories } = result
        if (trajectories.length > 0 && trajectories.every(({ dropped }) => dropped)) withoutUpdate++
        if (step === settings.maxSteps && withoutUpdate > 0) {
          yield* Effect.logWarning(
            `Dynamic sampling found no group with mixed outcomes in ${withoutUpdate} of the steps, which made no update.`
          )
        }
        const masked = result.metrics["sampling/masked_ratio"] ?? 0
        if (masked > mostMasked && Number.isInteger(Math.log10(++overMasked)))
          yield* Effect.logWarning(maskedWarning(step, masked, settings))
        // The other warnings would then blame the tasks.
        if (yield* hasCollapsed(result)) return
        for (const watch of watches) {
          const shows = trajectories.some(isCompleted) ? watch.test(trajectories) : undefined
          if (shows === false) Object.assign(watch, { count: 0, warnedAt: 0, isRefuted: true })
          if (shows) watch.count++
          const { count, isRefuted, patience, warnedAt } = watch
          const endsUnwarned =
            watch.warnsShortRuns && step === settings.maxSteps && count > 0 && warnedAt === 0 && !isRefuted
          if (count < Math.max(patience, 2 * warnedAt) && !endsUnwarned) continue
          watch.warnedAt = count
          yield* Effect.logWarning(watch.warning(count === 1 ? "1 step" : `${count} steps`))
        }
      })
    )
  })
