/** The learning rate of each step, as transformers schedules it. */
import type { OptimizerSettings } from "./settings.ts"

/** The share of the rate that is left, by the share of the steps after warm-up that are done. */
const decays: Readonly<Record<OptimizerSettings["lrSchedulerType"], (done: number) => number>> = {
  constant: () => 1,
  constant_with_warmup: () => 1,
  linear: (done) => 1 - done,
  cosine: (done) => (1 + Math.cos(Math.PI * done)) / 2
}

const isShare = (warmupSteps: number): boolean => warmupSteps > 0 && warmupSteps < 1

/** `step` is from 1. With warm-up, the first step's rate is 0. */
export const learningRateAt = (step: number, settings: OptimizerSettings): number => {
  const { learningRate, lrSchedulerType, maxSteps, warmupSteps } = settings
  const warmup = isShare(warmupSteps) ? Math.ceil(warmupSteps * maxSteps) : Math.floor(warmupSteps)
  const before = step - 1
  const share = before < warmup ? before / warmup : decays[lrSchedulerType]((before - warmup) / (maxSteps - warmup))
  return learningRate * share
}

/** Whether a longer run would take the same steps first. */
export const isOpenEnded = ({ lrSchedulerType, warmupSteps }: OptimizerSettings): boolean =>
  lrSchedulerType.startsWith("constant") && !isShare(warmupSteps)
