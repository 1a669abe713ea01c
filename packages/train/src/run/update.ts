/** The optimiser's step. */
import { type ComputeError, type Gradient, type InputError, Learner, type Metrics } from "@effect-grpo/core"
import { Duration, Effect } from "effect"
import { learningRateAt } from "./schedule.ts"
import type { OptimizerSettings } from "./settings.ts"

export interface StepGradient extends Gradient {
  /** What divides its sums. */
  readonly normaliser: number
}

export const timed = <A, E, R>(effect: Effect.Effect<A, E, R>): Effect.Effect<[seconds: number, result: A], E, R> =>
  Effect.map(Effect.timed(effect), ([duration, result]) => [Duration.toSeconds(duration), result])

/** Without a gradient the adapter and the optimiser stay as they are. */
export const applyGradient = Effect.fnUntraced(function* (
  gradient: StepGradient | undefined,
  step: number,
  settings: OptimizerSettings
): Effect.fn.Return<Metrics, ComputeError | InputError, Learner> {
  const learningRate = learningRateAt(step, settings)
  if (gradient === undefined) return { learning_rate: learningRate }
  const { adamBeta1: beta1, adamBeta2: beta2, adamEpsilon: epsilon, maxGradNorm, weightDecay } = settings
  const { entropy, loss, normaliser, tokens } = gradient
  const update = { normaliser, learningRate, maxGradNorm, beta1, beta2, epsilon, weightDecay }
  const [seconds, { gradNorm }] = yield* timed((yield* Learner).apply(gradient, update))
  return {
    loss: loss / normaliser,
    grad_norm: gradNorm,
    entropy: entropy / tokens,
    "time/update": seconds,
    learning_rate: learningRate
  }
})
