/** The loss on rows that are not trained on. */
import { Learner, type LearnerError, type Metrics, type TokenRow } from "@effect-grpo/core"
import { Cause, Effect, Exit } from "effect"
import { timed } from "../run/update.ts"

/** The mean over all the rows' targets, as in a step. */
const measure = Effect.fnUntraced(function* (rows: ReadonlyArray<TokenRow>, step: number) {
  const learner = yield* Learner
  let [sum, targets] = [0, 0]
  for (const { mask, tokens } of rows) {
    for (const [at, logprob] of (yield* learner.score(tokens)).entries()) {
      sum -= mask[at]! * logprob
      targets += mask[at]!
    }
  }
  const when = step === 0 ? "before training" : `after step ${step}`
  yield* Effect.logInfo(
    `Held-out loss ${when}: ${(sum / targets).toFixed(4)}, over ${targets} tokens of ${rows.length} rows.`
  )
  return sum / targets
})

export interface HeldOutLoss {
  /** Measures the adapter that the run starts with. */
  readonly begin: (step: number) => Effect.Effect<void, LearnerError, Learner>
  /** What is due after a step's update. Ctrl-C ends it early, so that the step itself is still recorded. */
  readonly after: (step: number) => Effect.Effect<Metrics, LearnerError, Learner>
}

export const makeHeldOutLoss = (
  rows: ReadonlyArray<TokenRow>,
  { evalSteps, maxSteps }: { readonly evalSteps: number | null; readonly maxSteps: number }
): HeldOutLoss => {
  let before: Metrics = {}
  return {
    begin: Effect.fnUntraced(function* (step) {
      if (rows.length > 0 && step === 0) before = { eval_loss_before: yield* measure(rows, 0) }
    }),
    after: Effect.fnUntraced(function* (step) {
      const first = step === 1 ? before : {}
      if (rows.length === 0 || (step !== maxSteps && step % (evalSteps ?? Infinity) !== 0)) return first
      const exit = yield* Effect.exit(Effect.interruptible(timed(measure(rows, step))))
      if (Exit.isFailure(exit) && Cause.hasInterruptsOnly(exit.cause)) return first
      const [seconds, loss] = yield* exit
      return { ...first, eval_loss: loss, "time/eval": seconds }
    })
  }
}
